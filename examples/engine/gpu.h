#pragma once

#include <vkbench/lookup_vulkan.h>

#include <functional>
#include <map>
#include <vector>

// The least Vulkan that runs a vkbench_plan. Its objects live as long as it does.
class Gpu {
 public:
  struct Buffer {
    VkBuffer handle = VK_NULL_HANDLE;
    size_t bytes = 0;
  };
  // A plan with its pipelines and buffers.
  struct Bound {
    vkbench_plan plan;
    std::vector<VkDescriptorSet> sets;
  };

  Gpu();
  ~Gpu();
  Gpu(const Gpu&) = delete;
  Gpu& operator=(const Gpu&) = delete;

  const vkbench_device& description() const { return description_.device; }
  Buffer allocate(size_t bytes) { return create_buffer(bytes, nullptr); }
  Buffer upload(const void* data, size_t bytes);
  std::vector<float> download(const Buffer& buffer);

  Bound bind(const vkbench_plan& plan, const std::vector<Buffer>& sources, const Buffer& result);
  // Returns the microseconds of one run.
  double run(const Bound& bound, uint32_t times = 1);

 private:
  struct Pipeline {
    VkDescriptorSetLayout set_layout;
    VkPipelineLayout layout;
    VkPipeline handle;
  };

  void create_device();
  Buffer create_buffer(size_t bytes, void** mapped);
  const Pipeline& pipeline_for(const vkbench_pass& pass);
  void submit(const std::function<void()>& record);
  void barrier(VkPipelineStageFlags stages, VkAccessFlags accesses);

  VkInstance instance_ = VK_NULL_HANDLE;
  VkPhysicalDevice physical_ = VK_NULL_HANDLE;
  VkDevice device_ = VK_NULL_HANDLE;
  VkQueue queue_ = VK_NULL_HANDLE;
  VkCommandPool command_pool_ = VK_NULL_HANDLE;
  VkCommandBuffer commands_ = VK_NULL_HANDLE;
  VkDescriptorPool descriptors_ = VK_NULL_HANDLE;
  VkQueryPool timestamps_ = VK_NULL_HANDLE;
  double microseconds_per_tick_ = 0;
  uint64_t timestamp_mask_ = 0;
  bool controls_subgroups_ = false;
  vkbench_vulkan_device description_{};
  Buffer staging_;
  void* staged_ = nullptr;
  std::map<uint64_t, Pipeline> pipelines_;
  std::vector<std::pair<VkBuffer, VkDeviceMemory>> buffers_;
};
