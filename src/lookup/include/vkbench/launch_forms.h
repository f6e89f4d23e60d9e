/* The steps for a pass that has `forms`: images, uniform values, addresses and clearing. vkbench times through these
 * too. */
#ifndef VKBENCH_LAUNCH_FORMS_H
#define VKBENCH_LAUNCH_FORMS_H

/* NOLINTBEGIN(modernize-use-using, modernize-use-nullptr, modernize-use-auto): this is C. */
#include "launch_steps.h"

/* A buffer, or an image in VK_IMAGE_LAYOUT_GENERAL with a view of all of it. */
typedef struct vkbench_operand {
  VkDescriptorBufferInfo buffer;
  VkImage image;
  VkImageView view;
} vkbench_operand;

static inline VkImageUsageFlags vkbench_image_usage(const vkbench_form* form) {
  return VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT |
         (form->descriptor == VK_DESCRIPTOR_TYPE_STORAGE_IMAGE ? VK_IMAGE_USAGE_STORAGE_BIT
                                                               : VK_IMAGE_USAGE_SAMPLED_BIT);
}

/* The image that a binding needs. `words` is its pass's `push`. */
static inline VkImageCreateInfo vkbench_describe_image(const vkbench_form* form, const uint32_t* words,
                                                       VkImageUsageFlags usage) {
  const uint32_t* size = words + form->first_word;
  const int has_layers = form->view_type == VK_IMAGE_VIEW_TYPE_2D_ARRAY;
  /* The other view types have the numbers of their image types. */
  const VkImageType type = has_layers ? VK_IMAGE_TYPE_2D : (VkImageType)form->view_type;
  /* clang-format off */
  const VkImageCreateInfo create = {
      VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO, NULL, 0, type, (VkFormat)form->format,
      {size[0], size[1], has_layers ? 1 : size[2]}, 1, has_layers ? size[2] : 1, VK_SAMPLE_COUNT_1_BIT,
      VK_IMAGE_TILING_OPTIMAL, usage, VK_SHARING_MODE_EXCLUSIVE, 0, NULL, VK_IMAGE_LAYOUT_UNDEFINED};
  /* clang-format on */
  return create;
}

static inline VkImageSubresourceRange vkbench_whole_image(void) { /* NOLINT(modernize-redundant-void-arg) */
  const VkImageSubresourceRange range = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, VK_REMAINING_ARRAY_LAYERS};
  return range;
}

/* The caller frees the image, its view and the memory, after a failure too. */
static inline VkResult vkbench_create_image(const vkbench_vulkan* vk, const VkPhysicalDeviceMemoryProperties* offered,
                                            const VkImageCreateInfo* create, VkImageViewType view_type,
                                            vkbench_operand* made, VkDeviceMemory* memory) {
  VkResult result = vk->vkCreateImage(vk->device, create, NULL, &made->image);
  if (result != VK_SUCCESS) return result;
  VkMemoryRequirements needs;
  vk->vkGetImageMemoryRequirements(vk->device, made->image, &needs);
  result = vkbench_allocate(vk, offered, &needs, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, memory);
  if (result == VK_SUCCESS) result = vk->vkBindImageMemory(vk->device, made->image, *memory, 0);
  const VkComponentSwizzle same = VK_COMPONENT_SWIZZLE_IDENTITY;
  /* clang-format off */
  const VkImageViewCreateInfo view = {VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO, NULL, 0, made->image, view_type,
                                      create->format, {same, same, same, same}, vkbench_whole_image()};
  /* clang-format on */
  return result != VK_SUCCESS ? result : vk->vkCreateImageView(vk->device, &view, NULL, &made->view);
}

/* Puts it in the general layout, and loses what it held. */
static inline void vkbench_start_image(const vkbench_vulkan* vk, VkCommandBuffer commands, VkImage image) {
  const VkPipelineStageFlags stages = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
  const VkAccessFlags writes = VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT;
  /* clang-format off */
  const VkImageMemoryBarrier barrier = {
      VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER, NULL, writes, writes | VK_ACCESS_SHADER_READ_BIT, VK_IMAGE_LAYOUT_UNDEFINED,
      VK_IMAGE_LAYOUT_GENERAL, VK_QUEUE_FAMILY_IGNORED, VK_QUEUE_FAMILY_IGNORED, image, vkbench_whole_image()};
  /* clang-format on */
  vk->vkCmdPipelineBarrier(commands, stages, stages, 0, 0, NULL, 0, NULL, 1, &barrier);
}

/* Makes the set from an operand for each binding, and writes addresses into `words`. `forms` may be NULL. */
static inline VkResult vkbench_connect(const vkbench_vulkan* vk, VkDescriptorPool pool,
                                       const vkbench_pipeline* pipeline, const vkbench_form* forms,
                                       const vkbench_operand* operands, uint32_t* words, VkDescriptorSet* set) {
  VkDescriptorBufferInfo buffers[VKBENCH_MAX_BINDINGS];
  VkImageView views[VKBENCH_MAX_BINDINGS];
  for (uint32_t i = 0; i < pipeline->binding_count; ++i) {
    buffers[i] = operands[i].buffer;
    views[i] = operands[i].view;
    if (forms && forms[i].descriptor == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER && buffers[i].range > forms[i].bytes)
      buffers[i].range = forms[i].bytes;
    if (!forms || forms[i].words != VKBENCH_ADDRESS) continue;
    const VkBufferDeviceAddressInfo asked = {VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, NULL, buffers[i].buffer};
    const uint64_t address = vk->vkGetBufferDeviceAddress(vk->device, &asked) + buffers[i].offset;
    memcpy(words + forms[i].first_word, &address, sizeof address);
  }
  return vkbench_create_set(vk, pool, pipeline, buffers, views, set);
}

/* For each binding once, after vkbench_connect and before the first run. */
static inline void vkbench_write_values(const vkbench_vulkan* vk, VkCommandBuffer commands, const vkbench_form* form,
                                        const vkbench_operand* operand, const uint32_t* words) {
  if (form->words != VKBENCH_VALUES) return;
  vkbench_full_barrier(vk, commands);
  vk->vkCmdUpdateBuffer(commands, operand->buffer.buffer, operand->buffer.offset, form->bytes,
                        words + form->first_word);
  vkbench_full_barrier(vk, commands);
}

static inline void vkbench_clear(const vkbench_vulkan* vk, VkCommandBuffer commands, const vkbench_operand* operand) {
  const VkClearColorValue zero = {{0, 0, 0, 0}};
  const VkImageSubresourceRange range = vkbench_whole_image();
  vkbench_full_barrier(vk, commands);
  if (operand->image) {
    vk->vkCmdClearColorImage(commands, operand->image, VK_IMAGE_LAYOUT_GENERAL, &zero, 1, &range);
  } else {
    vk->vkCmdFillBuffer(commands, operand->buffer.buffer, operand->buffer.offset, operand->buffer.range, 0);
  }
  vkbench_full_barrier(vk, commands);
}

/* NOLINTEND(modernize-use-using, modernize-use-nullptr, modernize-use-auto) */
#endif
