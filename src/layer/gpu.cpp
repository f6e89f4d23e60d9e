#include "layer/gpu.h"

#include <fmt/format.h>

#include <utility>

#include "layer/settings.h"
#include "layer/taping.h"

namespace vkb::layer {
namespace {

Driver load_driver(PFN_vkGetInstanceProcAddr get_function, VkInstance instance, VkDevice device) {
  const auto of_device = reinterpret_cast<PFN_vkGetDeviceProcAddr>(get_function(instance, "vkGetDeviceProcAddr"));
  Driver driver{};
  Driver* vk = &driver;
  VKBENCH_DRIVER_FUNCTIONS(VKBENCH_LOAD)
  return driver;
}

void load_functions(Gpu& gpu) {
#define VKBENCH_LOAD_NEXT(name) gpu.name = reinterpret_cast<PFN_##name>(gpu.function(#name));
  VKBENCH_LAYER_FUNCTIONS(VKBENCH_LOAD_NEXT)
#undef VKBENCH_LOAD_NEXT
}

}  // namespace

void check(VkResult result, const char* doing) {
  if (result == VK_SUCCESS) return;
  const bool is_memory = result == VK_ERROR_OUT_OF_DEVICE_MEMORY || result == VK_ERROR_OUT_OF_HOST_MEMORY;
  throw CallFailed(is_memory ? fmt::format("there is no memory for {}", doing)
                             : fmt::format("Vulkan gave error {} for {}", int{result}, doing));
}

Gpu::Gpu(PFN_vkGetInstanceProcAddr get_function, VkInstance instance, VkPhysicalDevice physical, VkDevice device,
         const VkDeviceCreateInfo& created)
    : handle(device), replicas(device, load_driver(get_function, instance, device)) {
  vkGetDeviceProcAddr = reinterpret_cast<PFN_vkGetDeviceProcAddr>(get_function(instance, "vkGetDeviceProcAddr"));
  load_functions(*this);
  vkbench_start_launcher(get_function, instance, physical, device, &created, &launcher);

  VkPhysicalDeviceProperties properties;
  reinterpret_cast<PFN_vkGetPhysicalDeviceProperties>(get_function(instance, "vkGetPhysicalDeviceProperties"))(
      physical, &properties);
  tick_us = properties.limits.timestampPeriod / 1000.0;
  alignment = std::max<uint64_t>(properties.limits.minStorageBufferOffsetAlignment, 16);

  const auto list_families = reinterpret_cast<PFN_vkGetPhysicalDeviceQueueFamilyProperties>(
      get_function(instance, "vkGetPhysicalDeviceQueueFamilyProperties"));
  uint32_t count = 0;
  list_families(physical, &count, nullptr);
  std::vector<VkQueueFamilyProperties> listed(count);
  list_families(physical, &count, listed.data());
  for (const VkQueueFamilyProperties& family : listed) families.push_back({family.timestampValidBits});
  for (const VkDeviceQueueCreateInfo& queues : std::span(created.pQueueCreateInfos, created.queueCreateInfoCount))
    families.at(queues.queueFamilyIndex).queues += queues.queueCount;

  for (const auto* link = static_cast<const VkBaseInStructure*>(created.pNext); link; link = link->pNext) {
    if (link->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_ROBUSTNESS_FEATURES_EXT)
      chooses_robustness =
          reinterpret_cast<const VkPhysicalDevicePipelineRobustnessFeaturesEXT*>(link)->pipelineRobustness != 0;
  }
}

void Gpu::start_taping() {
  tapes = true;
  load_functions(*this);
#define VKBENCH_LOAD_NEXT(name) launcher.vk.name = reinterpret_cast<PFN_##name>(function(#name));
  VKBENCH_FUNCTIONS(VKBENCH_LOAD_NEXT)
#undef VKBENCH_LOAD_NEXT
}

PFN_vkVoidFunction Gpu::function(const char* name) {
  const PFN_vkVoidFunction next = vkGetDeviceProcAddr(handle, name);
  if (!next || !tapes) return next;
  const PFN_vkVoidFunction taping = find_taping(name);
  if (!taping && std::string_view(name).starts_with("vkCmd")) {
    replicas.switch_off();
    say("the driver has commands that are newer than this build's Vulkan headers, so no command buffer is reused");
  }
  return taping ? taping : next;
}

void Gpu::barrier(VkCommandBuffer commands) const {
  vkbench_barrier(&launcher.vk, commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT,
                  VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT,
                  VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_TRANSFER_READ_BIT);
}

void Gpu::copy(VkCommandBuffer commands, const Range& from, const Range& to) const {
  const VkBufferCopy region{from.offset, to.offset, to.size};
  vkCmdCopyBuffer(commands, from.buffer, to.buffer, 1, &region);
}

void Gpu::fill(VkCommandBuffer commands, const Range& range, uint32_t word) const {
  vkCmdFillBuffer(commands, range.buffer, range.offset, range.size, word);
}

Buffer::Buffer(const Gpu& gpu, uint64_t bytes, Place place) : gpu_(gpu), whole_{VK_NULL_HANDLE, 0, bytes} {
  try {
    if (place == Place::Host) {
      allocate_on_host();
    } else {
      check(vkbench_create_buffer(&gpu.launcher, bytes, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, &whole_.buffer, &memory_),
            "scratch");
    }
  } catch (const CallFailed&) {
    release();
    throw;
  }
}

void Buffer::allocate_on_host() {
  constexpr VkMemoryPropertyFlags mappable = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  // Reading memory that is not cached is some ten times as slow.
  VkResult result = vkbench_create_buffer(&gpu_.launcher, whole_.size, mappable | VK_MEMORY_PROPERTY_HOST_CACHED_BIT,
                                          &whole_.buffer, &memory_);
  if (result == VK_ERROR_FEATURE_NOT_PRESENT) {
    release();
    result = vkbench_create_buffer(&gpu_.launcher, whole_.size, mappable, &whole_.buffer, &memory_);
  }
  check(result, "a copy on the host");
  check(gpu_.vkMapMemory(gpu_.handle, memory_, 0, VK_WHOLE_SIZE, 0, &mapped_), "a copy on the host");
}

void Buffer::release() {
  if (!mapped_) ++gpu_.destroyed_buffers;
  gpu_.vkDestroyBuffer(gpu_.handle, std::exchange(whole_.buffer, VK_NULL_HANDLE), nullptr);
  gpu_.launcher.vk.vkFreeMemory(gpu_.handle, std::exchange(memory_, VK_NULL_HANDLE), nullptr);
}

}  // namespace vkb::layer
