#pragma once

#include <string>
#include <unordered_map>

#include "layer/gpu.h"

namespace vkb::layer {

// The sets that substitutes have used. An engine binds the same buffers for every token, and writing them anew would
// make the host slower than the GPU.
class DescriptorSets {
 public:
  explicit DescriptorSets(const Gpu& gpu) : gpu_(gpu) {}
  DescriptorSets(const DescriptorSets&) = delete;
  DescriptorSets& operator=(const DescriptorSets&) = delete;
  ~DescriptorSets();

  // False once it is full, or a buffer's handle may have come to mean another. Sets that it has given stay valid.
  bool is_usable() const;
  VkDescriptorSet find(const vkbench_pipeline& pipeline, const VkDescriptorBufferInfo* buffers);

 private:
  const Gpu& gpu_;
  uint64_t destroyed_buffers_ = gpu_.destroyed_buffers;
  std::vector<VkDescriptorPool> pools_;
  size_t room_ = 0;  // In the last pool.
  std::unordered_map<std::string, VkDescriptorSet> sets_;
  std::string key_;
};

}  // namespace vkb::layer
