// The engine's calls on a device. Each tells the Device, and is passed on unless it is replaced, waits or changes
// nothing.
#include "layer/intercepts.h"

#include <algorithm>
#include <cstring>

namespace vkb::layer {
namespace {

// NOLINTBEGIN(readability-identifier-naming): Vulkan's names.

template <class Action>
VkResult once_done(VkResult result, Device& device, const Action& action) {
  if (result == VK_SUCCESS) device.guarded(action);
  return result;
}

template <class Action>
void in_recording(Device& device, VkCommandBuffer commands, const Action& action) {
  device.guarded([&] {
    if (Recording* recording = device.recording_of(commands)) action(*recording);
  });
}

VkResult CreateShaderModule(VkDevice handle, const VkShaderModuleCreateInfo* info,
                            const VkAllocationCallbacks* allocator, VkShaderModule* made) {
  Device& device = device_of(handle);
  return once_done(device.gpu.vkCreateShaderModule(handle, info, allocator, made), device,
                   [&] { device.objects.add_module(*made, *info); });
}

VkResult CreatePipelineLayout(VkDevice handle, const VkPipelineLayoutCreateInfo* info,
                              const VkAllocationCallbacks* allocator, VkPipelineLayout* made) {
  Device& device = device_of(handle);
  return once_done(device.gpu.vkCreatePipelineLayout(handle, info, allocator, made), device,
                   [&] { device.objects.add_layout(*made, *info); });
}

VkResult CreateComputePipelines(VkDevice handle, VkPipelineCache cache, uint32_t count,
                                const VkComputePipelineCreateInfo* infos, const VkAllocationCallbacks* allocator,
                                VkPipeline* made) {
  Device& device = device_of(handle);
  const VkResult result = device.gpu.vkCreateComputePipelines(handle, cache, count, infos, allocator, made);
  device.guarded([&] {
    for (uint32_t i = 0; i < count && result >= 0; ++i) {
      if (made[i]) device.objects.add_pipeline(made[i], infos[i]);
    }
  });
  return result;
}

VkResult CreateBuffer(VkDevice handle, const VkBufferCreateInfo* info, const VkAllocationCallbacks* allocator,
                      VkBuffer* made) {
  Device& device = device_of(handle);
  VkBufferCreateInfo create = *info;
  if (device.captures()) create.usage |= VK_BUFFER_USAGE_TRANSFER_SRC_BIT;
  return once_done(device.gpu.vkCreateBuffer(handle, &create, allocator, made), device,
                   [&] { device.objects.buffers[*made] = {create.size, create.usage}; });
}

// Forgotten first, since another thread may be given the same handle at once.
template <auto known, auto next, class Handle>
void Destroy(VkDevice handle, Handle object, const VkAllocationCallbacks* allocator) {
  Device& device = device_of(handle);
  device.guarded([&] { (device.objects.*known).erase(object); });
  (device.gpu.*next)(handle, object, allocator);
}

void DestroyBuffer(VkDevice handle, VkBuffer buffer, const VkAllocationCallbacks* allocator) {
  Device& device = device_of(handle);
  device.guarded([&] { ++device.gpu.destroyed_buffers; });
  Destroy<&Objects::buffers, &Gpu::vkDestroyBuffer>(handle, buffer, allocator);
}

VkResult SetDebugUtilsObjectNameEXT(VkDevice handle, const VkDebugUtilsObjectNameInfoEXT* info) {
  Device& device = device_of(handle);
  device.guarded([&] {
    if (info->objectType != VK_OBJECT_TYPE_PIPELINE || !info->pObjectName) return;
    const auto found = device.objects.shaders.find(
        reinterpret_cast<VkPipeline>(info->objectHandle));  // NOLINT(performance-no-int-to-ptr)
    if (found != device.objects.shaders.end() && !found->second->recognition) found->second->name = info->pObjectName;
  });
  return device.gpu.vkSetDebugUtilsObjectNameEXT ? device.gpu.vkSetDebugUtilsObjectNameEXT(handle, info) : VK_SUCCESS;
}

void QueueBeginDebugUtilsLabelEXT(VkQueue queue, const VkDebugUtilsLabelEXT* label) {
  Device& device = device_of(queue);
  if (device.gpu.vkQueueBeginDebugUtilsLabelEXT && !device.ignores_label(label->pLabelName))
    device.gpu.vkQueueBeginDebugUtilsLabelEXT(queue, label);
}

VkResult AllocateDescriptorSets(VkDevice handle, const VkDescriptorSetAllocateInfo* info, VkDescriptorSet* made) {
  Device& device = device_of(handle);
  return once_done(device.gpu.vkAllocateDescriptorSets(handle, info, made), device, [&] {
    for (VkDescriptorSet set : std::span(made, info->descriptorSetCount))
      device.objects.add_set(info->descriptorPool, set);
  });
}

VkResult FreeDescriptorSets(VkDevice handle, VkDescriptorPool pool, uint32_t count, const VkDescriptorSet* sets) {
  Device& device = device_of(handle);
  device.guarded([&] {
    for (VkDescriptorSet set : std::span(sets, count)) device.objects.free_set(pool, set);
  });
  return device.gpu.vkFreeDescriptorSets(handle, pool, count, sets);
}

template <auto next, class Last>
auto EmptyDescriptorPool(VkDevice handle, VkDescriptorPool pool, Last last) {
  Device& device = device_of(handle);
  device.guarded([&] { device.objects.empty_pool(pool); });
  return (device.gpu.*next)(handle, pool, last);
}

void UpdateDescriptorSets(VkDevice handle, uint32_t write_count, const VkWriteDescriptorSet* writes,
                          uint32_t copy_count, const VkCopyDescriptorSet* copies) {
  Device& device = device_of(handle);
  // An engine writes the same for every token. Sparing the driver that offsets the layer's own time on the host.
  bool changes = true;
  device.guarded([&] {
    bool any = copy_count > 0;
    for (const VkWriteDescriptorSet& write : std::span(writes, write_count))
      any = device.objects.update(write, device.gpu.destroyed_buffers) || any;
    for (const VkCopyDescriptorSet& copy : std::span(copies, copy_count)) device.objects.copy(copy);
    changes = any;
  });
  if (changes) device.gpu.vkUpdateDescriptorSets(handle, write_count, writes, copy_count, copies);
}

template <auto next>
VkResult CreateDescriptorUpdateTemplate(VkDevice handle, const VkDescriptorUpdateTemplateCreateInfo* info,
                                        const VkAllocationCallbacks* allocator, VkDescriptorUpdateTemplate* made) {
  Device& device = device_of(handle);
  return once_done((device.gpu.*next)(handle, info, allocator, made), device,
                   [&] { device.objects.add_template(*made, *info); });
}

template <auto next>
void UpdateDescriptorSetWithTemplate(VkDevice handle, VkDescriptorSet set, VkDescriptorUpdateTemplate layout,
                                     const void* data) {
  Device& device = device_of(handle);
  device.guarded([&] { device.objects.write(device.objects.to_change(set), layout, data); });
  (device.gpu.*next)(handle, set, layout, data);
}

Descriptors& pushed_descriptors(Recording& recording) {
  recording.bound.set = VK_NULL_HANDLE;
  recording.bound.has_fresh_set = false;
  return recording.bound.pushed;
}

void CmdPushDescriptorSetKHR(VkCommandBuffer commands, VkPipelineBindPoint point, VkPipelineLayout layout, uint32_t set,
                             uint32_t count, const VkWriteDescriptorSet* writes) {
  Device& device = device_of(commands);
  in_recording(device, commands, [&](Recording& recording) {
    recording.restore();
    if (point != VK_PIPELINE_BIND_POINT_COMPUTE || set != 0) return;
    for (const VkWriteDescriptorSet& write : std::span(writes, count))
      Objects::write(pushed_descriptors(recording), write);
  });
  device.gpu.vkCmdPushDescriptorSetKHR(commands, point, layout, set, count, writes);
}

void CmdPushDescriptorSetWithTemplateKHR(VkCommandBuffer commands, VkDescriptorUpdateTemplate entries,
                                         VkPipelineLayout layout, uint32_t set, const void* data) {
  Device& device = device_of(commands);
  in_recording(device, commands, [&](Recording& recording) {
    recording.restore();
    if (set == 0) device.objects.write(pushed_descriptors(recording), entries, data);
  });
  device.gpu.vkCmdPushDescriptorSetWithTemplateKHR(commands, entries, layout, set, data);
}

VkResult CreateCommandPool(VkDevice handle, const VkCommandPoolCreateInfo* info, const VkAllocationCallbacks* allocator,
                           VkCommandPool* made) {
  Device& device = device_of(handle);
  return once_done(device.gpu.vkCreateCommandPool(handle, info, allocator, made), device,
                   [&] { device.add_pool(*made, info->queueFamilyIndex); });
}

VkResult ResetCommandPool(VkDevice handle, VkCommandPool pool, VkCommandPoolResetFlags flags) {
  Device& device = device_of(handle);
  return once_done(device.gpu.vkResetCommandPool(handle, pool, flags), device, [&] { device.reset_pool(pool, false); });
}

void DestroyCommandPool(VkDevice handle, VkCommandPool pool, const VkAllocationCallbacks* allocator) {
  Device& device = device_of(handle);
  device.guarded([&] { device.reset_pool(pool, true); });
  device.gpu.vkDestroyCommandPool(handle, pool, allocator);
}

VkResult AllocateCommandBuffers(VkDevice handle, const VkCommandBufferAllocateInfo* info, VkCommandBuffer* made) {
  Device& device = device_of(handle);
  return once_done(device.gpu.vkAllocateCommandBuffers(handle, info, made), device, [&] {
    for (VkCommandBuffer commands : std::span(made, info->commandBufferCount))
      device.add_commands(commands, info->commandPool, info->level == VK_COMMAND_BUFFER_LEVEL_SECONDARY);
  });
}

void FreeCommandBuffers(VkDevice handle, VkCommandPool pool, uint32_t count, const VkCommandBuffer* buffers) {
  Device& device = device_of(handle);
  device.guarded([&] {
    for (VkCommandBuffer commands : std::span(buffers, count)) device.free_commands(commands);
  });
  device.gpu.vkFreeCommandBuffers(handle, pool, count, buffers);
}

VkResult BeginCommandBuffer(VkCommandBuffer commands, const VkCommandBufferBeginInfo* info) {
  Device& device = device_of(commands);
  return once_done(device.gpu.vkBeginCommandBuffer(commands, info), device, [&] { device.begin(commands, *info); });
}

VkResult EndCommandBuffer(VkCommandBuffer commands) {
  Device& device = device_of(commands);
  device.guarded([&] { device.end(commands); });
  // Even if that has failed.
  in_recording(device, commands,
               [&](Recording& recording) { recording.replica = device.gpu.replicas.close(commands); });
  return device.gpu.vkEndCommandBuffer(commands);
}

void CmdExecuteCommands(VkCommandBuffer commands, uint32_t count, const VkCommandBuffer* secondaries) {
  Device& device = device_of(commands);
  device.guarded([&] {
    for (VkCommandBuffer secondary : std::span(secondaries, count)) device.execute(commands, secondary);
  });
  device.gpu.vkCmdExecuteCommands(commands, count, secondaries);
}

// True if the call waits for a dispatch that needs it. Only a plain one can, which replaces all of its part.
bool defer(Recording& recording, bool Dispatch::Parts::* part, bool is_plain) {
  if (!is_plain) recording.restore();
  return recording.owed.*part = is_plain && recording.pool->defers_binding;
}

void CmdBindPipeline(VkCommandBuffer commands, VkPipelineBindPoint point, VkPipeline pipeline) {
  Device& device = device_of(commands);
  bool waits = false;
  in_recording(device, commands, [&](Recording& recording) {
    if (point != VK_PIPELINE_BIND_POINT_COMPUTE) return;
    waits = defer(recording, &Dispatch::Parts::pipeline, true);
    const auto found = device.objects.shaders.find(pipeline);
    recording.bound.pipeline = pipeline;
    recording.bound.shader = found == device.objects.shaders.end() ? nullptr : found->second;
  });
  if (!waits) device.gpu.vkCmdBindPipeline(commands, point, pipeline);
}

void CmdBindDescriptorSets(VkCommandBuffer commands, VkPipelineBindPoint point, VkPipelineLayout layout, uint32_t first,
                           uint32_t count, const VkDescriptorSet* sets, uint32_t offset_count,
                           const uint32_t* offsets) {
  Device& device = device_of(commands);
  bool waits = false;
  in_recording(device, commands, [&](Recording& recording) {
    if (point != VK_PIPELINE_BIND_POINT_COMPUTE) return;
    Dispatch& bound = recording.bound;
    bound.has_fresh_set = first == 0 && count == 1 && offset_count == 0;
    waits = defer(recording, &Dispatch::Parts::set, bound.has_fresh_set && sets[0]);
    if (first != 0) return;
    bound.set_layout = layout;
    bound.set = sets[0];
    bound.dynamic_offsets.assign(offsets, offsets + offset_count);
  });
  if (!waits) device.gpu.vkCmdBindDescriptorSets(commands, point, layout, first, count, sets, offset_count, offsets);
}

void CmdPushConstants(VkCommandBuffer commands, VkPipelineLayout layout, VkShaderStageFlags stages, uint32_t offset,
                      uint32_t size, const void* values) {
  Device& device = device_of(commands);
  bool waits = false;
  in_recording(device, commands, [&](Recording& recording) {
    Dispatch& bound = recording.bound;
    const bool fits = (stages & VK_SHADER_STAGE_COMPUTE_BIT) != 0 && uint64_t{offset} + size <= sizeof bound.push;
    const bool is_whole = fits && offset == 0 && size == device.objects.push_bytes[layout];
    bound.has_fresh_push = is_whole && stages == VK_SHADER_STAGE_COMPUTE_BIT;
    waits = defer(recording, &Dispatch::Parts::push, bound.has_fresh_push);
    if (fits) std::memcpy(reinterpret_cast<char*>(bound.push.data()) + offset, values, size);
    bound.pushed_bytes = fits && offset == 0 ? size : 0;
    bound.push_layout = layout;
    bound.push_stages = stages;
  });
  if (!waits) device.gpu.vkCmdPushConstants(commands, layout, stages, offset, size, values);
}

template <size_t size>
struct FunctionName {
  constexpr FunctionName(const char (&name)[size]) { std::ranges::copy(name, text.begin()); }  // NOLINT
  std::array<char, size> text{};
};

template <FunctionName name, class... Rest>
auto next_function(Device& device, VkCommandBuffer commands) {
  device.gpu.replicas.spill(commands);
  return reinterpret_cast<void (*)(VkCommandBuffer, Rest...)>(
      device.gpu.vkGetDeviceProcAddr(device.gpu.handle, name.text.data()));
}

// A way to bind that the layer does not follow, and that older headers lack. Nothing owed may later overwrite it.
template <FunctionName name, Dispatch::Parts parts, class... Rest>
void CmdBindOtherwise(VkCommandBuffer commands, Rest... rest) {
  Device& device = device_of(commands);
  in_recording(device, commands, [](Recording& recording) {
    recording.restore();
    recording.bound.forget(parts);
  });
  next_function<name, Rest...>(device, commands)(commands, rest...);
}

void CmdPipelineBarrier(VkCommandBuffer commands, VkPipelineStageFlags before, VkPipelineStageFlags after,
                        VkDependencyFlags flags, uint32_t count, const VkMemoryBarrier* barriers, uint32_t buffer_count,
                        const VkBufferMemoryBarrier* buffers, uint32_t image_count,
                        const VkImageMemoryBarrier* images) {
  Device& device = device_of(commands);
  constexpr VkAccessFlags both = VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT;
  const bool orders_all = (before & after & VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT) != 0 && count > 0 &&
                          (barriers->srcAccessMask & VK_ACCESS_SHADER_WRITE_BIT) != 0 &&
                          (barriers->dstAccessMask & both) == both;
  // The layer's own, which takes the place of one that was withheld, is like this.
  constexpr VkPipelineStageFlags stages = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
  constexpr VkAccessFlags accesses = both | VK_ACCESS_TRANSFER_READ_BIT | VK_ACCESS_TRANSFER_WRITE_BIT;
  const bool is_plain = count == 1 && buffer_count + image_count == 0 && before == stages && after == stages &&
                        barriers->srcAccessMask == accesses && barriers->dstAccessMask == accesses;
  bool is_withheld = false;
  in_recording(device, commands, [&](Recording& recording) {
    if (!is_plain) recording.leave_lead();
    is_withheld = recording.meet_barrier(device.fuses());
    if (!is_withheld && orders_all) recording.note_barrier();
    // It may have left transfers for the next one to order.
    if (!is_plain) recording.has_work = true;
  });
  if (is_withheld) return;
  device.gpu.vkCmdPipelineBarrier(commands, before, after, flags, count, barriers, buffer_count, buffers, image_count,
                                  images);
}

void CmdCopyBuffer(VkCommandBuffer commands, VkBuffer from, VkBuffer to, uint32_t count, const VkBufferCopy* regions) {
  Device& device = device_of(commands);
  device.guarded([&] { device.before_transfer(commands, to); });
  device.gpu.vkCmdCopyBuffer(commands, from, to, count, regions);
}

void CmdFillBuffer(VkCommandBuffer commands, VkBuffer buffer, VkDeviceSize offset, VkDeviceSize size, uint32_t word) {
  Device& device = device_of(commands);
  device.guarded([&] { device.before_transfer(commands, buffer); });
  device.gpu.vkCmdFillBuffer(commands, buffer, offset, size, word);
}

// Work whose buffers the layer does not look at.
template <FunctionName name, class... Rest>
void CmdOtherWork(VkCommandBuffer commands, Rest... rest) {
  Device& device = device_of(commands);
  device.guarded([&] { device.before_transfer(commands, VK_NULL_HANDLE); });
  next_function<name, Rest...>(device, commands)(commands, rest...);
}

template <class Engine>
void dispatch(Device& device, VkCommandBuffer commands, const std::array<uint32_t, 3>& groups, const Engine& engine) {
  // By reference, so that no std::function allocates.
  device.guarded([&] { device.dispatch(commands, groups, std::cref(engine)); });
}

void CmdDispatch(VkCommandBuffer commands, uint32_t x, uint32_t y, uint32_t z) {
  Device& device = device_of(commands);
  dispatch(device, commands, {x, y, z}, [&] { device.gpu.vkCmdDispatch(commands, x, y, z); });
}

template <auto next>
void CmdDispatchBase(VkCommandBuffer commands, uint32_t first_x, uint32_t first_y, uint32_t first_z, uint32_t x,
                     uint32_t y, uint32_t z) {
  Device& device = device_of(commands);
  dispatch(device, commands, (first_x | first_y | first_z) == 0 ? std::array{x, y, z} : std::array<uint32_t, 3>{},
           [&] { (device.gpu.*next)(commands, first_x, first_y, first_z, x, y, z); });
}

void CmdDispatchIndirect(VkCommandBuffer commands, VkBuffer buffer, VkDeviceSize offset) {
  Device& device = device_of(commands);
  dispatch(device, commands, {}, [&] { device.gpu.vkCmdDispatchIndirect(commands, buffer, offset); });
}

VkCommandBuffer& handle_in(VkCommandBuffer& listed) { return listed; }
VkCommandBuffer& handle_in(VkCommandBufferSubmitInfo& listed) { return listed.commandBuffer; }
uint32_t waits_in(const VkSubmitInfo& batch) { return batch.waitSemaphoreCount; }
uint32_t waits_in(const VkSubmitInfo2& batch) { return batch.waitSemaphoreInfoCount; }

template <auto next, auto list, auto length, class Batch>
VkResult QueueSubmit(VkQueue queue, uint32_t count, const Batch* given, VkFence fence) try {
  Device& device = device_of(queue);
  using Listed = std::remove_cvref_t<decltype(*(given->*list))>;
  std::vector<Batch> batches(given, given + count);
  std::vector<std::vector<Listed>> lists;
  lists.reserve(count);
  for (Batch& batch : batches) batch.*list = lists.emplace_back(batch.*list, batch.*list + batch.*length).data();
  for (std::vector<Listed>& buffers : lists) {
    for (Listed& listed : buffers) device.guarded([&] { handle_in(listed) = device.submit(handle_in(listed)); });
  }
  device.guarded([&] { device.poll(); });
  const VkResult result = (device.gpu.*next)(queue, count, batches.data(), fence);
  // Work behind a semaphore may need this very thread to go on.
  const bool waits = std::ranges::any_of(batches, [](const Batch& batch) { return waits_in(batch) > 0; });
  device.await_trials(result != VK_SUCCESS || waits);
  return result;
} catch (const std::bad_alloc&) {
  return VK_ERROR_OUT_OF_HOST_MEMORY;
}

// So that nothing is left to ask of Vulkan when the process exits.
template <auto next, class Handle, class... Rest>
VkResult Wait(Handle handle, Rest... rest) {
  Device& device = device_of(handle);
  return once_done((device.gpu.*next)(handle, rest...), device, [&] { device.poll(); });
}

// NOLINTEND(readability-identifier-naming)

}  // namespace

PFN_vkVoidFunction find_intercept(std::string_view name) {
#define AS(function, ...) \
  if (name == #function) return reinterpret_cast<PFN_vkVoidFunction>(static_cast<PFN_##function>(__VA_ARGS__))
#define OWN(function) AS(vk##function, function)
#define THROUGH(function, generic) AS(function, generic<&Gpu::function>)  // NOLINT(bugprone-macro-parentheses)
  OWN(CreateShaderModule);
  OWN(CreatePipelineLayout);
  OWN(CreateComputePipelines);
  OWN(CreateBuffer);
  AS(vkDestroyShaderModule, Destroy<&Objects::modules, &Gpu::vkDestroyShaderModule>);
  AS(vkDestroyPipelineLayout, Destroy<&Objects::push_bytes, &Gpu::vkDestroyPipelineLayout>);
  AS(vkDestroyPipeline, Destroy<&Objects::shaders, &Gpu::vkDestroyPipeline>);
  OWN(DestroyBuffer);
  OWN(SetDebugUtilsObjectNameEXT);
  OWN(QueueBeginDebugUtilsLabelEXT);
  OWN(AllocateDescriptorSets);
  OWN(FreeDescriptorSets);
  AS(vkResetDescriptorPool, EmptyDescriptorPool<&Gpu::vkResetDescriptorPool, VkDescriptorPoolResetFlags>);
  AS(vkDestroyDescriptorPool, EmptyDescriptorPool<&Gpu::vkDestroyDescriptorPool, const VkAllocationCallbacks*>);
  OWN(UpdateDescriptorSets);
  THROUGH(vkCreateDescriptorUpdateTemplate, CreateDescriptorUpdateTemplate);
  THROUGH(vkCreateDescriptorUpdateTemplateKHR, CreateDescriptorUpdateTemplate);
  THROUGH(vkUpdateDescriptorSetWithTemplate, UpdateDescriptorSetWithTemplate);
  THROUGH(vkUpdateDescriptorSetWithTemplateKHR, UpdateDescriptorSetWithTemplate);
  OWN(CmdPushDescriptorSetKHR);
  OWN(CmdPushDescriptorSetWithTemplateKHR);
  OWN(CreateCommandPool);
  OWN(ResetCommandPool);
  OWN(DestroyCommandPool);
  OWN(AllocateCommandBuffers);
  OWN(FreeCommandBuffers);
  OWN(BeginCommandBuffer);
  OWN(EndCommandBuffer);
  OWN(CmdExecuteCommands);
  OWN(CmdBindPipeline);
  OWN(CmdBindDescriptorSets);
  OWN(CmdPushConstants);
  OWN(CmdPipelineBarrier);
  OWN(CmdCopyBuffer);
  OWN(CmdFillBuffer);
  OWN(CmdDispatch);
  THROUGH(vkCmdDispatchBase, CmdDispatchBase);
  THROUGH(vkCmdDispatchBaseKHR, CmdDispatchBase);
  OWN(CmdDispatchIndirect);
  AS(vkQueueSubmit,
     QueueSubmit<&Gpu::vkQueueSubmit, &VkSubmitInfo::pCommandBuffers, &VkSubmitInfo::commandBufferCount>);
  constexpr auto infos = &VkSubmitInfo2::pCommandBufferInfos;
  AS(vkQueueSubmit2, QueueSubmit<&Gpu::vkQueueSubmit2, infos, &VkSubmitInfo2::commandBufferInfoCount>);
  AS(vkQueueSubmit2KHR, QueueSubmit<&Gpu::vkQueueSubmit2KHR, infos, &VkSubmitInfo2::commandBufferInfoCount>);
  THROUGH(vkWaitForFences, Wait);
  THROUGH(vkGetFenceStatus, Wait);
  THROUGH(vkWaitSemaphores, Wait);
  THROUGH(vkQueueWaitIdle, Wait);
  THROUGH(vkDeviceWaitIdle, Wait);
#define OTHERWISE(function, part, ...) \
  if (name == #function)               \
  return reinterpret_cast<PFN_vkVoidFunction>(CmdBindOtherwise<#function, Dispatch::Parts{.part = true}, __VA_ARGS__>)
  using Pointer = const void*;
  using Point = VkPipelineBindPoint;
  OTHERWISE(vkCmdBindShadersEXT, pipeline, uint32_t, Pointer, Pointer);
  OTHERWISE(vkCmdBindDescriptorSets2, set, Pointer);
  OTHERWISE(vkCmdBindDescriptorSets2KHR, set, Pointer);
  OTHERWISE(vkCmdPushDescriptorSet, set, Point, VkPipelineLayout, uint32_t, uint32_t, Pointer);
  OTHERWISE(vkCmdPushDescriptorSet2, set, Pointer);
  OTHERWISE(vkCmdPushDescriptorSet2KHR, set, Pointer);
  OTHERWISE(vkCmdPushDescriptorSetWithTemplate, set, VkDescriptorUpdateTemplate, VkPipelineLayout, uint32_t, Pointer);
  OTHERWISE(vkCmdPushDescriptorSetWithTemplate2, set, Pointer);
  OTHERWISE(vkCmdPushDescriptorSetWithTemplate2KHR, set, Pointer);
  OTHERWISE(vkCmdSetDescriptorBufferOffsetsEXT, set, Point, VkPipelineLayout, uint32_t, uint32_t, Pointer, Pointer);
  OTHERWISE(vkCmdSetDescriptorBufferOffsets2EXT, set, Pointer);
  OTHERWISE(vkCmdPushConstants2, push, Pointer);
  OTHERWISE(vkCmdPushConstants2KHR, push, Pointer);
#define WORK(function, ...) \
  if (name == #function) return reinterpret_cast<PFN_vkVoidFunction>(CmdOtherWork<#function, __VA_ARGS__>)
  WORK(vkCmdUpdateBuffer, VkBuffer, VkDeviceSize, VkDeviceSize, Pointer);
  WORK(vkCmdCopyBuffer2, Pointer);
  WORK(vkCmdCopyBuffer2KHR, Pointer);
  WORK(vkCmdCopyBufferToImage, VkBuffer, VkImage, VkImageLayout, uint32_t, Pointer);
  WORK(vkCmdCopyImageToBuffer, VkImage, VkImageLayout, VkBuffer, uint32_t, Pointer);
  WORK(vkCmdCopyImageToBuffer2, Pointer);
  WORK(vkCmdCopyImageToBuffer2KHR, Pointer);
  // These may order writes that the layer has not seen.
  WORK(vkCmdPipelineBarrier2, Pointer);
  WORK(vkCmdPipelineBarrier2KHR, Pointer);
  WORK(vkCmdWaitEvents, uint32_t, Pointer, VkFlags, VkFlags, uint32_t, Pointer, uint32_t, Pointer, uint32_t, Pointer);
  WORK(vkCmdWaitEvents2, uint32_t, Pointer, Pointer);
  WORK(vkCmdWaitEvents2KHR, uint32_t, Pointer, Pointer);
#undef WORK
#undef OTHERWISE
#undef THROUGH
#undef OWN
#undef AS
  return nullptr;
}

}  // namespace vkb::layer
