/* The Vulkan calls behind launch.h. vkbench times plans through these very functions; an engine that keeps its own
 * descriptors and scratch can use them too. */
#ifndef VKBENCH_LAUNCH_STEPS_H
#define VKBENCH_LAUNCH_STEPS_H

/* NOLINTBEGIN(modernize-use-using, modernize-use-nullptr, modernize-use-auto, modernize-loop-convert): this is C. */
#include <stdlib.h>

#include "lookup_vulkan.h"

/* A manifest's 32, and one for the memory checks. */
enum { VKBENCH_MAX_BINDINGS = 33 };

/* clang-format off */
#define VKBENCH_FUNCTIONS(X) \
  X(vkCreateDescriptorSetLayout) X(vkDestroyDescriptorSetLayout) X(vkCreatePipelineLayout) X(vkDestroyPipelineLayout) \
  X(vkCreateShaderModule) X(vkDestroyShaderModule) X(vkCreateComputePipelines) X(vkDestroyPipeline) \
  X(vkCreateDescriptorPool) X(vkDestroyDescriptorPool) X(vkAllocateDescriptorSets) X(vkUpdateDescriptorSets) \
  X(vkCreateBuffer) X(vkDestroyBuffer) X(vkGetBufferMemoryRequirements) X(vkAllocateMemory) X(vkFreeMemory) \
  X(vkBindBufferMemory) X(vkCmdBindPipeline) X(vkCmdBindDescriptorSets) X(vkCmdPushConstants) X(vkCmdDispatch) \
  X(vkCmdPipelineBarrier) X(vkCmdFillBuffer) X(vkCmdUpdateBuffer) X(vkGetBufferDeviceAddress) X(vkCreateSampler) \
  X(vkDestroySampler) X(vkCreateImage) X(vkDestroyImage) X(vkGetImageMemoryRequirements) X(vkBindImageMemory) \
  X(vkCreateImageView) X(vkDestroyImageView) X(vkCmdClearColorImage)
/* clang-format on */
#define VKBENCH_DECLARE(name) PFN_##name name;
#define VKBENCH_LOAD(name) vk->name = (PFN_##name)of_device(device, #name);

typedef struct vkbench_vulkan {
  VkDevice device;
  int requires_subgroup_sizes;
  int requires_full_subgroups;
  int has_addresses;
  VKBENCH_FUNCTIONS(VKBENCH_DECLARE)
} vkbench_vulkan;

/* All that a compute pipeline is made from. */
typedef struct vkbench_program {
  const uint32_t* spirv;
  size_t spirv_bytes;
  const char* entry;
  uint32_t subgroup_size;
  uint32_t binding_count;
  uint32_t push_bytes;
  uint32_t constant_count;
  const uint32_t* constant_ids;
  const uint32_t* constant_values;
  const vkbench_form* forms;
} vkbench_program;

typedef struct vkbench_pipeline {
  VkDescriptorSetLayout set_layout;
  VkPipelineLayout layout;
  VkPipeline handle;
  uint32_t binding_count;
  uint32_t push_bytes;
  VkDescriptorType types[VKBENCH_MAX_BINDINGS];
  VkSampler samplers[VKBENCH_MAX_BINDINGS];
} vkbench_pipeline;

static inline void vkbench_load_vulkan(PFN_vkGetInstanceProcAddr get_function, VkInstance instance, VkDevice device,
                                       const VkDeviceCreateInfo* created, const vkbench_device* described,
                                       vkbench_vulkan* vk) {
  const PFN_vkGetDeviceProcAddr of_device = (PFN_vkGetDeviceProcAddr)get_function(instance, "vkGetDeviceProcAddr");
  memset(vk, 0, sizeof *vk);
  vk->device = device;
  VKBENCH_FUNCTIONS(VKBENCH_LOAD)
  for (size_t i = 0; i < described->property_count; ++i) {
    if (strcmp(described->properties[i].name, "subgroup_size_control") == 0)
      vk->requires_subgroup_sizes = described->properties[i].value != 0;
    if (strcmp(described->properties[i].name, "buffer_address") == 0)
      vk->has_addresses = described->properties[i].value != 0;
  }
  for (const VkBaseInStructure* link = (const VkBaseInStructure*)created->pNext; link; link = link->pNext) {
    if (link->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES)
      vk->requires_full_subgroups = ((const VkPhysicalDeviceVulkan13Features*)link)->computeFullSubgroups != 0;
    if (link->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES)
      vk->requires_full_subgroups =
          ((const VkPhysicalDeviceSubgroupSizeControlFeatures*)link)->computeFullSubgroups != 0;
  }
}

static inline void vkbench_destroy_pipeline(const vkbench_vulkan* vk, vkbench_pipeline* pipeline) {
  vk->vkDestroyPipeline(vk->device, pipeline->handle, NULL);
  vk->vkDestroyPipelineLayout(vk->device, pipeline->layout, NULL);
  vk->vkDestroyDescriptorSetLayout(vk->device, pipeline->set_layout, NULL);
  for (uint32_t i = 0; i < VKBENCH_MAX_BINDINGS; ++i) {
    if (pipeline->samplers[i]) vk->vkDestroySampler(vk->device, pipeline->samplers[i], NULL);
  }
  memset(pipeline, 0, sizeof *pipeline);
}

static inline VkResult vkbench_create_sampler(const vkbench_vulkan* vk, const vkbench_form* form, VkSampler* sampler) {
  const VkFilter filter = (VkFilter)form->filter;
  const VkSamplerAddressMode edge = (VkSamplerAddressMode)form->edge;
  /* clang-format off */
  const VkSamplerCreateInfo create = {
      VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO, NULL, 0, filter, filter, VK_SAMPLER_MIPMAP_MODE_NEAREST, edge, edge, edge,
      0, VK_FALSE, 1, VK_FALSE, VK_COMPARE_OP_NEVER, 0, 0, VK_BORDER_COLOR_FLOAT_TRANSPARENT_BLACK, VK_FALSE};
  /* clang-format on */
  return vk->vkCreateSampler(vk->device, &create, NULL, sampler);
}

static inline VkResult vkbench_create_layouts(const vkbench_vulkan* vk, const vkbench_form* forms,
                                              vkbench_pipeline* pipeline) {
  VkDescriptorSetLayoutBinding bindings[VKBENCH_MAX_BINDINGS];
  if (pipeline->binding_count > VKBENCH_MAX_BINDINGS) return VK_ERROR_TOO_MANY_OBJECTS;
  for (uint32_t i = 0; i < pipeline->binding_count; ++i) {
    const VkDescriptorType type = forms ? (VkDescriptorType)forms[i].descriptor : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    const int samples =
        forms && (type == VK_DESCRIPTOR_TYPE_SAMPLER || type == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER);
    const VkResult made = samples ? vkbench_create_sampler(vk, &forms[i], &pipeline->samplers[i]) : VK_SUCCESS;
    if (made != VK_SUCCESS) return made;
    const VkDescriptorSetLayoutBinding binding = {i, type, 1, VK_SHADER_STAGE_COMPUTE_BIT,
                                                  samples ? &pipeline->samplers[i] : NULL};
    bindings[i] = binding;
    pipeline->types[i] = type;
  }
  const VkDescriptorSetLayoutCreateInfo set = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, NULL, 0,
                                               pipeline->binding_count, bindings};
  const VkPushConstantRange push = {VK_SHADER_STAGE_COMPUTE_BIT, 0, pipeline->push_bytes};
  const VkPipelineLayoutCreateInfo layout = {
      VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, NULL, 0, 1, &pipeline->set_layout, push.size > 0 ? 1U : 0U, &push};
  const VkResult result = vk->vkCreateDescriptorSetLayout(vk->device, &set, NULL, &pipeline->set_layout);
  return result != VK_SUCCESS ? result : vk->vkCreatePipelineLayout(vk->device, &layout, NULL, &pipeline->layout);
}

/* `flags` and `next` go into its VkComputePipelineCreateInfo. A failure leaves nothing to destroy. */
static inline VkResult vkbench_create_pipeline(const vkbench_vulkan* vk, const vkbench_program* program,
                                               VkPipelineCache cache, VkPipelineCreateFlags flags, const void* next,
                                               vkbench_pipeline* pipeline) {
  memset(pipeline, 0, sizeof *pipeline);
  pipeline->binding_count = program->binding_count;
  pipeline->push_bytes = program->push_bytes;
  VkSpecializationMapEntry* entries = (VkSpecializationMapEntry*)calloc(program->constant_count + 1, sizeof *entries);
  if (!entries) return VK_ERROR_OUT_OF_HOST_MEMORY;
  for (uint32_t i = 0; i < program->constant_count; ++i) {
    const VkSpecializationMapEntry entry = {program->constant_ids[i], 4 * i, 4};
    entries[i] = entry;
  }
  const VkSpecializationInfo constants = {program->constant_count, entries, sizeof(uint32_t) * program->constant_count,
                                          program->constant_values};
  const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo subgroup = {
      VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO, NULL, program->subgroup_size};
  const VkShaderModuleCreateInfo code = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, NULL, 0, program->spirv_bytes,
                                         program->spirv};
  VkShaderModule shader = VK_NULL_HANDLE;
  VkResult result = vkbench_create_layouts(vk, program->forms, pipeline);
  if (result == VK_SUCCESS) result = vk->vkCreateShaderModule(vk->device, &code, NULL, &shader);
  if (result == VK_SUCCESS) {
    const int full = program->subgroup_size != 0 && vk->requires_full_subgroups;
    const VkPipelineShaderStageCreateInfo stage = {
        VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
        program->subgroup_size != 0 && vk->requires_subgroup_sizes ? &subgroup : NULL,
        full ? (VkFlags)VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT : 0,
        VK_SHADER_STAGE_COMPUTE_BIT,
        shader,
        program->entry,
        &constants};
    const VkComputePipelineCreateInfo create = {
        VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, next, flags, stage, pipeline->layout, VK_NULL_HANDLE, 0};
    result = vk->vkCreateComputePipelines(vk->device, cache, 1, &create, NULL, &pipeline->handle);
    vk->vkDestroyShaderModule(vk->device, shader, NULL);
  }
  free(entries);
  if (result != VK_SUCCESS) vkbench_destroy_pipeline(vk, pipeline);
  return result;
}

/* Takes an entry of each array for each of the pipeline's bindings. `views` may be NULL if it has no image. */
static inline VkResult vkbench_create_set(const vkbench_vulkan* vk, VkDescriptorPool pool,
                                          const vkbench_pipeline* pipeline, const VkDescriptorBufferInfo* buffers,
                                          const VkImageView* views, VkDescriptorSet* set) {
  const VkDescriptorSetAllocateInfo allocation = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, NULL, pool, 1,
                                                  &pipeline->set_layout};
  const VkResult result = vk->vkAllocateDescriptorSets(vk->device, &allocation, set);
  for (uint32_t i = 0; i < pipeline->binding_count && result == VK_SUCCESS; ++i) {
    if (pipeline->types[i] == VK_DESCRIPTOR_TYPE_SAMPLER) continue;
    const VkDescriptorImageInfo image = {VK_NULL_HANDLE, views ? views[i] : VK_NULL_HANDLE, VK_IMAGE_LAYOUT_GENERAL};
    const VkWriteDescriptorSet write = {
        VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, NULL, *set, i, 0, 1, pipeline->types[i], &image, &buffers[i], NULL};
    vk->vkUpdateDescriptorSets(vk->device, 1, &write, 0, NULL);
  }
  return result;
}

/* Room for so many sets, with up to `others` descriptors of each type but storage buffers. */
static inline VkResult vkbench_create_pool(const vkbench_vulkan* vk, uint32_t sets, uint32_t others,
                                           VkDescriptorPool* pool) {
  const VkDescriptorPoolSize sizes[] = {{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, sets * VKBENCH_MAX_BINDINGS},
                                        {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, others},
                                        {VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, others},
                                        {VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, others},
                                        {VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, others},
                                        {VK_DESCRIPTOR_TYPE_SAMPLER, others}};
  const uint32_t count = others > 0 ? sizeof sizes / sizeof *sizes : 1;
  const VkDescriptorPoolCreateInfo create = {
      VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, NULL, 0, sets, count, sizes};
  return vk->vkCreateDescriptorPool(vk->device, &create, NULL, pool);
}

/* VK_ERROR_FEATURE_NOT_PRESENT if no memory has all the `properties`. */
static inline VkResult vkbench_allocate(const vkbench_vulkan* vk, const VkPhysicalDeviceMemoryProperties* offered,
                                        const VkMemoryRequirements* needs, VkMemoryPropertyFlags properties,
                                        VkDeviceMemory* memory) {
  uint32_t type = 0;
  while (!(needs->memoryTypeBits >> type & 1) ||
         (offered->memoryTypes[type].propertyFlags & properties) != properties) {
    if (++type == offered->memoryTypeCount) return VK_ERROR_FEATURE_NOT_PRESENT;
  }
  const VkMemoryAllocateFlagsInfo addressed = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO, NULL,
                                               VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT, 0};
  const VkMemoryAllocateInfo allocation = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                           vk->has_addresses ? &addressed : NULL, needs->size, type};
  return vk->vkAllocateMemory(vk->device, &allocation, NULL, memory);
}

/* For every way that a plan may bind a buffer. */
static inline VkBufferUsageFlags vkbench_buffer_usage(const vkbench_vulkan* vk) {
  return VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
         VK_BUFFER_USAGE_TRANSFER_DST_BIT | (vk->has_addresses ? VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT : 0);
}

static inline void vkbench_dispatch(const vkbench_vulkan* vk, VkCommandBuffer commands,
                                    const vkbench_pipeline* pipeline, VkDescriptorSet set, const uint32_t* push,
                                    const uint32_t groups[3]) {
  vk->vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline->handle);
  vk->vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline->layout, 0, 1, &set, 0, NULL);
  if (pipeline->push_bytes > 0)
    vk->vkCmdPushConstants(commands, pipeline->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, pipeline->push_bytes, push);
  vk->vkCmdDispatch(commands, groups[0], groups[1], groups[2]);
}

static inline void vkbench_barrier(const vkbench_vulkan* vk, VkCommandBuffer commands, VkPipelineStageFlags stages,
                                   VkAccessFlags writes, VkAccessFlags reads) {
  const VkMemoryBarrier memory = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, writes, writes | reads};
  vk->vkCmdPipelineBarrier(commands, stages, stages, 0, 1, &memory, 0, NULL, 0, NULL);
}

/* Between shaders and transfers, either way. */
static inline void vkbench_full_barrier(const vkbench_vulkan* vk, VkCommandBuffer commands) {
  vkbench_barrier(vk, commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT,
                  VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT,
                  VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_UNIFORM_READ_BIT | VK_ACCESS_TRANSFER_READ_BIT);
}

static inline void vkbench_compute_barrier(const vkbench_vulkan* vk, VkCommandBuffer commands) {
  vkbench_barrier(vk, commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_ACCESS_SHADER_WRITE_BIT,
                  VK_ACCESS_SHADER_READ_BIT);
}

/* NOLINTEND(modernize-use-using, modernize-use-nullptr, modernize-use-auto, modernize-loop-convert) */
#endif
