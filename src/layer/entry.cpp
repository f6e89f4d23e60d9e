// The loader's side: the chains of instances and devices.
#include <vulkan/vk_layer.h>

#include <atomic>
#include <shared_mutex>

#include "layer/intercepts.h"
#include "layer/platform.h"
#include "layer/taping.h"

namespace vkb::layer {
namespace {

struct Instance {
  VkInstance handle = VK_NULL_HANDLE;
  PFN_vkGetInstanceProcAddr get_function = nullptr;
  PFN_GetPhysicalDeviceProcAddr get_physical_function = nullptr;
  PFN_vkGetDeviceProcAddr get_device_function = nullptr;  // While a device is created.
  PFN_vkDestroyInstance destroy = nullptr;
};

struct Registry {
  std::shared_mutex mutex;
  std::map<const void*, Instance> instances;
  std::map<const void*, std::unique_ptr<Device>> devices;
};

// One of the devices, which is found without the lock, since every call of the engine's looks for it.
std::atomic<const void*> usual_key;
std::atomic<Device*> usual_device;

// Never destroyed: engines call Vulkan from static destructors.
Registry& registry() {
  static auto& all = *new Registry;
  return all;
}

// The loader gives an object the same first word as its parent.
const void* key_of(const void* handle) { return *static_cast<const void* const*>(handle); }

Instance instance_of(const void* handle) {
  const std::shared_lock lock(registry().mutex);
  const auto found = registry().instances.find(key_of(handle));
  return found == registry().instances.end() ? Instance{} : found->second;
}

template <class Link>
Link* next_link(const void* chain, VkStructureType type) {
  const auto* link = static_cast<const Link*>(chain);
  while (link && (link->sType != type || link->function != VK_LAYER_LINK_INFO))
    link = static_cast<const Link*>(link->pNext);
  // The loader has each layer move it on.
  return const_cast<Link*>(link);
}

thread_local Instance creating;

// What the launcher takes for vkGetInstanceProcAddr.
PFN_vkVoidFunction function_below(VkInstance instance, const char* name) {
  if (std::string_view(name) == "vkGetDeviceProcAddr")
    return reinterpret_cast<PFN_vkVoidFunction>(creating.get_device_function);
  const PFN_vkVoidFunction found = creating.get_function(instance, name);
  return found || !creating.get_physical_function ? found : creating.get_physical_function(instance, name);
}

VkResult create_instance(const VkInstanceCreateInfo* info, const VkAllocationCallbacks* allocator,
                         VkInstance* made) try {
  auto* link = next_link<VkLayerInstanceCreateInfo>(info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO);
  if (!link) return VK_ERROR_INITIALIZATION_FAILED;
  Instance instance{VK_NULL_HANDLE, link->u.pLayerInfo->pfnNextGetInstanceProcAddr,
                    link->u.pLayerInfo->pfnNextGetPhysicalDeviceProcAddr};
  link->u.pLayerInfo = link->u.pLayerInfo->pNext;
  // Describing a device needs Vulkan 1.1, which takes nothing from a program that asks for 1.0.
  VkApplicationInfo application{VK_STRUCTURE_TYPE_APPLICATION_INFO, nullptr, nullptr, 0, nullptr, 0, 0};
  if (info->pApplicationInfo) application = *info->pApplicationInfo;
  application.apiVersion = std::max(application.apiVersion, VK_API_VERSION_1_1);
  VkInstanceCreateInfo create = *info;
  create.pApplicationInfo = &application;
  const VkResult result = reinterpret_cast<PFN_vkCreateInstance>(
      instance.get_function(VK_NULL_HANDLE, "vkCreateInstance"))(&create, allocator, made);
  if (result != VK_SUCCESS) return result;
  instance.handle = *made;
  // Asked later, loader 1.3.239 gives the first layer's, which would come back here.
  instance.destroy = reinterpret_cast<PFN_vkDestroyInstance>(instance.get_function(*made, "vkDestroyInstance"));
  const std::unique_lock lock(registry().mutex);
  registry().instances[key_of(*made)] = instance;
  return VK_SUCCESS;
} catch (const std::exception&) {
  return VK_ERROR_OUT_OF_HOST_MEMORY;
}

void destroy_instance(VkInstance handle, const VkAllocationCallbacks* allocator) {
  const PFN_vkDestroyInstance next = instance_of(handle).destroy;
  {
    const std::unique_lock lock(registry().mutex);
    registry().instances.erase(key_of(handle));
  }
  next(handle, allocator);
}

VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo* info,
                       const VkAllocationCallbacks* allocator, VkDevice* made) try {
  auto* link = next_link<VkLayerDeviceCreateInfo>(info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
  if (!link) return VK_ERROR_INITIALIZATION_FAILED;
  creating = instance_of(physical);
  creating.get_device_function = link->u.pLayerInfo->pfnNextGetDeviceProcAddr;
  const auto next = reinterpret_cast<PFN_vkCreateDevice>(
      link->u.pLayerInfo->pfnNextGetInstanceProcAddr(creating.handle, "vkCreateDevice"));
  link->u.pLayerInfo = link->u.pLayerInfo->pNext;
  const VkResult result = next(physical, info, allocator, made);
  if (result != VK_SUCCESS) return result;
  auto device = std::make_unique<Device>(function_below, creating.handle, physical, *made, *info);
  const std::unique_lock lock(registry().mutex);
  Device* added = (registry().devices[key_of(*made)] = std::move(device)).get();
  if (!usual_key || usual_key == key_of(*made)) {
    usual_device = added;
    usual_key = key_of(*made);
  }
  return VK_SUCCESS;
} catch (const std::exception&) {
  return VK_ERROR_OUT_OF_HOST_MEMORY;
}

void destroy_device(VkDevice handle, const VkAllocationCallbacks* allocator) {
  if (!handle) return;
  device_of(handle).stop();
  std::unique_lock lock(registry().mutex);
  std::unique_ptr<Device> device = std::move(registry().devices.extract(key_of(handle)).mapped());
  if (usual_key == key_of(handle)) usual_key = nullptr;
  lock.unlock();
  const PFN_vkDestroyDevice next = device->gpu.vkDestroyDevice;
  device.reset();
  next(handle, allocator);
}

PFN_vkVoidFunction device_function(VkDevice handle, const char* name) {
  const std::string_view wanted = name;
  if (wanted == "vkGetDeviceProcAddr") return reinterpret_cast<PFN_vkVoidFunction>(device_function);
  if (wanted == "vkDestroyDevice") return reinterpret_cast<PFN_vkVoidFunction>(destroy_device);
  Device& device = device_of(handle);
  const PFN_vkVoidFunction next = device.gpu.function(name);
  const PFN_vkVoidFunction own =
      device.has_work() || wanted.find("DebugUtils") != std::string_view::npos ? find_intercept(name) : nullptr;
  return next && own ? own : next;
}

PFN_vkVoidFunction instance_function(VkInstance handle, const char* name) {
  const std::string_view wanted = name;
  if (wanted == "vkGetInstanceProcAddr") return reinterpret_cast<PFN_vkVoidFunction>(instance_function);
  if (wanted == "vkGetDeviceProcAddr") return reinterpret_cast<PFN_vkVoidFunction>(device_function);
  if (wanted == "vkCreateInstance") return reinterpret_cast<PFN_vkVoidFunction>(create_instance);
  if (wanted == "vkDestroyInstance") return reinterpret_cast<PFN_vkVoidFunction>(destroy_instance);
  if (wanted == "vkCreateDevice") return reinterpret_cast<PFN_vkVoidFunction>(create_device);
  const Instance instance = handle ? instance_of(handle) : Instance{};
  const PFN_vkVoidFunction next = instance.get_function ? instance.get_function(handle, name) : nullptr;
  // Their extension is the instance's, so the loader asks for them here.
  if (wanted.find("DebugUtils") == std::string_view::npos) return next;
  const PFN_vkVoidFunction own = wanted.starts_with("vkCmd") ? find_taping(name) : find_intercept(name);
  return next && own ? own : next;
}

PFN_vkVoidFunction physical_device_function(VkInstance handle, const char* name) {
  const Instance instance = instance_of(handle);
  return instance.get_physical_function ? instance.get_physical_function(handle, name) : nullptr;
}

// Many engines never destroy their device.
[[gnu::destructor]] void at_exit() {
  const std::shared_lock lock(registry().mutex, std::try_to_lock);
  if (!lock) return;
  for (const auto& [key, device] : registry().devices) device->write_last_report();
}

}  // namespace

Device& device_of(const void* handle) {
  if (usual_key == key_of(handle)) return *usual_device;
  const std::shared_lock lock(registry().mutex);
  return *registry().devices.at(key_of(handle));
}

}  // namespace vkb::layer

extern "C" [[gnu::visibility("default")]] VkResult vkNegotiateLoaderLayerInterfaceVersion(
    VkNegotiateLayerInterface* pVersionStruct) {  // NOLINT(readability-identifier-naming)
  if (pVersionStruct->loaderLayerInterfaceVersion < 2) return VK_ERROR_INITIALIZATION_FAILED;
  vkb::layer::stay_loaded();
  pVersionStruct->loaderLayerInterfaceVersion = 2;
  pVersionStruct->pfnGetInstanceProcAddr = vkb::layer::instance_function;
  pVersionStruct->pfnGetDeviceProcAddr = vkb::layer::device_function;
  pVersionStruct->pfnGetPhysicalDeviceProcAddr = vkb::layer::physical_device_function;
  return VK_SUCCESS;
}
