#pragma once

#include "base/device_info.h"
#include "measure/pipelines.h"
#include "measure/vulkan/device.h"

namespace vkb {

// Enough data to push everything else out of the device's caches, whose size Vulkan does not tell.
uint64_t beyond_cache_bytes(const DeviceInfo& device);

// Plain kernels that move or compute as much as the device can.
class Streams {
 public:
  Streams(gpu::Device& device, Pipelines& pipelines) : device_(device), pipelines_(pipelines) {}

  // Reads a large buffer, which leaves nothing else in the caches and nothing to write back. Call prepare_flush first.
  void flush_caches(gpu::Commands& commands) const;
  void prepare_flush();

  Ceilings measure_ceilings();

 private:
  std::vector<gpu::Buffer> allocate_stream(uint64_t bytes);
  double best_seconds(const std::function<void(gpu::Commands&)>& work);
  double arithmetic_rate(const gpu::Pipeline& pipeline, double flops_per_group_round);

  gpu::Device& device_;
  Pipelines& pipelines_;
  gpu::Pipeline read_;
  std::vector<gpu::Buffer> flush_buffers_;
};

}  // namespace vkb
