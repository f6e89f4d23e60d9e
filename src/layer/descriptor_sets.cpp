#include "layer/descriptor_sets.h"

namespace vkb::layer {
namespace {

constexpr uint32_t kSetsInPool = 128;
constexpr size_t kMostSets = 8192;

}  // namespace

DescriptorSets::~DescriptorSets() {
  for (VkDescriptorPool pool : pools_) gpu_.vkDestroyDescriptorPool(gpu_.handle, pool, nullptr);
}

bool DescriptorSets::is_usable() const {
  return sets_.size() < kMostSets && destroyed_buffers_ == gpu_.destroyed_buffers;
}

VkDescriptorSet DescriptorSets::find(const vkbench_pipeline& pipeline, const VkDescriptorBufferInfo* buffers) {
  key_.assign(reinterpret_cast<const char*>(&pipeline.set_layout), sizeof(VkDescriptorSetLayout));
  key_.append(reinterpret_cast<const char*>(buffers), pipeline.binding_count * sizeof *buffers);
  if (const auto found = sets_.find(key_); found != sets_.end()) return found->second;
  if (room_ == 0) {
    VkDescriptorPool pool = VK_NULL_HANDLE;
    check(vkbench_create_pool(&gpu_.launcher.vk, kSetsInPool, 0, &pool), "descriptors");
    pools_.push_back(pool);
    room_ = kSetsInPool;
  }
  --room_;
  VkDescriptorSet set = VK_NULL_HANDLE;
  check(vkbench_create_set(&gpu_.launcher.vk, pools_.back(), &pipeline, buffers, nullptr, &set), "descriptors");
  return sets_[key_] = set;
}

}  // namespace vkb::layer
