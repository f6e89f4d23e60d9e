/* Records a plan into an engine's command buffer. It is compiled into the engine, and calls Vulkan through the engine's
 * own vkGetInstanceProcAddr. Calls on one launcher must not overlap, but any threads may record. */
#ifndef VKBENCH_LAUNCH_H
#define VKBENCH_LAUNCH_H

/* NOLINTBEGIN(modernize-use-using, modernize-use-nullptr, modernize-use-auto): this is C. */
#include <stdlib.h>

#include "launch_forms.h"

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
  int cleared; /* While 0, a recording first readies scratch and uniform values. Reset it if that one is not run. */
  const vkbench_vulkan* vk;
  VkDescriptorPool pool;
  const vkbench_pipeline* pipelines[VKBENCH_MAX_PASSES];
  VkDescriptorSet sets[VKBENCH_MAX_PASSES];
  vkbench_operand sources[VKBENCH_MAX_BINDINGS];
  vkbench_operand result;
  vkbench_operand scratch[VKBENCH_MAX_SCRATCH + 1]; /* The last holds the uniform values. */
  VkDeviceMemory memory[VKBENCH_MAX_SCRATCH + 1];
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
    const vkbench_program program = {
        pass->spirv,      pass->spirv_bytes,    pass->entry,        pass->subgroup_size,   pass->binding_count,
        pass->push_bytes, pass->constant_count, pass->constant_ids, pass->constant_values, pass->forms};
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
  const VkBufferCreateInfo create = {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                     NULL,
                                     0,
                                     bytes > 4 ? bytes : 4,
                                     vkbench_buffer_usage(vk),
                                     VK_SHARING_MODE_EXCLUSIVE,
                                     0,
                                     NULL};
  VkResult result = vk->vkCreateBuffer(vk->device, &create, NULL, buffer);
  if (result != VK_SUCCESS) return result;
  VkMemoryRequirements needs;
  vk->vkGetBufferMemoryRequirements(vk->device, *buffer, &needs);
  result = vkbench_allocate(vk, &launcher->memory, &needs, properties, memory);
  return result != VK_SUCCESS ? result : vk->vkBindBufferMemory(vk->device, *buffer, *memory, 0);
}

/* Once the device has finished with it. */
static inline void vkbench_unbind(vkbench_bound* bound) {
  const vkbench_vulkan* vk = bound->vk;
  if (!vk) return;
  vk->vkDestroyDescriptorPool(vk->device, bound->pool, NULL);
  for (uint32_t i = 0; i <= VKBENCH_MAX_SCRATCH; ++i) {
    vk->vkDestroyImageView(vk->device, bound->scratch[i].view, NULL);
    vk->vkDestroyImage(vk->device, bound->scratch[i].image, NULL);
    vk->vkDestroyBuffer(vk->device, bound->scratch[i].buffer.buffer, NULL);
    vk->vkFreeMemory(vk->device, bound->memory[i], NULL);
  }
  bound->vk = NULL;
}

/* Each block of uniform values gets so many bytes, which any device takes as an alignment. */
enum { VKBENCH_VALUES_BYTES = 4 * VKBENCH_MAX_PUSH_WORDS };

/* The blocks of uniform values that come before this binding of this pass. */
static inline uint64_t vkbench_values_before(const vkbench_plan* plan, uint32_t pass, uint32_t binding) {
  uint64_t count = 0;
  for (uint32_t i = 0; i <= pass && i < plan->pass_count; ++i) {
    for (uint32_t j = 0; plan->passes[i].forms && j < (i < pass ? plan->passes[i].binding_count : binding); ++j)
      count += plan->passes[i].forms[j].words == VKBENCH_VALUES;
  }
  return count;
}

static inline vkbench_operand vkbench_operand_of(const vkbench_bound* bound, uint32_t pass, uint32_t index) {
  const vkbench_binding binding = bound->plan.passes[pass].bindings[index];
  if (binding.kind == VKBENCH_SCRATCH) return bound->scratch[binding.index];
  if (binding.kind == VKBENCH_NO_BUFFER) {
    vkbench_operand values = bound->scratch[VKBENCH_MAX_SCRATCH];
    values.buffer.offset = VKBENCH_VALUES_BYTES * vkbench_values_before(&bound->plan, pass, index);
    return values;
  }
  const int is_source = binding.kind == VKBENCH_SOURCE && binding.index < VKBENCH_MAX_BINDINGS;
  const vkbench_operand* source = is_source ? &bound->sources[binding.index] : NULL;
  /* The result stands in for a source that the case does not have, such as a mask. */
  return source && (source->buffer.buffer || source->view) ? *source : bound->result;
}

/* NULL if the operands are as the plan needs them. */
static inline const char* vkbench_misfit(const vkbench_bound* bound) {
  const vkbench_plan* plan = &bound->plan;
  const vkbench_operand* result = &bound->result;
  for (size_t i = 0; i <= VKBENCH_MAX_BINDINGS; ++i) {
    const VkDescriptorBufferInfo* buffer = i < VKBENCH_MAX_BINDINGS ? &bound->sources[i].buffer : &result->buffer;
    if (buffer->buffer && buffer->range == VK_WHOLE_SIZE) return "give each buffer's size, and not VK_WHOLE_SIZE";
  }
  if (!result->view && result->buffer.range < plan->result_bytes)
    return "the result's buffer is too small for this case";
  for (size_t i = 0; i < VKBENCH_MAX_SOURCES; ++i) {
    const vkbench_operand* source = &bound->sources[i];
    if (!source->view && plan->source_bytes[i] > (source->buffer.buffer ? source->buffer.range : 0))
      return "a source's buffer is missing, or too small for this case";
  }
  const vkbench_operand* shared = plan->in_place >= 0 ? &bound->sources[plan->in_place % VKBENCH_MAX_BINDINGS] : result;
  if (shared->buffer.buffer != result->buffer.buffer || shared->buffer.offset != result->buffer.offset ||
      shared->image != result->image) {
    return "this plan works in place, so its source and the result must be one buffer";
  }
  for (uint32_t pass = 0; pass < plan->pass_count; ++pass) {
    const vkbench_pass* given = &plan->passes[pass];
    if (given->binding_count > VKBENCH_MAX_BINDINGS) return "a pass has too many bindings";
    for (uint32_t i = 0; i < given->binding_count; ++i) {
      if (given->bindings[i].kind > VKBENCH_RESULT) continue;
      const vkbench_operand operand = vkbench_operand_of(bound, pass, i);
      const int wants_image = given->forms && given->forms[i].words == VKBENCH_EXTENT;
      if (wants_image && !(operand.image && operand.view)) return "this plan needs an image where a buffer is given";
      if (!wants_image && !operand.buffer.buffer) return "this plan needs a buffer where none is given";
    }
  }
  return NULL;
}

/* A buffer, or an image if the plan binds it as one. */
static inline VkResult vkbench_create_scratch(const vkbench_launcher* launcher, uint32_t index, uint64_t bytes,
                                              vkbench_bound* bound) {
  const vkbench_form* form = NULL;
  const uint32_t* words = NULL;
  VkImageUsageFlags usage = 0;
  for (const vkbench_pass* pass = bound->plan.passes; pass < bound->plan.passes + bound->plan.pass_count; ++pass) {
    for (uint32_t i = 0; pass->forms && i < pass->binding_count; ++i) {
      const int is_it = pass->bindings[i].kind == VKBENCH_SCRATCH && pass->bindings[i].index == index;
      if (!is_it || pass->forms[i].words != VKBENCH_EXTENT) continue;
      form = &pass->forms[i];
      words = pass->push;
      usage |= vkbench_image_usage(form);
    }
  }
  vkbench_operand* made = &bound->scratch[index];
  made->buffer.range = VK_WHOLE_SIZE;
  if (!form) {
    return vkbench_create_buffer(launcher, bytes, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, &made->buffer.buffer,
                                 &bound->memory[index]);
  }
  const VkImageCreateInfo create = vkbench_describe_image(form, words, usage);
  return vkbench_create_image(&launcher->vk, &launcher->memory, &create, (VkImageViewType)form->view_type, made,
                              &bound->memory[index]);
}

static inline VkResult vkbench_bind_pass(vkbench_launcher* launcher, uint32_t index, vkbench_bound* bound) {
  vkbench_pass* pass = &bound->plan.passes[index];
  vkbench_operand operands[VKBENCH_MAX_BINDINGS];
  memset(operands, 0, sizeof operands);
  for (uint32_t i = 0; i < pass->binding_count; ++i) operands[i] = vkbench_operand_of(bound, index, i);
  const VkResult found = vkbench_find_pipeline(launcher, pass, &bound->pipelines[index]);
  if (found != VK_SUCCESS) return found;
  return vkbench_connect(bound->vk, bound->pool, bound->pipelines[index], pass->forms, operands, pass->push,
                         &bound->sets[index]);
}

/* Makes what the plan needs to run on these operands; a pipeline is compiled at its first use. An op's further results
 * follow its sources. A failure leaves nothing to unbind. */
static inline VkResult vkbench_bind_operands(vkbench_launcher* launcher, const vkbench_plan* plan,
                                             const vkbench_operand* sources, size_t source_count,
                                             vkbench_operand result, vkbench_bound* bound) {
  memset(bound, 0, sizeof *bound);
  bound->plan = *plan;
  bound->result = result;
  for (size_t i = 0; i < source_count && i < VKBENCH_MAX_BINDINGS; ++i) bound->sources[i] = sources[i];
  launcher->error = vkbench_misfit(bound);
  if (launcher->error) return VK_ERROR_INITIALIZATION_FAILED;
  /* A buffer may be longer than its tensor, and a shader may ask for its length or clear it. */
  if (plan->result_bytes > 0) bound->result.buffer.range = plan->result_bytes;
  for (size_t i = 0; i < VKBENCH_MAX_SOURCES; ++i) {
    if (plan->source_bytes[i] > 0) bound->sources[i].buffer.range = plan->source_bytes[i];
  }
  bound->vk = &launcher->vk;
  uint32_t others = 0;
  for (uint32_t i = 0; i < plan->pass_count; ++i) others += plan->passes[i].forms ? plan->passes[i].binding_count : 0;
  VkResult status = vkbench_create_pool(bound->vk, plan->pass_count, others, &bound->pool);
  for (uint32_t i = 0; i < plan->scratch_count && status == VK_SUCCESS; ++i)
    status = vkbench_create_scratch(launcher, i, plan->scratch[i].bytes, bound);
  const uint64_t blocks = vkbench_values_before(plan, plan->pass_count, 0);
  if (blocks > 0 && status == VK_SUCCESS)
    status = vkbench_create_scratch(launcher, VKBENCH_MAX_SCRATCH, blocks * VKBENCH_VALUES_BYTES, bound);
  for (uint32_t i = 0; i < plan->pass_count && status == VK_SUCCESS; ++i)
    status = vkbench_bind_pass(launcher, i, bound);
  if (status != VK_SUCCESS) vkbench_unbind(bound);
  return status;
}

/* The same, where all are buffers. */
static inline VkResult vkbench_bind(vkbench_launcher* launcher, const vkbench_plan* plan,
                                    const VkDescriptorBufferInfo* sources, size_t source_count,
                                    VkDescriptorBufferInfo result, vkbench_bound* bound) {
  vkbench_operand operands[VKBENCH_MAX_BINDINGS];
  const vkbench_operand target = {result, VK_NULL_HANDLE, VK_NULL_HANDLE};
  memset(operands, 0, sizeof operands);
  for (size_t i = 0; i < source_count && i < VKBENCH_MAX_BINDINGS; ++i) operands[i].buffer = sources[i];
  return vkbench_bind_operands(launcher, plan, operands, VKBENCH_MAX_BINDINGS, target, bound);
}

/* Every pass, each followed by a barrier between compute shaders. The sources must be ready for them to read. It
 * replaces the bound compute pipeline, descriptor set 0 and the push constants. */
static inline void vkbench_record(vkbench_bound* bound, VkCommandBuffer commands) {
  const vkbench_plan* plan = &bound->plan;
  for (uint32_t i = 0; i < plan->scratch_count && !bound->cleared; ++i) {
    if (bound->scratch[i].image) vkbench_start_image(bound->vk, commands, bound->scratch[i].image);
    if (plan->scratch[i].zeroed) vkbench_clear(bound->vk, commands, &bound->scratch[i]);
  }
  for (uint32_t i = 0; i < plan->pass_count; ++i) {
    const vkbench_pass* pass = &plan->passes[i];
    for (uint32_t j = 0; pass->forms && j < pass->binding_count; ++j) {
      const vkbench_operand operand = vkbench_operand_of(bound, i, j);
      if (!bound->cleared) vkbench_write_values(bound->vk, commands, &pass->forms[j], &operand, pass->push);
      if (pass->forms[j].cleared) vkbench_clear(bound->vk, commands, &operand);
    }
    vkbench_dispatch(bound->vk, commands, bound->pipelines[i], bound->sets[i], pass->push, pass->groups);
    vkbench_compute_barrier(bound->vk, commands);
  }
  bound->cleared = 1;
}

/* NOLINTEND(modernize-use-using, modernize-use-nullptr, modernize-use-auto) */
#endif
