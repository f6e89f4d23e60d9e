#pragma once

#include <vkbench/launch.h>

#include <functional>
#include <vector>

// What every engine has already: a device, buffers and a queue. Its objects live as long as it does.
class Gpu {
 public:
  struct Buffer {
    VkBuffer handle = VK_NULL_HANDLE;
    size_t bytes = 0;

    VkDescriptorBufferInfo whole() const { return {handle, 0, (bytes + 3) / 4 * 4}; }
  };

  Gpu();
  ~Gpu();
  Gpu(const Gpu&) = delete;
  Gpu& operator=(const Gpu&) = delete;

  const vkbench_device& description() const { return launcher_.described.device; }
  Buffer allocate(size_t bytes) { return create_buffer(bytes, nullptr); }
  Buffer upload(const void* data, size_t bytes);
  std::vector<float> download(const Buffer& buffer);

  vkbench_launcher& launcher() { return launcher_; }
  // Runs what `record` puts into commands(), and waits.
  void submit(const std::function<void()>& record);
  VkCommandBuffer commands() const { return commands_; }
  // Returns the microseconds of one run.
  double run(vkbench_bound& bound, uint32_t times = 1);

 private:
  void create_device();
  Buffer create_buffer(size_t bytes, void** mapped);
  void barrier(VkPipelineStageFlags stages, VkAccessFlags accesses);

  VkInstance instance_ = VK_NULL_HANDLE;
  VkPhysicalDevice physical_ = VK_NULL_HANDLE;
  VkDevice device_ = VK_NULL_HANDLE;
  VkQueue queue_ = VK_NULL_HANDLE;
  VkCommandPool command_pool_ = VK_NULL_HANDLE;
  VkCommandBuffer commands_ = VK_NULL_HANDLE;
  VkQueryPool timestamps_ = VK_NULL_HANDLE;
  double microseconds_per_tick_ = 0;
  uint64_t timestamp_mask_ = 0;
  vkbench_launcher launcher_{};
  Buffer staging_;
  void* staged_ = nullptr;
  std::vector<std::pair<VkBuffer, VkDeviceMemory>> buffers_;
};
