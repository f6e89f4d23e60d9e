#pragma once

#include <mutex>
#include <set>
#include <string>
#include <vulkan/vulkan_raii.hpp>

#include "measure/vulkan/device.h"
#include "vkbench/launch_forms.h"

namespace vkb::gpu {

struct Instance {
  Instance();
  vk::raii::Context context;
  vk::raii::Instance handle;
};

// What a physical device offers, queried once and then enabled as it stands. It points into itself, so it cannot move.
struct Capabilities {
  explicit Capabilities(const vk::raii::PhysicalDevice& physical);
  Capabilities(const Capabilities&) = delete;
  Capabilities& operator=(const Capabilities&) = delete;
  ~Capabilities() = default;

  std::vector<const char*> extensions;
  std::optional<uint32_t> queue_family;
  uint32_t timestamp_bits = 0;

  vk::PhysicalDeviceFeatures2 core;
  vk::PhysicalDeviceVulkan11Features vulkan11;
  vk::PhysicalDeviceVulkan12Features vulkan12;
  vk::PhysicalDeviceSubgroupSizeControlFeatures subgroup_control;
  vk::PhysicalDeviceShaderIntegerDotProductFeatures integer_dot;
  vk::PhysicalDeviceMaintenance4Features maintenance4;
  vk::PhysicalDevicePipelineRobustnessFeaturesEXT robustness;
  vk::PhysicalDevicePipelineExecutablePropertiesFeaturesKHR statistics;
  vk::PhysicalDeviceShaderAtomicFloatFeaturesEXT atomic_float;
  vk::PhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR shared_layout;
#ifdef VK_KHR_cooperative_matrix
  vk::PhysicalDeviceCooperativeMatrixFeaturesKHR coopmat;
#endif
#ifdef VK_NV_cooperative_matrix2
  vk::PhysicalDeviceCooperativeMatrix2FeaturesNV coopmat2;
#endif
};

DeviceInfo describe(const Instance& instance, const vk::raii::PhysicalDevice& physical,
                    const Capabilities& capabilities, int index);

struct DeviceState {
  Instance instance;
  vk::raii::PhysicalDevice physical{nullptr};
  DeviceInfo info;
  double timestamp_period_ns = 0;
  bool reports_statistics = false;
  vk::raii::Device device{nullptr};
  vk::raii::Queue queue{nullptr};
  vkbench_vulkan launch{};

  std::mutex submission;  // Guards all that follows.
  vk::raii::CommandPool command_pool{nullptr};
  vk::raii::CommandBuffer commands{nullptr};
  vk::raii::DescriptorPool descriptor_pool{nullptr};
  std::vector<VkDescriptorSet> sets;
  vk::raii::QueryPool queries{nullptr};
  vk::raii::Fence fence{nullptr};
  uint32_t submissions = 0;
  std::optional<double> idle_seconds;  // Of an empty submission, once the host times them.
};

struct BufferState {
  vk::raii::DeviceMemory memory{nullptr};
  vk::raii::Buffer handle{nullptr};
};

struct ImageState {
  vk::raii::DeviceMemory memory{nullptr};
  vk::raii::Image handle{nullptr};
  vk::raii::ImageView view{nullptr};
  vk::BufferImageCopy whole;  // To or from a buffer's start.
};

struct PipelineState : vkbench_pipeline {};

}  // namespace vkb::gpu
