#include <algorithm>

#include "core/error.h"
#include "core/text.h"
#include "gpu/driver_version.h"
#include "gpu/vulkan_state.h"

namespace vkb::gpu {
namespace {

constexpr const char* kInstallDriver =
    "Install your GPU's Vulkan driver, or Mesa's lavapipe to run on the CPU (Debian: mesa-vulkan-drivers). "
    "If one is installed, check VK_DRIVER_FILES and VK_ICD_FILENAMES, which hide all others";

bool lists(const std::vector<vk::ExtensionProperties>& extensions, std::string_view name) {
  return std::ranges::any_of(extensions, [&](auto& extension) { return name == extension.extensionName.data(); });
}

vk::raii::Context load_vulkan() {
  try {
    return {};
  } catch (const std::runtime_error&) {
    throw environment_error("the Vulkan loader is missing. Install it (Debian: libvulkan1) and a Vulkan driver");
  }
}

vk::raii::Instance create_instance(const vk::raii::Context& context) {
  try {
    const vk::ApplicationInfo application("vkbench", 1, nullptr, 0, VK_API_VERSION_1_3);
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

void add_limits(const vk::raii::PhysicalDevice& physical, DeviceInfo& info) {
  const vk::PhysicalDeviceLimits limits = physical.getProperties().limits;
  const vk::PhysicalDeviceMemoryProperties memory = physical.getMemoryProperties();
  uint64_t largest_heap = 0;
  for (uint32_t i = 0; i < memory.memoryHeapCount; ++i) {
    if (memory.memoryHeaps[i].flags & vk::MemoryHeapFlagBits::eDeviceLocal) {
      largest_heap = std::max(largest_heap, memory.memoryHeaps[i].size);
    }
  }
  info.properties.insert({
      {"max_invocations", limits.maxComputeWorkGroupInvocations},
      {"max_workgroup_x", limits.maxComputeWorkGroupSize[0]},
      {"max_workgroup_y", limits.maxComputeWorkGroupSize[1]},
      {"max_workgroup_z", limits.maxComputeWorkGroupSize[2]},
      {"max_groups_x", limits.maxComputeWorkGroupCount[0]},
      {"max_groups_y", limits.maxComputeWorkGroupCount[1]},
      {"max_groups_z", limits.maxComputeWorkGroupCount[2]},
      {"max_shared_bytes", limits.maxComputeSharedMemorySize},
      {"max_push_bytes", limits.maxPushConstantsSize},
      {"max_buffer_bytes", limits.maxStorageBufferRange},
      {"max_bindings", limits.maxPerStageDescriptorStorageBuffers},
      {"memory_bytes", static_cast<int64_t>(largest_heap)},
  });
}

void add_subgroups(const vk::raii::PhysicalDevice& physical, const Capabilities& offered, DeviceInfo& info) {
  using Subgroups = vk::PhysicalDeviceSubgroupProperties;
  using Control = vk::PhysicalDeviceSubgroupSizeControlProperties;
  const Subgroups subgroups = physical.getProperties2<vk::PhysicalDeviceProperties2, Subgroups>().get<Subgroups>();
  Control control(subgroups.subgroupSize, subgroups.subgroupSize, UINT32_MAX);
  if (offered.subgroup_control.subgroupSizeControl) {
    control = physical.getProperties2<vk::PhysicalDeviceProperties2, Control>().get<Control>();
  }
  using Feature = vk::SubgroupFeatureFlagBits;
  const auto has = [&](Feature feature) { return static_cast<bool>(subgroups.supportedOperations & feature); };
  info.properties.insert({
      {"subgroup_size", subgroups.subgroupSize},
      {"min_subgroup_size", control.minSubgroupSize},
      {"max_subgroup_size", control.maxSubgroupSize},
      {"max_subgroups", control.maxComputeWorkgroupSubgroups},
      {"subgroup_size_control",
       static_cast<bool>(control.requiredSubgroupSizeStages & vk::ShaderStageFlagBits::eCompute)},
      {"subgroup_vote", has(Feature::eVote)},
      {"subgroup_arithmetic", has(Feature::eArithmetic)},
      {"subgroup_ballot", has(Feature::eBallot)},
      {"subgroup_shuffle", has(Feature::eShuffle)},
      {"subgroup_shuffle_relative", has(Feature::eShuffleRelative)},
      {"subgroup_clustered", has(Feature::eClustered)},
      {"subgroup_quad", has(Feature::eQuad)},
  });
}

void add_features(const Capabilities& offered, DeviceInfo& info) {
  info.properties.insert({
      {"float16", offered.vulkan12.shaderFloat16},
      {"float64", offered.core.features.shaderFloat64},
      {"int8", offered.vulkan12.shaderInt8},
      {"int16", offered.core.features.shaderInt16},
      {"int64", offered.core.features.shaderInt64},
      {"storage_8bit", offered.vulkan12.storageBuffer8BitAccess},
      {"storage_16bit", offered.vulkan11.storageBuffer16BitAccess},
      {"memory_model", offered.vulkan12.vulkanMemoryModel},
      {"buffer_address", offered.vulkan12.bufferDeviceAddress},
      {"integer_dot", offered.integer_dot.shaderIntegerDotProduct},
      {"atomic_float_add", offered.atomic_float.shaderBufferFloat32AtomicAdd},
      {"explicit_shared_layout", offered.shared_layout.workgroupMemoryExplicitLayout},
      {"robust_buffers", offered.robustness.pipelineRobustness},
      {"coopmat", 0},
      {"coopmat2", 0},
  });
}

// Drivers advertise these extensions with the useful parts off, so only feature bits and listed shapes count.
void add_matrices([[maybe_unused]] const vk::raii::PhysicalDevice& physical,
                  [[maybe_unused]] const Capabilities& offered, [[maybe_unused]] DeviceInfo& info) {
#ifdef VK_KHR_cooperative_matrix
  if (!offered.coopmat.cooperativeMatrix) return;
  using Component = vk::ComponentTypeKHR;
  for (const auto& shape : physical.getCooperativeMatrixPropertiesKHR()) {
    if (shape.scope != vk::ScopeKHR::eSubgroup || shape.AType != Component::eFloat16 || shape.BType != shape.AType ||
        shape.CType != shape.ResultType) {
      continue;
    }
    if (shape.CType != Component::eFloat16 && shape.CType != Component::eFloat32) continue;
    IntList& shapes = shape.CType == Component::eFloat16 ? info.coopmat_f16 : info.coopmat_f32;
    shapes.insert(shapes.end(), {shape.MSize, shape.NSize, shape.KSize});
  }
  info.properties["coopmat"] = !info.coopmat_f16.empty() || !info.coopmat_f32.empty();
#endif
#ifdef VK_NV_cooperative_matrix2
  info.properties["coopmat2"] = offered.coopmat2.cooperativeMatrixWorkgroupScope &&
                                offered.coopmat2.cooperativeMatrixFlexibleDimensions &&
                                offered.coopmat2.cooperativeMatrixTensorAddressing;
#endif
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
  if (enable(VK_EXT_PIPELINE_ROBUSTNESS_EXTENSION_NAME)) chain(robustness);
  if (enable(VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME)) chain(atomic_float);
  if (enable(VK_KHR_WORKGROUP_MEMORY_EXPLICIT_LAYOUT_EXTENSION_NAME)) chain(shared_layout);
#ifdef VK_KHR_cooperative_matrix
  if (enable(VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME)) chain(coopmat);
#endif
#ifdef VK_NV_cooperative_matrix2
  if (enable(VK_NV_COOPERATIVE_MATRIX_2_EXTENSION_NAME)) chain(coopmat2);
#endif
  physical.getDispatcher()->vkGetPhysicalDeviceFeatures2(*physical, &static_cast<VkPhysicalDeviceFeatures2&>(core));

  // It would hide overruns from the guards, and it costs time.
  core.features.robustBufferAccess = VK_FALSE;
#ifdef VK_KHR_cooperative_matrix
  coopmat.cooperativeMatrixRobustBufferAccess = VK_FALSE;
#endif
}

DeviceInfo describe(const vk::raii::PhysicalDevice& physical, const Capabilities& capabilities, int index) {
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
  add_limits(physical, info);
  add_subgroups(physical, capabilities, info);
  add_features(capabilities, info);
  add_matrices(physical, capabilities, info);
  return info;
}

std::vector<DeviceInfo> list_devices() {
  const Instance instance;
  std::vector<DeviceInfo> devices;
  try {
    for (const auto& physical : instance.handle.enumeratePhysicalDevices()) {
      devices.push_back(describe(physical, Capabilities(physical), static_cast<int>(devices.size())));
    }
  } catch (const vk::SystemError& error) {
    throw environment_error("the Vulkan devices could not be listed ({}). {}", error.what(), kInstallDriver);
  }
  if (devices.empty()) throw environment_error("Vulkan found no device. {}", kInstallDriver);
  return devices;
}

}  // namespace vkb::gpu
