#include "plan/check_buffer.h"

namespace vkb::spirv {

CheckBuffer::CheckBuffer(Editor& editor) : editor_(editor) {
  const Id array = editor.new_type(OpTypeRuntimeArray, {editor.uint_type()});
  const Id block = editor.new_type(OpTypeStruct, {array});
  variable_ = editor.variable(word_of(spv::StorageClass::StorageBuffer), block);
  editor.decorate(OpDecorate, {array, word_of(spv::Decoration::ArrayStride), sizeof(uint32_t)});
  editor.decorate(OpDecorate, {block, word_of(spv::Decoration::Block)});
  editor.decorate(OpMemberDecorate, {block, 0, word_of(spv::Decoration::Offset), 0});
  editor.decorate(OpDecorate, {variable_, word_of(spv::Decoration::DescriptorSet), 0});
  editor.decorate(OpDecorate, {variable_, word_of(spv::Decoration::Binding), editor.module().program().binding_count});
}

Id CheckBuffer::pointer(Code& code, Id word) const {
  const Id type = editor_.type(OpTypePointer, {word_of(spv::StorageClass::StorageBuffer), editor_.uint_type()});
  return code.compute(OpAccessChain, type, {variable_, code.number(0), word});
}

Id CheckBuffer::raise(Code& code, Id word, Id value) const {
  // Under the Vulkan memory model, the device's scope is an optional feature.
  const bool has_model = editor_.module().capabilities().contains(word_of(spv::Capability::VulkanMemoryModel));
  const Id scope = code.number(has_model ? word_of(spv::Scope::QueueFamily) : word_of(spv::Scope::Device));
  const Id relaxed = code.number(0);
  return code.compute(OpAtomicUMax, editor_.uint_type(), {pointer(code, word), scope, relaxed, value});
}

}  // namespace vkb::spirv
