/* Records a plan into an engine's command buffer. It is compiled into the engine, and calls Vulkan through the engine's
 * own vkGetInstanceProcAddr. Calls on one launcher must not overlap, but any threads may record. */
#ifndef VKBENCH_LAUNCH_H
#define VKBENCH_LAUNCH_H

/* NOLINTBEGIN(modernize-use-using, modernize-use-nullptr, modernize-use-auto): this is C. */
#include <stdlib.h>

#include "launch_steps.h"

typedef struct vkbench_kept_pipeline {
  uint64_t key;
  vkbench_pipeline pipeline;
  struct vkbench_kept_pipeline* next;
} vkbench_kept_pipeline;

/* It points into itself, so do not copy it. */
typedef struct vkbench_launcher {
  vkbench_vulkan_device described; /* vkbench_open takes its `device`. */
  VkPipelineCache cache;           /* None, unless the engine sets one. */
  const void* pipeline_chain;      /* The pNext of the pipelines that it makes, likewise. */
  const char* error;               /* Why vkbench_bind last gave VK_ERROR_INITIALIZATION_FAILED. */
  vkbench_vulkan vk;
  VkPhysicalDeviceMemoryProperties memory;
  vkbench_kept_pipeline* pipelines;
} vkbench_launcher;

/* A plan with its pipelines, descriptors and scratch. Runs of one must not overlap. */
typedef struct vkbench_bound {
  vkbench_plan plan;
  int cleared; /* While 0, a recording first clears the scratch that is `zeroed`. Reset it if that one is not run. */
  const vkbench_vulkan* vk;
  VkDescriptorPool pool;
  const vkbench_pipeline* pipelines[VKBENCH_MAX_PASSES];
  VkDescriptorSet sets[VKBENCH_MAX_PASSES];
  VkBuffer scratch[VKBENCH_MAX_SCRATCH];
  VkDeviceMemory memory[VKBENCH_MAX_SCRATCH];
} vkbench_bound;

/* `created` is what the engine gave to vkCreateDevice. */
static inline void vkbench_start_launcher(PFN_vkGetInstanceProcAddr get_function, VkInstance instance,
                                          VkPhysicalDevice physical, VkDevice device, const VkDeviceCreateInfo* created,
                                          vkbench_launcher* launcher) {
  memset(launcher, 0, sizeof *launcher);
  vkbench_describe_vulkan(get_function, instance, physical, created, &launcher->described);
  vkbench_load_vulkan(get_function, instance, device, created, &launcher->described.device, &launcher->vk);
  ((PFN_vkGetPhysicalDeviceMemoryProperties)get_function(instance, "vkGetPhysicalDeviceMemoryProperties"))(
      physical, &launcher->memory);
}

/* After every vkbench_unbind, and before vkDestroyDevice. */
static inline void vkbench_stop_launcher(vkbench_launcher* launcher) {
  while (launcher->pipelines) {
    vkbench_kept_pipeline* kept = launcher->pipelines;
    launcher->pipelines = kept->next;
    vkbench_destroy_pipeline(&launcher->vk, &kept->pipeline);
    free(kept);
  }
}

static inline VkResult vkbench_find_pipeline(vkbench_launcher* launcher, const vkbench_pass* pass,
                                             const vkbench_pipeline** found) {
  vkbench_kept_pipeline* kept = launcher->pipelines;
  while (kept && kept->key != pass->pipeline_key) kept = kept->next;
  if (!kept) {
    const vkbench_program program = {pass->spirv,          pass->spirv_bytes,   pass->entry,
                                     pass->subgroup_size,  pass->binding_count, pass->push_bytes,
                                     pass->constant_count, pass->constant_ids,  pass->constant_values};
    kept = (vkbench_kept_pipeline*)malloc(sizeof *kept);
    if (!kept) return VK_ERROR_OUT_OF_HOST_MEMORY;
    const VkResult result =
        vkbench_create_pipeline(&launcher->vk, &program, launcher->cache, 0, launcher->pipeline_chain, &kept->pipeline);
    if (result != VK_SUCCESS) {
      free(kept);
      return result;
    }
    kept->key = pass->pipeline_key;
    kept->next = launcher->pipelines;
    launcher->pipelines = kept;
  }
  *found = &kept->pipeline;
  return VK_SUCCESS;
}

/* VK_ERROR_FEATURE_NOT_PRESENT if no memory has all the `properties`. The caller frees both, after a failure too. */
static inline VkResult vkbench_create_buffer(const vkbench_launcher* launcher, uint64_t bytes,
                                             VkMemoryPropertyFlags properties, VkBuffer* buffer,
                                             VkDeviceMemory* memory) {
  const vkbench_vulkan* vk = &launcher->vk;
  const VkBufferUsageFlags usage =
      VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT;
  const VkBufferCreateInfo create = {
      VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, NULL, 0, bytes > 4 ? bytes : 4, usage, VK_SHARING_MODE_EXCLUSIVE, 0, NULL};
  VkResult result = vk->vkCreateBuffer(vk->device, &create, NULL, buffer);
  if (result != VK_SUCCESS) return result;
  VkMemoryRequirements needs;
  vk->vkGetBufferMemoryRequirements(vk->device, *buffer, &needs);
  uint32_t type = 0;
  while (!(needs.memoryTypeBits >> type & 1) ||
         (launcher->memory.memoryTypes[type].propertyFlags & properties) != properties) {
    if (++type == launcher->memory.memoryTypeCount) return VK_ERROR_FEATURE_NOT_PRESENT;
  }
  const VkMemoryAllocateInfo allocation = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, NULL, needs.size, type};
  result = vk->vkAllocateMemory(vk->device, &allocation, NULL, memory);
  return result != VK_SUCCESS ? result : vk->vkBindBufferMemory(vk->device, *buffer, *memory, 0);
}

/* Once the device has finished with it. */
static inline void vkbench_unbind(vkbench_bound* bound) {
  const vkbench_vulkan* vk = bound->vk;
  if (!vk) return;
  vk->vkDestroyDescriptorPool(vk->device, bound->pool, NULL);
  for (uint32_t i = 0; i < bound->plan.scratch_count; ++i) {
    vk->vkDestroyBuffer(vk->device, bound->scratch[i], NULL);
    vk->vkFreeMemory(vk->device, bound->memory[i], NULL);
  }
  bound->vk = NULL;
}

/* NULL if the buffers are as the plan needs them. */
static inline const char* vkbench_misfit(const vkbench_plan* plan, const VkDescriptorBufferInfo* sources, size_t count,
                                         const VkDescriptorBufferInfo* result) {
  for (size_t i = 0; i <= count; ++i) {
    const VkDescriptorBufferInfo* buffer = i < count ? &sources[i] : result;
    if (buffer->buffer && buffer->range == VK_WHOLE_SIZE) return "give each buffer's size, and not VK_WHOLE_SIZE";
  }
  if (result->range < plan->result_bytes) return "the result's buffer is too small for this case";
  for (size_t i = 0; i < VKBENCH_MAX_SOURCES; ++i) {
    if (plan->source_bytes[i] > (i < count && sources[i].buffer ? sources[i].range : 0))
      return "a source's buffer is missing, or too small for this case";
  }
  if (plan->in_place >= 0 && ((size_t)plan->in_place >= count || sources[plan->in_place].buffer != result->buffer ||
                              sources[plan->in_place].offset != result->offset)) {
    return "this plan works in place, so its source and the result must be one buffer";
  }
  return NULL;
}

static inline VkResult vkbench_bind_pass(vkbench_launcher* launcher, const VkDescriptorBufferInfo* sources,
                                         size_t source_count, const VkDescriptorBufferInfo* result, uint32_t index,
                                         vkbench_bound* bound) {
  const vkbench_pass* pass = &bound->plan.passes[index];
  VkDescriptorBufferInfo buffers[VKBENCH_MAX_BINDINGS];
  for (uint32_t i = 0; i < pass->binding_count && i < VKBENCH_MAX_BINDINGS; ++i) {
    const vkbench_binding binding = pass->bindings[i];
    /* The result stands in for a source that the case does not have, such as a mask. */
    const int is_given =
        binding.kind == VKBENCH_SOURCE && binding.index < source_count && sources[binding.index].buffer;
    buffers[i] = is_given ? sources[binding.index] : *result;
    if (binding.kind != VKBENCH_SCRATCH) continue;
    buffers[i].buffer = bound->scratch[binding.index];
    buffers[i].offset = 0;
    buffers[i].range = VK_WHOLE_SIZE;
  }
  const VkResult found = vkbench_find_pipeline(launcher, pass, &bound->pipelines[index]);
  if (found != VK_SUCCESS) return found;
  return vkbench_create_set(bound->vk, bound->pool, bound->pipelines[index], buffers, &bound->sets[index]);
}

/* Makes what the plan needs to run on these buffers; a pipeline is compiled at its first use. A failure leaves nothing
 * to unbind. */
static inline VkResult vkbench_bind(vkbench_launcher* launcher, const vkbench_plan* plan,
                                    const VkDescriptorBufferInfo* sources, size_t source_count,
                                    VkDescriptorBufferInfo result, vkbench_bound* bound) {
  memset(bound, 0, sizeof *bound);
  launcher->error = vkbench_misfit(plan, sources, source_count, &result);
  if (launcher->error) return VK_ERROR_INITIALIZATION_FAILED;
  bound->plan = *plan;
  bound->vk = &launcher->vk;
  const VkDescriptorPoolSize size = {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, plan->pass_count * VKBENCH_MAX_BINDINGS};
  const VkDescriptorPoolCreateInfo pool = {
      VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, NULL, 0, plan->pass_count, 1, &size};
  VkResult status = launcher->vk.vkCreateDescriptorPool(launcher->vk.device, &pool, NULL, &bound->pool);
  for (uint32_t i = 0; i < plan->scratch_count && status == VK_SUCCESS; ++i)
    status = vkbench_create_buffer(launcher, plan->scratch[i].bytes, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT,
                                   &bound->scratch[i], &bound->memory[i]);
  for (uint32_t i = 0; i < plan->pass_count && status == VK_SUCCESS; ++i)
    status = vkbench_bind_pass(launcher, sources, source_count, &result, i, bound);
  if (status != VK_SUCCESS) vkbench_unbind(bound);
  return status;
}

/* Every pass, each followed by a barrier between compute shaders. The sources must be ready for them to read. It
 * replaces the bound compute pipeline, descriptor set 0 and the push constants. */
static inline void vkbench_record(vkbench_bound* bound, VkCommandBuffer commands) {
  for (uint32_t i = 0; i < bound->plan.scratch_count && !bound->cleared; ++i) {
    if (!bound->plan.scratch[i].zeroed) continue;
    const VkPipelineStageFlags stages = VK_PIPELINE_STAGE_TRANSFER_BIT | VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT;
    const VkAccessFlags writes = VK_ACCESS_TRANSFER_WRITE_BIT | VK_ACCESS_SHADER_WRITE_BIT;
    vkbench_barrier(bound->vk, commands, stages, writes, 0);
    bound->vk->vkCmdFillBuffer(commands, bound->scratch[i], 0, VK_WHOLE_SIZE, 0);
    vkbench_barrier(bound->vk, commands, stages, writes, VK_ACCESS_SHADER_READ_BIT);
  }
  bound->cleared = 1;
  for (uint32_t i = 0; i < bound->plan.pass_count; ++i) {
    const vkbench_pass* pass = &bound->plan.passes[i];
    vkbench_dispatch(bound->vk, commands, bound->pipelines[i], bound->sets[i], pass->push, pass->groups);
    vkbench_compute_barrier(bound->vk, commands);
  }
}

/* NOLINTEND(modernize-use-using, modernize-use-nullptr, modernize-use-auto) */
#endif
