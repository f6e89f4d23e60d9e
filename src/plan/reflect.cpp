// Reflection libraries do not size workgroup memory after specialisation, which is what pruning needs most.
#include "plan/reflect.h"

#include <algorithm>

#include "base/error.h"
#include "plan/spirv_module.h"

namespace vkb::spirv {
namespace {

class Reflector {
 public:
  explicit Reflector(const Program& program) : module_(program) {
    for (const Instruction& instruction : module_.instructions()) read(instruction);
    for (size_t axis = 0; axis < workgroup_ids_.size(); ++axis) {
      const auto size = module_.value(workgroup_ids_[axis]);
      if (!size) throw input_error("an array or workgroup size is too complex to work out");
      result_.workgroup.at(axis) = *size;
    }
    result_.shared_bytes += aliased_shared_bytes_;
    result_.capabilities = module_.capabilities();
  }

  const Reflection& result() const { return result_; }

 private:
  void read(const Instruction& instruction) {
    const auto word = [&](size_t index) { return instruction.word(index); };
    switch (instruction.opcode) {
      case OpExecutionMode:
      case OpExecutionModeId:
        if (word(0) != module_.entry()) break;
        if (word(1) == word_of(spv::ExecutionMode::LocalSize)) result_.workgroup = {word(2), word(3), word(4)};
        if (word(1) == word_of(spv::ExecutionMode::LocalSizeId)) workgroup_ids_ = {word(2), word(3), word(4)};
        break;
      case OpConstantComposite:
      case OpSpecConstantComposite:
        if (module_.decoration(word(1), word_of(spv::Decoration::BuiltIn)) == word_of(spv::BuiltIn::WorkgroupSize))
          workgroup_ids_ = {word(2), word(3), word(4)};
        break;
      case OpSpecConstantTrue:
      case OpSpecConstantFalse:
      case OpSpecConstant:
        read_spec_constant(module_.type(word(0)), word(1));
        break;
      case OpVariable:
        read_variable(module_.type(word(0)).inner, word(1), word(2));
        break;
      default:
        break;
    }
  }

  void read_spec_constant(const DataType& type, Id constant) {
    const auto id = module_.decoration(constant, word_of(spv::Decoration::SpecId));
    if (!id) return;
    result_.spec_ids.insert(*id);
    if (type.opcode == OpTypeFloat) result_.float_spec_ids.insert(*id);
    if (type.bytes != sizeof(uint32_t)) result_.wide_spec_ids.insert(*id);
  }

  void read_push_block(Id block) {
    constexpr uint64_t more_than_any_device = 1 << 16;
    result_.push_bytes = module_.type(block).bytes;
    if (result_.push_bytes > more_than_any_device)
      throw input_error("it has {} bytes of push constants", result_.push_bytes);
    result_.push_members.clear();
    for (uint32_t index = 0; const auto& [type_id, offset] : module_.type(block).members) {
      const DataType& whole = module_.type(type_id);
      const DataType& number = whole.length > 0 ? module_.type(whole.inner) : whole;
      Reflection::PushMember member{
          module_.member_name(block, index++), {}, number.opcode == OpTypeFloat, number.is_signed};
      const bool is_word = (member.is_float || number.opcode == OpTypeInt) && number.bytes == sizeof(uint32_t);
      for (uint32_t i = 0; is_word && i < std::clamp<uint32_t>(whole.length, 1, more_than_any_device); ++i)
        member.words.push_back((offset + i * whole.stride) / sizeof(uint32_t));
      result_.push_members.push_back(std::move(member));
    }
  }

  void read_variable(Id type_id, Id variable, uint32_t storage) {
    const DataType& type = module_.type(type_id);
    if (storage == word_of(spv::StorageClass::Workgroup)) {
      if (!type.is_sized) throw input_error("the size of a shared array is too complex to work out");
      // Shared blocks with an explicit layout all start at the same address.
      if (module_.decoration(type_id, word_of(spv::Decoration::Block))) {
        aliased_shared_bytes_ = std::max(aliased_shared_bytes_, type.bytes);
      } else {
        result_.shared_bytes += type.bytes;
      }
    }
    if (storage == word_of(spv::StorageClass::PushConstant) && type.bytes > result_.push_bytes)
      read_push_block(type_id);
    const auto binding = module_.decoration(variable, word_of(spv::Decoration::Binding));
    if (!binding) return;
    const auto allows = [&](uint32_t restriction) {
      if (module_.decoration(variable, restriction)) return false;
      for (uint32_t member = 0; member < type.members.size(); ++member) {
        if (!module_.member_decoration(type_id, member, restriction)) return true;
      }
      return false;
    };
    const bool is_buffer = module_
                               .decoration(type_id, storage == word_of(spv::StorageClass::StorageBuffer)
                                                        ? word_of(spv::Decoration::Block)
                                                        : word_of(spv::Decoration::BufferBlock))
                               .has_value();
    result_.resources.push_back({module_.decoration(variable, word_of(spv::Decoration::DescriptorSet)).value_or(0),
                                 *binding, is_buffer, allows(word_of(spv::Decoration::NonReadable)),
                                 allows(word_of(spv::Decoration::NonWritable)), float_bytes_of(type)});
  }

  uint64_t float_bytes_of(const DataType& whole) const {
    constexpr int deepest = 16;
    const DataType* type = &whole;
    for (int depth = 0; depth < deepest && (type->inner != 0 || !type->members.empty()); ++depth)
      type = &module_.type(type->members.empty() ? type->inner : type->members.back().type);
    return type->opcode == OpTypeFloat ? type->bytes : 0;
  }

  Module module_;
  Reflection result_;
  std::vector<Id> workgroup_ids_;
  uint64_t aliased_shared_bytes_ = 0;
};

}  // namespace
}  // namespace vkb::spirv

namespace vkb {

Reflection reflect(const Program& program) { return spirv::Reflector(program).result(); }

}  // namespace vkb
