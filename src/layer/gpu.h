#pragma once

#include <array>
#include <memory>
#include <span>
#include <stdexcept>
#include <vector>

#include "layer/replicas.h"

// The device below the layer.
namespace vkb::layer {

// clang-format off
#define VKBENCH_LAYER_FUNCTIONS(X) \
  X(vkDestroyDevice) X(vkCreateShaderModule) X(vkDestroyShaderModule) X(vkCreatePipelineLayout) \
  X(vkDestroyPipelineLayout) X(vkCreateComputePipelines) X(vkDestroyPipeline) X(vkSetDebugUtilsObjectNameEXT) \
  X(vkQueueBeginDebugUtilsLabelEXT) X(vkCreateBuffer) X(vkDestroyBuffer) X(vkMapMemory) X(vkAllocateDescriptorSets) \
  X(vkFreeDescriptorSets) X(vkResetDescriptorPool) X(vkDestroyDescriptorPool) X(vkUpdateDescriptorSets) \
  X(vkCreateDescriptorUpdateTemplate) X(vkCreateDescriptorUpdateTemplateKHR) X(vkUpdateDescriptorSetWithTemplate) \
  X(vkUpdateDescriptorSetWithTemplateKHR) X(vkCmdPushDescriptorSetKHR) X(vkCmdPushDescriptorSetWithTemplateKHR) \
  X(vkCreateCommandPool) X(vkResetCommandPool) X(vkDestroyCommandPool) X(vkAllocateCommandBuffers) \
  X(vkFreeCommandBuffers) X(vkBeginCommandBuffer) X(vkEndCommandBuffer) X(vkCmdExecuteCommands) X(vkCmdBindPipeline) \
  X(vkCmdBindDescriptorSets) X(vkCmdPushConstants) X(vkCmdPipelineBarrier) X(vkCmdCopyBuffer) X(vkCmdFillBuffer) \
  X(vkCmdDispatch) X(vkCmdDispatchBase) X(vkCmdDispatchIndirect) X(vkQueueSubmit) X(vkQueueSubmit2) X(vkQueueSubmit2KHR) \
  X(vkWaitForFences) X(vkGetFenceStatus) X(vkWaitSemaphores) X(vkQueueWaitIdle) X(vkDeviceWaitIdle) X(vkCreateQueryPool) \
  X(vkDestroyQueryPool) X(vkCmdResetQueryPool) X(vkCmdWriteTimestamp) X(vkGetQueryPoolResults) X(vkCreateEvent) \
  X(vkDestroyEvent) X(vkCmdSetEvent) X(vkGetEventStatus) X(vkResetEvent) X(vkCmdDispatchBaseKHR)
// clang-format on

struct Range {
  VkBuffer buffer = VK_NULL_HANDLE;
  uint64_t offset = 0;
  uint64_t size = 0;

  Range part(uint64_t start, uint64_t bytes) const { return {buffer, offset + start, bytes}; }
  bool starts_with(const Range& other) const { return buffer == other.buffer && offset == other.offset; }
  bool overlaps(const Range& other) const {
    return buffer == other.buffer && offset < other.offset + other.size && other.offset < offset + size;
  }
  bool operator==(const Range&) const = default;
};

// A Vulkan call of the layer's own has failed.
struct CallFailed : std::runtime_error {
  using std::runtime_error::runtime_error;
};
void check(VkResult result, const char* doing);

// It points into itself, so it cannot move.
struct Gpu {
  struct Family {
    uint32_t timestamp_bits = 0;
    uint32_t queues = 0;  // Those that the engine created.
  };

  Gpu(PFN_vkGetInstanceProcAddr get_function, VkInstance instance, VkPhysicalDevice physical, VkDevice device,
      const VkDeviceCreateInfo& created);
  Gpu(const Gpu&) = delete;
  Gpu& operator=(const Gpu&) = delete;
  ~Gpu() = default;

  // From here on, calls go by way of `replicas`: the layer's own, and those of function().
  void start_taping();
  // Null if the driver lacks it.
  PFN_vkVoidFunction function(const char* name);

  const vkbench_device& described() const { return launcher.described.device; }
  uint64_t aligned(uint64_t bytes) const { return (bytes + alignment - 1) / alignment * alignment; }

  // Orders all compute and transfer work before it against all such work after it.
  void barrier(VkCommandBuffer commands) const;
  void copy(VkCommandBuffer commands, const Range& from, const Range& to) const;
  void fill(VkCommandBuffer commands, const Range& range, uint32_t word) const;

  VkDevice handle;
  vkbench_launcher launcher{};
  std::vector<Family> families;
  double tick_us = 0;
  uint64_t alignment = 1;
  bool chooses_robustness = false;
  mutable uint64_t destroyed_buffers = 0;  // Of those that a descriptor could name.
  bool tapes = false;
  Replicas replicas;
  PFN_vkGetDeviceProcAddr vkGetDeviceProcAddr;  // NOLINT(readability-identifier-naming)
  VKBENCH_LAYER_FUNCTIONS(VKBENCH_DECLARE)
};

class Buffer {
 public:
  enum class Place { Device, Host };

  Buffer(const Gpu& gpu, uint64_t bytes, Place place);
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { release(); }

  const Range& whole() const { return whole_; }
  // Of one on the host.
  template <class T>
  std::span<const T> view(uint64_t offset, uint64_t bytes) const {
    return {reinterpret_cast<const T*>(static_cast<const char*>(mapped_) + offset), bytes / sizeof(T)};
  }

 private:
  void allocate_on_host();
  void release();

  const Gpu& gpu_;
  Range whole_;
  VkDeviceMemory memory_ = VK_NULL_HANDLE;
  void* mapped_ = nullptr;
};

}  // namespace vkb::layer
