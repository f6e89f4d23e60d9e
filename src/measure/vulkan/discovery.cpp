#include <algorithm>
#include <ranges>

#include "base/error.h"
#include "base/text.h"
#include "measure/vulkan/driver_version.h"
#include "measure/vulkan/vulkan_state.h"

namespace vkb::gpu {
namespace {

constexpr const char* kInstallDriver =
    "Install your GPU's Vulkan driver, or Mesa's lavapipe to run on the CPU (Debian: mesa-vulkan-drivers). "
    "If one is installed, check VK_DRIVER_FILES and VK_ICD_FILENAMES, which hide all others";

bool lists(const std::vector<vk::ExtensionProperties>& extensions, std::string_view name) {
  return std::ranges::any_of(extensions, [&](auto& extension) { return name == extension.extensionName.data(); });
}

constexpr uint32_t kVulkan14 = VK_MAKE_API_VERSION(0, 1, 4, 0);

vk::raii::Context load_vulkan() {
  try {
    return {};
  } catch (const std::runtime_error&) {
    throw environment_error("the Vulkan loader is missing. Install it (Debian: libvulkan1) and a Vulkan driver");
  }
}

vk::raii::Instance create_instance(const vk::raii::Context& context) {
  try {
    const vk::ApplicationInfo application("vkbench", 1, nullptr, 0, kVulkan14);
    vk::InstanceCreateInfo create({}, &application);
    // MoltenVK is hidden without it.
    const char* const portability = VK_KHR_PORTABILITY_ENUMERATION_EXTENSION_NAME;
    if (lists(context.enumerateInstanceExtensionProperties(), portability)) {
      create.setFlags(vk::InstanceCreateFlagBits::eEnumeratePortabilityKHR).setPEnabledExtensionNames(portability);
    }
    return {context, create};
  } catch (const vk::SystemError& error) {
    throw environment_error("no Vulkan driver could be started ({}). {}", error.what(), kInstallDriver);
  }
}

std::string type_name(vk::PhysicalDeviceType type) {
  switch (type) {
    case vk::PhysicalDeviceType::eDiscreteGpu:
      return "discrete";
    case vk::PhysicalDeviceType::eIntegratedGpu:
      return "integrated";
    case vk::PhysicalDeviceType::eVirtualGpu:
      return "virtual";
    case vk::PhysicalDeviceType::eCpu:
      return "cpu";
    default:
      return "other";
  }
}

int64_t largest_local_heap(const vk::PhysicalDeviceMemoryProperties& memory) {
  uint64_t largest = 0;
  for (const vk::MemoryHeap& heap : std::span(memory.memoryHeaps.data(), memory.memoryHeapCount)) {
    if (heap.flags & vk::MemoryHeapFlagBits::eDeviceLocal) largest = std::max(largest, heap.size);
  }
  return static_cast<int64_t>(largest);
}

// As an engine that enables every feature describes the device to the lookup library.
void add_properties(const Instance& instance, const vk::raii::PhysicalDevice& physical, const Capabilities& offered,
                    DeviceInfo& info) {
  const VkDeviceCreateInfo create = vk::DeviceCreateInfo().setPNext(&offered.core);
  vkbench_vulkan_device described;
  vkbench_describe_vulkan(instance.context.getDispatcher()->vkGetInstanceProcAddr, *instance.handle, *physical, &create,
                          &described);
  // The header lists matrix shapes from the last to the first.
  for (const auto& [name, value] :
       std::span(described.properties, described.device.property_count) | std::views::reverse) {
    const auto parts = split_outside_brackets(name, '_');
    if (parts.size() == 1 || parts[0] != "coopmat") info.properties[name] = value;
    if (parts.size() < 3 || parts[0] != "coopmat") continue;
    for (const std::string& size : split_outside_brackets(parts[2], 'x'))
      (parts[1] == "f16" ? info.coopmat_f16 : info.coopmat_f32).push_back(parse_integer(size).value_or(0));
  }
  // Manifests may ask for these on any device.
  for (const char* feature : {"integer_dot", "atomic_float_add", "explicit_shared_layout", "coopmat", "coopmat2"})
    info.properties.emplace(feature, 0);
  // vkbench asks for it pipeline by pipeline.
  info.properties["robust_buffers"] = offered.robustness.pipelineRobustness;
  info.properties["memory_bytes"] = largest_local_heap(physical.getMemoryProperties());
}

DeviceInfo::Presence presence_of(const vk::raii::PhysicalDevice& physical) {
  using Ids = vk::PhysicalDeviceIDProperties;
  using Bus = vk::PhysicalDevicePCIBusInfoPropertiesEXT;
  DeviceInfo::Presence presence;
  const Ids ids = physical.getProperties2<vk::PhysicalDeviceProperties2, Ids>().get<Ids>();
  for (const uint8_t byte : ids.deviceUUID) presence.uuid += fmt::format("{:02x}", byte);
  if (!lists(physical.enumerateDeviceExtensionProperties(), VK_EXT_PCI_BUS_INFO_EXTENSION_NAME)) return presence;
  const Bus bus = physical.getProperties2<vk::PhysicalDeviceProperties2, Bus>().get<Bus>();
  presence.pci_address = int64_t{bus.pciDomain + 1} << 24 | bus.pciBus << 16 | bus.pciDevice << 8 | bus.pciFunction;
  return presence;
}

}  // namespace

Instance::Instance() : context(load_vulkan()), handle(create_instance(context)) {}

Capabilities::Capabilities(const vk::raii::PhysicalDevice& physical) {
  const auto families = physical.getQueueFamilyProperties();
  for (uint32_t family = 0; family < families.size() && !queue_family; ++family) {
    timestamp_bits = families[family].timestampValidBits;
    if ((families[family].queueFlags & vk::QueueFlagBits::eCompute) && timestamp_bits > 0) queue_family = family;
  }
  const uint32_t api = physical.getProperties().apiVersion;
  if (api < VK_API_VERSION_1_2) return;

  const auto available = physical.enumerateDeviceExtensionProperties();
  const auto enable = [&](const char* name) {
    if (lists(available, name)) extensions.push_back(name);
    return lists(available, name);
  };
  const auto chain = [&](auto& features) { features.pNext = std::exchange(core.pNext, &features); };
  const bool vulkan13 = api >= VK_API_VERSION_1_3;
  enable("VK_KHR_portability_subset");
  chain(vulkan11);
  chain(vulkan12);
  if (vulkan13 || enable(VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME)) chain(subgroup_control);
  if (vulkan13 || enable(VK_KHR_SHADER_INTEGER_DOT_PRODUCT_EXTENSION_NAME)) chain(integer_dot);
  if (vulkan13 || enable(VK_KHR_MAINTENANCE_4_EXTENSION_NAME)) chain(maintenance4);
  if (enable(VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME)) chain(statistics);
  if (enable(VK_EXT_PIPELINE_ROBUSTNESS_EXTENSION_NAME) || api >= kVulkan14) chain(robustness);
  if (enable(VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME)) chain(atomic_float);
  if (enable(VK_KHR_WORKGROUP_MEMORY_EXPLICIT_LAYOUT_EXTENSION_NAME)) chain(shared_layout);
#ifdef VK_KHR_cooperative_matrix
  if (enable(VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME)) chain(coopmat);
#endif
#ifdef VK_NV_cooperative_matrix2
  // Intel's driver lists it without the features that it is for, and then it must not be enabled.
  using Features2 = vk::PhysicalDeviceCooperativeMatrix2FeaturesNV;
  if (lists(available, VK_NV_COOPERATIVE_MATRIX_2_EXTENSION_NAME) &&
      physical.getFeatures2<vk::PhysicalDeviceFeatures2, Features2>()
              .get<Features2>()
              .cooperativeMatrixWorkgroupScope != VK_FALSE) {
    enable(VK_NV_COOPERATIVE_MATRIX_2_EXTENSION_NAME);
    chain(coopmat2);
  }
#endif
  physical.getDispatcher()->vkGetPhysicalDeviceFeatures2(*physical, &static_cast<VkPhysicalDeviceFeatures2&>(core));

  // It would hide overruns from the guards, and it costs time.
  core.features.robustBufferAccess = VK_FALSE;
#ifdef VK_KHR_cooperative_matrix
  coopmat.cooperativeMatrixRobustBufferAccess = VK_FALSE;
#endif
}

DeviceInfo describe(const Instance& instance, const vk::raii::PhysicalDevice& physical,
                    const Capabilities& capabilities, int index) {
  const vk::PhysicalDeviceProperties properties = physical.getProperties();
  DeviceInfo info;
  info.index = index;
  info.name = properties.deviceName.data();
  info.type = type_name(properties.deviceType);
  info.properties = {{"vendor_id", properties.vendorID},
                     {"device_id", properties.deviceID},
                     {"api_version", properties.apiVersion},
                     {"driver_version", properties.driverVersion},
                     {"timestamp_bits", capabilities.timestamp_bits}};
  if (properties.apiVersion < VK_API_VERSION_1_2) {
    info.unusable = "its driver is older than Vulkan 1.2";
    return info;
  }
  if (!capabilities.queue_family) info.unusable = "it has no compute queue with timestamps";

  using Driver = vk::PhysicalDeviceDriverProperties;
  const Driver driver = physical.getProperties2<vk::PhysicalDeviceProperties2, Driver>().get<Driver>();
  info.properties["driver_id"] = static_cast<int64_t>(driver.driverID);
  info.driver_name = driver.driverName.data();
  // Some drivers never change their number, and say their version only in words.
  const std::string words(trim(driver.driverInfo.data()));
  const std::string number = driver_version_text(info.property("driver_id"), properties.driverVersion);
  info.driver_version = words.find(number) != std::string::npos ? words : std::string(trim(number + " " + words));
  add_properties(instance, physical, capabilities, info);
  info.presence = presence_of(physical);
  return info;
}

std::vector<DeviceInfo> list_devices() {
  const Instance instance;
  std::vector<DeviceInfo> devices;
  try {
    for (const auto& physical : instance.handle.enumeratePhysicalDevices()) {
      devices.push_back(describe(instance, physical, Capabilities(physical), static_cast<int>(devices.size())));
    }
  } catch (const vk::SystemError& error) {
    throw environment_error("the Vulkan devices could not be listed ({}). {}", error.what(), kInstallDriver);
  }
  if (devices.empty()) throw environment_error("Vulkan found no device. {}", kInstallDriver);
  return devices;
}

}  // namespace vkb::gpu
