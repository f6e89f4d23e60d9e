/* Describes a Vulkan device to the lookup library. It is compiled into the engine, so the library needs no Vulkan. */
#ifndef VKBENCH_LOOKUP_VULKAN_H
#define VKBENCH_LOOKUP_VULKAN_H

/* NOLINTBEGIN(modernize-use-using, modernize-use-nullptr, modernize-loop-convert): this is C. */
#include <stdio.h>
#include <string.h>
#include <vulkan/vulkan.h>

#ifndef VKBENCH_LOOKUP_TYPES
#include "lookup.h"
#endif

enum { VKBENCH_MAX_MATRIX_SHAPES = 64, VKBENCH_MAX_PROPERTIES = 192 };

/* `device` points into the rest, so do not copy it. */
typedef struct vkbench_vulkan_device {
  vkbench_device device;
  char name[VK_MAX_PHYSICAL_DEVICE_NAME_SIZE];
  char driver_info[VK_MAX_DRIVER_INFO_SIZE];
  char shape_names[VKBENCH_MAX_MATRIX_SHAPES][48];
  vkbench_property properties[VKBENCH_MAX_PROPERTIES];
} vkbench_vulkan_device;

/* Sets a property, or raises it. */
static inline void vkbench_add_property(vkbench_vulkan_device* to, const char* name, int64_t value) {
  size_t i = 0;
  while (i < to->device.property_count && strcmp(to->properties[i].name, name) != 0) ++i;
  if (i == VKBENCH_MAX_PROPERTIES || (i < to->device.property_count && to->properties[i].value >= value)) return;
  to->properties[i].name = name;
  to->properties[i].value = value;
  if (i == to->device.property_count) ++to->device.property_count;
}

static inline void vkbench_add_core_features(vkbench_vulkan_device* to, const VkPhysicalDeviceFeatures* features) {
  vkbench_add_property(to, "float64", features->shaderFloat64);
  vkbench_add_property(to, "int16", features->shaderInt16);
  vkbench_add_property(to, "int64", features->shaderInt64);
  vkbench_add_property(to, "robust_buffers", features->robustBufferAccess);
}

/* Returns the features that are no properties by themselves: 1 for subgroup size control, 2 for matrices. */
static inline unsigned vkbench_add_features(vkbench_vulkan_device* to, const VkBaseInStructure* link) {
#define VKBENCH_IS(type) (link->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##type)
#define VKBENCH_AS(structure) ((const VkPhysicalDevice##structure*)link)
#define VKBENCH_TAKE(type, structure, field, name) \
  if (VKBENCH_IS(type)) vkbench_add_property(to, name, VKBENCH_AS(structure)->field)
  if (VKBENCH_IS(FEATURES_2)) vkbench_add_core_features(to, &VKBENCH_AS(Features2)->features);
  VKBENCH_TAKE(VULKAN_1_1_FEATURES, Vulkan11Features, storageBuffer16BitAccess, "storage_16bit");
  VKBENCH_TAKE(VULKAN_1_2_FEATURES, Vulkan12Features, shaderFloat16, "float16");
  VKBENCH_TAKE(VULKAN_1_2_FEATURES, Vulkan12Features, shaderInt8, "int8");
  VKBENCH_TAKE(VULKAN_1_2_FEATURES, Vulkan12Features, storageBuffer8BitAccess, "storage_8bit");
  VKBENCH_TAKE(VULKAN_1_2_FEATURES, Vulkan12Features, vulkanMemoryModel, "memory_model");
  VKBENCH_TAKE(VULKAN_1_2_FEATURES, Vulkan12Features, bufferDeviceAddress, "buffer_address");
  VKBENCH_TAKE(VULKAN_1_3_FEATURES, Vulkan13Features, shaderIntegerDotProduct, "integer_dot");
  VKBENCH_TAKE(16BIT_STORAGE_FEATURES, 16BitStorageFeatures, storageBuffer16BitAccess, "storage_16bit");
  VKBENCH_TAKE(8BIT_STORAGE_FEATURES, 8BitStorageFeatures, storageBuffer8BitAccess, "storage_8bit");
  VKBENCH_TAKE(SHADER_FLOAT16_INT8_FEATURES, ShaderFloat16Int8Features, shaderFloat16, "float16");
  VKBENCH_TAKE(SHADER_FLOAT16_INT8_FEATURES, ShaderFloat16Int8Features, shaderInt8, "int8");
  VKBENCH_TAKE(VULKAN_MEMORY_MODEL_FEATURES, VulkanMemoryModelFeatures, vulkanMemoryModel, "memory_model");
  VKBENCH_TAKE(BUFFER_DEVICE_ADDRESS_FEATURES, BufferDeviceAddressFeatures, bufferDeviceAddress, "buffer_address");
  VKBENCH_TAKE(SHADER_INTEGER_DOT_PRODUCT_FEATURES, ShaderIntegerDotProductFeatures, shaderIntegerDotProduct,
               "integer_dot");
  VKBENCH_TAKE(SHADER_ATOMIC_FLOAT_FEATURES_EXT, ShaderAtomicFloatFeaturesEXT, shaderBufferFloat32AtomicAdd,
               "atomic_float_add");
  VKBENCH_TAKE(WORKGROUP_MEMORY_EXPLICIT_LAYOUT_FEATURES_KHR, WorkgroupMemoryExplicitLayoutFeaturesKHR,
               workgroupMemoryExplicitLayout, "explicit_shared_layout");
#ifdef VK_NV_cooperative_matrix2
  if (VKBENCH_IS(COOPERATIVE_MATRIX_2_FEATURES_NV)) {
    const VkPhysicalDeviceCooperativeMatrix2FeaturesNV* nv = VKBENCH_AS(CooperativeMatrix2FeaturesNV);
    vkbench_add_property(to, "coopmat2",
                         nv->cooperativeMatrixWorkgroupScope && nv->cooperativeMatrixFlexibleDimensions &&
                             nv->cooperativeMatrixTensorAddressing);
  }
#endif
#ifdef VK_KHR_cooperative_matrix
  if (VKBENCH_IS(COOPERATIVE_MATRIX_FEATURES_KHR))
    return VKBENCH_AS(CooperativeMatrixFeaturesKHR)->cooperativeMatrix ? 2 : 0;
#endif
  if (VKBENCH_IS(VULKAN_1_3_FEATURES))
    return VKBENCH_AS(Vulkan13Features)->subgroupSizeControl & VKBENCH_AS(Vulkan13Features)->computeFullSubgroups;
  if (!VKBENCH_IS(SUBGROUP_SIZE_CONTROL_FEATURES)) return 0;
  return VKBENCH_AS(SubgroupSizeControlFeatures)->subgroupSizeControl &
         VKBENCH_AS(SubgroupSizeControlFeatures)->computeFullSubgroups;
#undef VKBENCH_TAKE
#undef VKBENCH_AS
#undef VKBENCH_IS
}

static inline void vkbench_add_matrices(vkbench_vulkan_device* to, PFN_vkVoidFunction list_shapes,
                                        VkPhysicalDevice physical) {
  uint32_t first[3] = {16, 16, 16};
  uint32_t of_bytes[3] = {0, 0, 0};
#ifdef VK_KHR_cooperative_matrix
  VkCooperativeMatrixPropertiesKHR shapes[VKBENCH_MAX_MATRIX_SHAPES];
  uint32_t count = list_shapes ? VKBENCH_MAX_MATRIX_SHAPES : 0;
  memset(shapes, 0, sizeof shapes);
  for (uint32_t i = 0; i < count; ++i) shapes[i].sType = VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR;
  if (list_shapes) ((PFN_vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR)list_shapes)(physical, &count, shapes);
  while (count-- > 0) {
    const VkCooperativeMatrixPropertiesKHR* shape = &shapes[count];
    const int is_f32 = shape->CType == VK_COMPONENT_TYPE_FLOAT32_KHR;
    if (shape->scope == VK_SCOPE_SUBGROUP_KHR && shape->AType == VK_COMPONENT_TYPE_SINT8_KHR &&
        shape->BType == shape->AType && shape->CType == VK_COMPONENT_TYPE_SINT32_KHR &&
        shape->ResultType == shape->CType && !shape->saturatingAccumulation) {
      of_bytes[0] = shape->MSize, of_bytes[1] = shape->NSize, of_bytes[2] = shape->KSize;
    }
    if (shape->scope != VK_SCOPE_SUBGROUP_KHR || shape->AType != VK_COMPONENT_TYPE_FLOAT16_KHR ||
        shape->BType != shape->AType || shape->CType != shape->ResultType ||
        (!is_f32 && shape->CType != VK_COMPONENT_TYPE_FLOAT16_KHR)) {
      continue;
    }
    snprintf(to->shape_names[count], sizeof to->shape_names[count], "coopmat_f%d_%ux%ux%u", is_f32 ? 32 : 16,
             shape->MSize, shape->NSize, shape->KSize);
    vkbench_add_property(to, to->shape_names[count], 1);
    vkbench_add_property(to, "coopmat", 1);
    if (is_f32) first[0] = shape->MSize, first[1] = shape->NSize, first[2] = shape->KSize;
  }
#else
  (void)list_shapes, (void)physical;
#endif
  vkbench_add_property(to, "coopmat_m", first[0]);
  vkbench_add_property(to, "coopmat_n", first[1]);
  vkbench_add_property(to, "coopmat_k", first[2]);
  vkbench_add_property(to, "int8_matrix_m", of_bytes[0]);
  vkbench_add_property(to, "int8_matrix_n", of_bytes[1]);
  vkbench_add_property(to, "int8_matrix_k", of_bytes[2]);
}

static inline void vkbench_add_limits(vkbench_vulkan_device* to, const VkPhysicalDeviceProperties* core,
                                      const VkPhysicalDeviceSubgroupProperties* subgroups) {
  /* In the order of VkSubgroupFeatureFlagBits, after the basic one. */
  static const char* const operations[] = {"subgroup_vote",    "subgroup_arithmetic",       "subgroup_ballot",
                                           "subgroup_shuffle", "subgroup_shuffle_relative", "subgroup_clustered",
                                           "subgroup_quad"};
  const VkPhysicalDeviceLimits* limits = &core->limits;
  const vkbench_property listed[] = {
      {"vendor_id", core->vendorID},
      {"device_id", core->deviceID},
      {"api_version", core->apiVersion},
      {"driver_version", core->driverVersion},
      {"subgroup_size", subgroups->subgroupSize},
      {"max_invocations", limits->maxComputeWorkGroupInvocations},
      {"max_workgroup_x", limits->maxComputeWorkGroupSize[0]},
      {"max_workgroup_y", limits->maxComputeWorkGroupSize[1]},
      {"max_workgroup_z", limits->maxComputeWorkGroupSize[2]},
      {"max_groups_x", limits->maxComputeWorkGroupCount[0]},
      {"max_groups_y", limits->maxComputeWorkGroupCount[1]},
      {"max_groups_z", limits->maxComputeWorkGroupCount[2]},
      {"max_shared_bytes", limits->maxComputeSharedMemorySize},
      {"max_push_bytes", limits->maxPushConstantsSize},
      {"max_buffer_bytes", limits->maxStorageBufferRange},
      {"max_bindings", limits->maxPerStageDescriptorStorageBuffers},
  };
  for (size_t i = 0; i < sizeof listed / sizeof *listed; ++i) vkbench_add_property(to, listed[i].name, listed[i].value);
  for (size_t i = 0; i < sizeof operations / sizeof *operations; ++i) {
    vkbench_add_property(to, operations[i], subgroups->supportedOperations >> (i + 1) & 1);
  }
}

/* `created` is what the engine gives to vkCreateDevice: only the features that it enables count. The instance and the
 * device must be of Vulkan 1.2 or later, and the instance of 1.3 if the device is. */
static inline void vkbench_describe_vulkan(PFN_vkGetInstanceProcAddr get_function, VkInstance instance,
                                           VkPhysicalDevice physical, const VkDeviceCreateInfo* created,
                                           vkbench_vulkan_device* to) {
  struct {
    VkPhysicalDeviceProperties2 core;
    VkPhysicalDeviceDriverProperties driver;
    VkPhysicalDeviceSubgroupProperties subgroups;
    VkPhysicalDeviceFloatControlsProperties floats;
    VkPhysicalDeviceSubgroupSizeControlProperties control;
  } asked;
  memset(&asked, 0, sizeof asked);
  asked.core.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2;
  asked.core.pNext = &asked.driver;
  asked.driver.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES;
  asked.driver.pNext = &asked.subgroups;
  asked.subgroups.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES;
  asked.subgroups.pNext = &asked.floats;
  asked.floats.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FLOAT_CONTROLS_PROPERTIES;
  /* A driver that does not know this one leaves it as it is. */
  asked.floats.pNext = &asked.control;
  asked.control.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES;
  ((PFN_vkGetPhysicalDeviceProperties2)get_function(instance, "vkGetPhysicalDeviceProperties2"))(physical, &asked.core);

  memset(to, 0, sizeof *to);
  memcpy(to->name, asked.core.properties.deviceName, sizeof to->name);
  memcpy(to->driver_info, asked.driver.driverInfo, sizeof to->driver_info);
  to->device.name = to->name;
  to->device.driver_info = to->driver_info;
  to->device.properties = to->properties;
  vkbench_add_limits(to, &asked.core.properties, &asked.subgroups);

  unsigned enabled = 0;
  if (created->pEnabledFeatures) vkbench_add_core_features(to, created->pEnabledFeatures);
  for (const VkBaseInStructure* link = (const VkBaseInStructure*)created->pNext; link; link = link->pNext) {
    enabled |= vkbench_add_features(to, link);
  }
  /* MoltenVK gives Apple's GPUs a range that no shader can ask for; their compute shaders all get the default. */
  const int has_range = asked.control.maxSubgroupSize != 0 && asked.core.properties.vendorID != 0x106B;
  const int preserves = asked.floats.shaderDenormPreserveFloat16 &&
                        asked.floats.denormBehaviorIndependence != VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE;
  vkbench_add_property(to, "denorm_preserve_f16", preserves);
  /* These two keep fp16 denormals without being asked. */
  vkbench_add_property(
      to, "flushes_f16",
      !preserves && asked.core.properties.vendorID != 0x10DE && asked.driver.driverID != VK_DRIVER_ID_MESA_LLVMPIPE);
  vkbench_add_property(to, "driver_id", asked.driver.driverID);
  vkbench_add_property(to, "min_subgroup_size",
                       has_range ? asked.control.minSubgroupSize : asked.subgroups.subgroupSize);
  vkbench_add_property(to, "max_subgroup_size",
                       has_range ? asked.control.maxSubgroupSize : asked.subgroups.subgroupSize);
  vkbench_add_property(to, "max_subgroups", has_range ? asked.control.maxComputeWorkgroupSubgroups : UINT32_MAX);
  vkbench_add_property(to, "subgroup_size_control",
                       (enabled & 1) && (asked.control.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT));
  vkbench_add_matrices(
      to, enabled & 2 ? get_function(instance, "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR") : NULL, physical);
}

/* NOLINTEND(modernize-use-using, modernize-use-nullptr, modernize-loop-convert) */
#endif
