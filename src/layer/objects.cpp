#include "layer/objects.h"

#include <cstring>
#include <spirv.hpp11>

#include "lookup/packing.h"

namespace vkb::layer {
namespace {

template <class Structure>
const Structure* find_in_chain(const void* chain, VkStructureType type) {
  const auto* link = static_cast<const VkBaseInStructure*>(chain);
  while (link && link->sType != type) link = link->pNext;
  return reinterpret_cast<const Structure*>(link);
}

auto words_of(const VkShaderModuleCreateInfo& created) {
  const std::span words(created.pCode, created.codeSize / sizeof(uint32_t));
  return std::make_shared<const std::vector<uint32_t>>(words.begin(), words.end());
}

uint64_t digest_of(std::span<const uint32_t> words) {
  return lookup::checksum({reinterpret_cast<const char*>(words.data()), words.size_bytes()});
}

bool holds_buffer(VkDescriptorType type) {
  return type >= VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER && type <= VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC;
}

// A write of several descriptors runs on into the next bindings, where those are no arrays.
void place(Descriptors& set, uint32_t binding, uint32_t element, const Descriptor& descriptor) {
  if (binding >= VKBENCH_MAX_BINDINGS) return;
  if (set.size() <= binding) set.resize(binding + 1);
  set[binding] = element == 0 ? descriptor : Descriptor{};
}

}  // namespace

DeclaredBindings declared_bindings(std::span<const uint32_t> spirv) {
  constexpr size_t header_words = 5;
  DeclaredBindings declared;
  std::unordered_map<uint32_t, uint32_t> bindings;  // By variable.
  std::unordered_set<uint32_t> read_only;
  for (size_t at = header_words; at + 3 < spirv.size() && spirv[at] >> 16 != 0; at += spirv[at] >> 16) {
    const auto opcode = static_cast<spv::Op>(spirv[at] & 0xFFFF);
    if (opcode == spv::Op::OpFunction) break;
    if (opcode != spv::Op::OpDecorate) continue;
    const auto decoration = static_cast<spv::Decoration>(spirv[at + 2]);
    if (decoration == spv::Decoration::DescriptorSet && spirv[at + 3] != 0) declared.are_in_one_set = false;
    if (decoration == spv::Decoration::NonWritable) read_only.insert(spirv[at + 1]);
    if (decoration == spv::Decoration::Binding)
      bindings[spirv[at + 1]] = std::min<uint32_t>(spirv[at + 3], VKBENCH_MAX_BINDINGS);
  }
  for (const auto& [variable, binding] : bindings) {
    declared.count = std::max(declared.count, binding + 1);
    if (!read_only.contains(variable)) declared.writable |= uint64_t{1} << binding;
  }
  return declared;
}

void Objects::add_module(VkShaderModule module, const VkShaderModuleCreateInfo& created) {
  modules[module] = words_of(created);
}

void Objects::add_layout(VkPipelineLayout layout, const VkPipelineLayoutCreateInfo& created) {
  uint32_t& bytes = push_bytes[layout] = 0;
  for (const VkPushConstantRange& range : std::span(created.pPushConstantRanges, created.pushConstantRangeCount))
    bytes = std::max(bytes, range.offset + range.size);
}

void Objects::add_pipeline(VkPipeline pipeline, const VkComputePipelineCreateInfo& created) {
  const VkPipelineShaderStageCreateInfo& stage = created.stage;
  Shader& shader = *(shaders[pipeline] = std::make_shared<Shader>());
  const auto* code = find_in_chain<VkShaderModuleCreateInfo>(stage.pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
  shader.spirv =
      modules.contains(stage.module) ? modules.at(stage.module) : words_of(code ? *code : VkShaderModuleCreateInfo{});
  shader.entry = stage.pName;
  shader.push_bytes = push_bytes.contains(created.layout) ? push_bytes.at(created.layout) : 0;
  const DeclaredBindings declared = declared_bindings(*shader.spirv);
  shader.binding_count = declared.count;
  shader.has_one_set = declared.are_in_one_set;
  if (const VkSpecializationInfo* constants = stage.pSpecializationInfo) {
    for (const VkSpecializationMapEntry& entry : std::span(constants->pMapEntries, constants->mapEntryCount)) {
      shader.constant_ids.push_back(entry.constantID);
      std::memcpy(&shader.constant_values.emplace_back(), static_cast<const char*>(constants->pData) + entry.offset,
                  std::min(entry.size, sizeof(uint32_t)));
    }
  }
  if (const auto* subgroup = find_in_chain<VkPipelineShaderStageRequiredSubgroupSizeCreateInfo>(
          stage.pNext, VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO))
    shader.subgroup_size = subgroup->requiredSubgroupSize;
  if (const auto* robustness = find_in_chain<VkPipelineRobustnessCreateInfoEXT>(
          created.pNext, VK_STRUCTURE_TYPE_PIPELINE_ROBUSTNESS_CREATE_INFO_EXT))
    shader.waives_robustness = robustness->storageBuffers == VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DISABLED_EXT;
  shader.digest = vkbench_mix(digest_of(*shader.spirv), digest_of(shader.constant_values));
}

void Objects::add_template(VkDescriptorUpdateTemplate handle, const VkDescriptorUpdateTemplateCreateInfo& created) {
  templates_[handle] = {created.pDescriptorUpdateEntries,
                        created.pDescriptorUpdateEntries + created.descriptorUpdateEntryCount};
}

void Objects::add_set(VkDescriptorPool pool, VkDescriptorSet set) {
  pools_[pool].insert(set);
  sets_[set] = {};
}

void Objects::free_set(VkDescriptorPool pool, VkDescriptorSet set) {
  pools_[pool].erase(set);
  sets_.erase(set);
}

void Objects::empty_pool(VkDescriptorPool pool) {
  for (VkDescriptorSet set : pools_[pool]) sets_.erase(set);
  pools_.erase(pool);
}

void Objects::write(Descriptors& set, const VkWriteDescriptorSet& written) {
  const bool has_buffers = holds_buffer(written.descriptorType);
  for (uint32_t i = 0; i < (has_buffers ? written.descriptorCount : 1); ++i)
    place(set, written.dstBinding + i, written.dstArrayElement,
          {written.descriptorType, has_buffers ? written.pBufferInfo[i] : VkDescriptorBufferInfo{}});
}

void Objects::write(Descriptors& set, VkDescriptorUpdateTemplate handle, const void* data) const {
  for (const VkDescriptorUpdateTemplateEntry& entry : templates_.at(handle)) {
    const bool has_buffers = holds_buffer(entry.descriptorType);
    for (uint32_t i = 0; i < (has_buffers ? entry.descriptorCount : 1); ++i) {
      Descriptor descriptor{entry.descriptorType};
      if (has_buffers)
        std::memcpy(&descriptor.buffer, static_cast<const char*>(data) + entry.offset + i * entry.stride,
                    sizeof descriptor.buffer);
      place(set, entry.dstBinding + i, entry.dstArrayElement, descriptor);
    }
  }
}

void Objects::copy(const VkCopyDescriptorSet& copied) {
  const Descriptors from = sets_[copied.srcSet].descriptors;
  for (uint32_t i = 0; i < std::min<uint32_t>(copied.descriptorCount, VKBENCH_MAX_BINDINGS); ++i) {
    const bool is_known = copied.srcBinding + i < from.size() && copied.srcArrayElement == 0;
    place(to_change(copied.dstSet), copied.dstBinding + i, copied.dstArrayElement,
          is_known ? from[copied.srcBinding + i] : Descriptor{});
  }
}

Descriptors& Objects::to_change(VkDescriptorSet set) {
  Set& known = sets_[set];
  known.last_write = {};
  known.last_use.shader.reset();
  return known.descriptors;
}

bool Objects::update(const VkWriteDescriptorSet& written, uint64_t era) {
  Set& set = sets_[written.dstSet];
  const bool is_plain = !written.pNext && written.descriptorType == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER &&
                        written.dstArrayElement == 0 &&
                        uint64_t{written.dstBinding} + written.descriptorCount <= VKBENCH_MAX_BINDINGS;
  const std::array<uint64_t, 3> write_now{written.dstBinding, is_plain ? written.descriptorCount : 0, era};
  bool repeats = is_plain && set.last_write == write_now;
  for (uint32_t i = 0; repeats && i < written.descriptorCount; ++i) {
    const VkDescriptorBufferInfo& was = set.descriptors[written.dstBinding + i].buffer;
    const VkDescriptorBufferInfo& now = written.pBufferInfo[i];
    repeats = was.buffer == now.buffer && was.offset == now.offset && was.range == now.range;
  }
  if (repeats) return false;
  write(to_change(written.dstSet), written);
  set.last_write = write_now;
  return true;
}

Objects::Set* Objects::find_set(VkDescriptorSet set) {
  const auto found = sets_.find(set);
  return found == sets_.end() ? nullptr : &found->second;
}

void Objects::resolve(const Descriptors& descriptors, std::span<const uint32_t> dynamic_offsets,
                      std::span<Range> ranges) const {
  for (size_t i = 0, dynamic = 0; i < ranges.size(); ++i) {
    const VkDescriptorType type = i < descriptors.size() ? descriptors[i].type : VK_DESCRIPTOR_TYPE_MAX_ENUM;
    const bool is_dynamic =
        (type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC || type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC) &&
        dynamic < dynamic_offsets.size();
    const uint32_t dynamic_offset = is_dynamic ? dynamic_offsets[dynamic++] : 0;
    ranges[i] = {};
    if (type != VK_DESCRIPTOR_TYPE_STORAGE_BUFFER && type != VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC) continue;
    const auto& [buffer, offset, size] = descriptors[i].buffer;
    if (size != VK_WHOLE_SIZE) {
      ranges[i] = {buffer, offset + dynamic_offset, size};
    } else if (const auto known = buffers.find(buffer); known != buffers.end()) {
      ranges[i] = {buffer, offset, known->second.size - offset};
    }
  }
}

bool Objects::can_copy_from(VkBuffer buffer) const {
  const auto known = buffers.find(buffer);
  return known != buffers.end() && (known->second.usage & VK_BUFFER_USAGE_TRANSFER_SRC_BIT) != 0;
}

}  // namespace vkb::layer
