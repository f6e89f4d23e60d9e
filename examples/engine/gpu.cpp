#include "gpu.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <stdexcept>
#include <string>
#include <tuple>
#include <utility>

namespace {

constexpr size_t kStagingBytes = 16 << 20;

void check(VkResult result) {
  if (result < 0) throw std::runtime_error("a Vulkan call failed with " + std::to_string(result));
}

template <class Structure>
Structure typed(VkStructureType type, void* next = nullptr) {
  Structure structure{};
  structure.sType = type;
  structure.pNext = next;
  return structure;
}

VkPhysicalDeviceProperties properties_of(VkPhysicalDevice physical) {
  VkPhysicalDeviceProperties properties;
  vkGetPhysicalDeviceProperties(physical, &properties);
  return properties;
}

bool offers(VkPhysicalDevice physical, const char* extension) {
  uint32_t count = 0;
  check(vkEnumerateDeviceExtensionProperties(physical, nullptr, &count, nullptr));
  std::vector<VkExtensionProperties> offered(count);
  check(vkEnumerateDeviceExtensionProperties(physical, nullptr, &count, offered.data()));
  return std::any_of(offered.begin(), offered.end(),
                     [&](const auto& one) { return std::strcmp(one.extensionName, extension) == 0; });
}

VkPhysicalDevice choose_device(VkInstance instance) {
  std::array<VkPhysicalDevice, 32> devices{};
  auto count = static_cast<uint32_t>(devices.size());
  check(vkEnumeratePhysicalDevices(instance, &count, devices.data()));
  const auto merit = [](VkPhysicalDevice physical) {
    const VkPhysicalDeviceProperties properties = properties_of(physical);
    return std::tuple{properties.apiVersion >= VK_API_VERSION_1_3, properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_CPU,
                      properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU, properties.apiVersion};
  };
  const auto best =
      std::max_element(devices.begin(), devices.begin() + count, [&](auto a, auto b) { return merit(a) < merit(b); });
  if (count == 0 || !std::get<0>(merit(*best))) throw std::runtime_error("there is no Vulkan 1.3 device");
  return *best;
}

}  // namespace

Gpu::Gpu() {
  auto application = typed<VkApplicationInfo>(VK_STRUCTURE_TYPE_APPLICATION_INFO);
  application.apiVersion = VK_API_VERSION_1_3;
  auto instance = typed<VkInstanceCreateInfo>(VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO);
  instance.pApplicationInfo = &application;
  check(vkCreateInstance(&instance, nullptr, &instance_));
  physical_ = choose_device(instance_);
  create_device();

  const VkQueryPoolCreateInfo queries{
      VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, nullptr, 0, VK_QUERY_TYPE_TIMESTAMP, 2, 0};
  check(vkCreateQueryPool(device_, &queries, nullptr, &timestamps_));
  const VkCommandBufferAllocateInfo commands{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, command_pool_,
                                             VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
  check(vkAllocateCommandBuffers(device_, &commands, &commands_));
  staging_ = create_buffer(kStagingBytes, &staged_);
}

// Enables all that a plan may need, so that the table may answer with its fastest plans.
void Gpu::create_device() {
  auto vulkan13 = typed<VkPhysicalDeviceVulkan13Features>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES);
  auto vulkan12 =
      typed<VkPhysicalDeviceVulkan12Features>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, &vulkan13);
  auto vulkan11 =
      typed<VkPhysicalDeviceVulkan11Features>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, &vulkan12);
  auto features = typed<VkPhysicalDeviceFeatures2>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &vulkan11);
  std::vector<const char*> extensions;
  const auto enable = [&](const char* extension, auto& its_features) {
    if (!offers(physical_, extension)) return;
    extensions.push_back(extension);
    its_features.pNext = std::exchange(features.pNext, &its_features);
  };
  // Without this feature NVIDIA's driver checks the bounds of every access, even with robustBufferAccess off.
  auto robustness = typed<VkPhysicalDevicePipelineRobustnessFeaturesEXT>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_ROBUSTNESS_FEATURES_EXT);
  enable(VK_EXT_PIPELINE_ROBUSTNESS_EXTENSION_NAME, robustness);
#ifdef VK_KHR_cooperative_matrix
  auto matrices = typed<VkPhysicalDeviceCooperativeMatrixFeaturesKHR>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR);
  enable(VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME, matrices);
#endif
  vkGetPhysicalDeviceFeatures2(physical_, &features);
  // Only what the plans were timed with: a feature such as robust access changes the code that a driver makes.
  features.features.robustBufferAccess = VK_FALSE;
  const auto offered13 = std::exchange(vulkan13, typed<decltype(vulkan13)>(vulkan13.sType));
  vulkan13.subgroupSizeControl = offered13.subgroupSizeControl;
  vulkan13.computeFullSubgroups = offered13.computeFullSubgroups;
  vulkan13.shaderIntegerDotProduct = offered13.shaderIntegerDotProduct;
  vulkan13.maintenance4 = offered13.maintenance4;
#ifdef VK_KHR_cooperative_matrix
  matrices.cooperativeMatrixRobustBufferAccess = VK_FALSE;
#endif

  std::array<VkQueueFamilyProperties, 32> families{};
  auto family_count = static_cast<uint32_t>(families.size());
  vkGetPhysicalDeviceQueueFamilyProperties(physical_, &family_count, families.data());
  uint32_t family = 0;
  while ((families.at(family).queueFlags & VK_QUEUE_COMPUTE_BIT) == 0 || families[family].timestampValidBits == 0)
    ++family;
  timestamp_mask_ = UINT64_MAX >> (64 - families[family].timestampValidBits);
  microseconds_per_tick_ = properties_of(physical_).limits.timestampPeriod / 1000.0;

  const float priority = 1;
  const VkDeviceQueueCreateInfo queue{VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, family, 1, &priority};
  auto create = typed<VkDeviceCreateInfo>(VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, &features);
  create.queueCreateInfoCount = 1;
  create.pQueueCreateInfos = &queue;
  create.enabledExtensionCount = static_cast<uint32_t>(extensions.size());
  create.ppEnabledExtensionNames = extensions.data();
  check(vkCreateDevice(physical_, &create, nullptr, &device_));
  vkGetDeviceQueue(device_, family, 0, &queue_);
  const VkCommandPoolCreateInfo pool{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr, 0, family};
  check(vkCreateCommandPool(device_, &pool, nullptr, &command_pool_));

  vkbench_start_launcher(vkGetInstanceProcAddr, instance_, physical_, device_, &create, &launcher_);
}

Gpu::~Gpu() {
  vkbench_stop_launcher(&launcher_);
  for (const auto& [buffer, memory] : buffers_) {
    vkDestroyBuffer(device_, buffer, nullptr);
    vkFreeMemory(device_, memory, nullptr);
  }
  vkDestroyQueryPool(device_, timestamps_, nullptr);
  vkDestroyCommandPool(device_, command_pool_, nullptr);
  vkDestroyDevice(device_, nullptr);
  vkDestroyInstance(instance_, nullptr);
}

Gpu::Buffer Gpu::create_buffer(size_t bytes, void** mapped) {
  auto& [buffer, memory] = buffers_.emplace_back();
  const VkMemoryPropertyFlags wanted = mapped
                                           ? VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT
                                           : VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
  // Shaders read whole words. An engine's own buffers do as well as these.
  check(vkbench_create_buffer(&launcher_, (bytes + 3) / 4 * 4, wanted, &buffer, &memory));
  if (mapped) check(vkMapMemory(device_, memory, 0, VK_WHOLE_SIZE, 0, mapped));
  return {buffer, bytes};
}

void Gpu::barrier(VkPipelineStageFlags stages, VkAccessFlags accesses) {
  const VkMemoryBarrier memory{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, accesses, accesses};
  vkCmdPipelineBarrier(commands_, stages, stages, 0, 1, &memory, 0, nullptr, 0, nullptr);
}

void Gpu::submit(const std::function<void()>& record) {
  check(vkResetCommandPool(device_, command_pool_, 0));
  auto begin = typed<VkCommandBufferBeginInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO);
  begin.flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT;
  check(vkBeginCommandBuffer(commands_, &begin));
  record();
  barrier(VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT,
          VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT);
  check(vkEndCommandBuffer(commands_));
  auto work = typed<VkSubmitInfo>(VK_STRUCTURE_TYPE_SUBMIT_INFO);
  work.commandBufferCount = 1;
  work.pCommandBuffers = &commands_;
  check(vkQueueSubmit(queue_, 1, &work, VK_NULL_HANDLE));
  check(vkQueueWaitIdle(queue_));
}

Gpu::Buffer Gpu::upload(const void* data, size_t bytes) {
  const Buffer buffer = allocate(bytes);
  for (size_t done = 0; done < bytes; done += kStagingBytes) {
    const VkBufferCopy piece{0, done, std::min(kStagingBytes, bytes - done)};
    std::memcpy(staged_, static_cast<const char*>(data) + done, piece.size);
    submit([&] { vkCmdCopyBuffer(commands_, staging_.handle, buffer.handle, 1, &piece); });
  }
  return buffer;
}

std::vector<float> Gpu::download(const Buffer& buffer) {
  std::vector<float> values(buffer.bytes / sizeof(float));
  for (size_t done = 0; done < buffer.bytes; done += kStagingBytes) {
    const VkBufferCopy piece{done, 0, std::min(kStagingBytes, buffer.bytes - done)};
    submit([&] { vkCmdCopyBuffer(commands_, buffer.handle, staging_.handle, 1, &piece); });
    std::memcpy(&values[done / sizeof(float)], staged_, piece.size);
  }
  return values;
}

double Gpu::run(vkbench_bound& bound, uint32_t times) {
  submit([&] {
    vkCmdResetQueryPool(commands_, timestamps_, 0, 2);
    // Untimed, to fill the caches.
    if (times > 1) vkbench_record(&bound, commands_);
    vkCmdWriteTimestamp(commands_, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, timestamps_, 0);
    for (uint32_t i = 0; i < times; ++i) vkbench_record(&bound, commands_);
    vkCmdWriteTimestamp(commands_, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, timestamps_, 1);
  });
  std::array<uint64_t, 2> ticks{};
  check(vkGetQueryPoolResults(device_, timestamps_, 0, 2, sizeof ticks, ticks.data(), sizeof ticks[0],
                              VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT));
  return static_cast<double>((ticks[1] - ticks[0]) & timestamp_mask_) * microseconds_per_tick_ / times;
}
