// Preloaded, it says that the device's integer dot products are fast. Only then does ggml round activations to 8 bits.
#include <dlfcn.h>
#include <vulkan/vulkan.h>

#include <string_view>

namespace {

PFN_vkGetPhysicalDeviceProperties2 real_properties = nullptr;

VKAPI_ATTR void VKAPI_CALL properties(VkPhysicalDevice device, VkPhysicalDeviceProperties2* found) {
  real_properties(device, found);
  for (auto* link = static_cast<VkBaseOutStructure*>(found->pNext); link != nullptr; link = link->pNext) {
    if (link->sType != VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_INTEGER_DOT_PRODUCT_PROPERTIES) continue;
    reinterpret_cast<VkPhysicalDeviceShaderIntegerDotProductProperties*>(link)
        ->integerDotProduct4x8BitPackedSignedAccelerated = VK_TRUE;
  }
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL vkGetInstanceProcAddr(VkInstance instance, const char* pName) {
  static const auto next = reinterpret_cast<PFN_vkGetInstanceProcAddr>(dlsym(RTLD_NEXT, "vkGetInstanceProcAddr"));
  const PFN_vkVoidFunction function = next(instance, pName);
  if (function == nullptr || std::string_view(pName) != "vkGetPhysicalDeviceProperties2") return function;
  real_properties = reinterpret_cast<PFN_vkGetPhysicalDeviceProperties2>(function);
  return reinterpret_cast<PFN_vkVoidFunction>(properties);
}
