#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <unordered_set>

#include "layer/gpu.h"

// What the layer remembers of the objects that an engine creates.
namespace vkb::layer {

struct Recognition;
struct Site;

struct DeclaredBindings {
  uint32_t count = 0;  // One more than the highest.
  bool are_in_one_set = true;
  uint64_t writable = 0;  // A bit for each.
};
DeclaredBindings declared_bindings(std::span<const uint32_t> spirv);

// A compute pipeline.
struct Shader {
  std::string name;
  std::string entry;
  std::shared_ptr<const std::vector<uint32_t>> spirv;  // Empty where the engine gave none.
  std::vector<uint32_t> constant_ids;
  std::vector<uint32_t> constant_values;
  uint32_t subgroup_size = 0;
  bool waives_robustness = false;
  uint32_t push_bytes = 0;
  uint32_t binding_count = 0;
  bool has_one_set = true;
  uint64_t digest = 0;  // Of the SPIR-V and the constants.

  std::shared_ptr<Recognition> recognition;  // Made at its first dispatch, by when it has its name.
};

struct Descriptor {
  VkDescriptorType type = VK_DESCRIPTOR_TYPE_MAX_ENUM;
  VkDescriptorBufferInfo buffer{};
};
using Descriptors = std::vector<Descriptor>;

// The last dispatch with a descriptor set, while that is unchanged. An engine repeats it for every token.
struct LastUse {
  std::shared_ptr<Shader> shader;
  std::shared_ptr<Site> site;
  std::shared_ptr<Site> lead;
  std::shared_ptr<Site> fused;  // With that lead.
  bool converted = false;
  std::array<uint32_t, 3> groups{};
  std::array<uint32_t, VKBENCH_MAX_PUSH_WORDS> push{};
};

class Objects {
 public:
  struct Set {
    Descriptors descriptors;
    std::array<uint64_t, 3> last_write{};  // Its first binding, count and era, while nothing else has changed the set.
    LastUse last_use;
  };

  void add_module(VkShaderModule module, const VkShaderModuleCreateInfo& created);
  void add_layout(VkPipelineLayout layout, const VkPipelineLayoutCreateInfo& created);
  void add_pipeline(VkPipeline pipeline, const VkComputePipelineCreateInfo& created);
  void add_template(VkDescriptorUpdateTemplate handle, const VkDescriptorUpdateTemplateCreateInfo& created);
  void add_set(VkDescriptorPool pool, VkDescriptorSet set);
  void free_set(VkDescriptorPool pool, VkDescriptorSet set);
  void empty_pool(VkDescriptorPool pool);

  static void write(Descriptors& set, const VkWriteDescriptorSet& written);
  void write(Descriptors& set, VkDescriptorUpdateTemplate handle, const void* data) const;
  void copy(const VkCopyDescriptorSet& copied);
  Descriptors& to_change(VkDescriptorSet set);
  // False if it repeats the set's last write, and no buffer has been destroyed since. `era` counts those.
  bool update(const VkWriteDescriptorSet& written, uint64_t era);
  // Null for a set that is not known.
  Set* find_set(VkDescriptorSet set);

  // No buffer for a descriptor that is not of a storage buffer.
  void resolve(const Descriptors& descriptors, std::span<const uint32_t> dynamic_offsets,
               std::span<Range> ranges) const;
  bool can_copy_from(VkBuffer buffer) const;

  struct BufferFacts {
    uint64_t size = 0;
    VkBufferUsageFlags usage = 0;
  };
  std::unordered_map<VkBuffer, BufferFacts> buffers;
  std::unordered_map<VkShaderModule, std::shared_ptr<const std::vector<uint32_t>>> modules;
  std::unordered_map<VkPipelineLayout, uint32_t> push_bytes;
  std::unordered_map<VkPipeline, std::shared_ptr<Shader>> shaders;

 private:
  std::unordered_map<VkDescriptorSet, Set> sets_;
  std::unordered_map<VkDescriptorUpdateTemplate, std::vector<VkDescriptorUpdateTemplateEntry>> templates_;
  std::unordered_map<VkDescriptorPool, std::unordered_set<VkDescriptorSet>> pools_;
};

}  // namespace vkb::layer
