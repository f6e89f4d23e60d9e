// The engine's calls and the layer's own, on their way to the driver.
#include "layer/taping.h"

#include "layer/intercepts.h"

namespace vkb::layer {
namespace {

Replicas& replicas_of(const void* handle) { return device_of(handle).gpu.replicas; }

template <auto command, class Result, class... Rest>
Result untaped(VkCommandBuffer commands, Rest... rest) {
  Replicas& replicas = replicas_of(commands);
  replicas.spill(commands);
  // The loader may offer a debug label that the driver lacks.
  return replicas.driver.*command ? (replicas.driver.*command)(commands, rest...) : Result();
}

template <auto command, class... Arguments>
void taped(VkCommandBuffer commands, Arguments... arguments) {
  Replicas& replicas = replicas_of(commands);
  if (Tape* tape = replicas.tape_of(commands); tape && tape->add<command>(arguments...)) return;
  replicas.spill(commands);
  command(replicas.driver, commands, arguments...);
}

template <auto command, class... Arguments>
void play_plainly(const Driver& driver, VkCommandBuffer commands, Arguments... arguments) {
  (driver.*command)(commands, arguments...);
}

template <auto command, class... Arguments>
void taped_plainly(VkCommandBuffer commands, Arguments... arguments) {
  taped<play_plainly<command, Arguments...>>(commands, arguments...);
}

void play_set(const Driver& driver, VkCommandBuffer commands, VkPipelineBindPoint point, VkPipelineLayout layout,
              uint32_t first, VkDescriptorSet set) {
  driver.vkCmdBindDescriptorSets(commands, point, layout, first, 1, &set, 0, nullptr);
}

void tape_sets(VkCommandBuffer commands, VkPipelineBindPoint point, VkPipelineLayout layout, uint32_t first,
               uint32_t count, const VkDescriptorSet* sets, uint32_t offset_count, const uint32_t* offsets) {
  if (count != 1 || offset_count > 0)
    return untaped<&Driver::vkCmdBindDescriptorSets, void>(commands, point, layout, first, count, sets, offset_count,
                                                           offsets);
  taped<play_set>(commands, point, layout, first, sets[0]);
  if (Tape* tape = replicas_of(commands).tape_of(commands)) tape->note_set(sets[0]);
}

void play_push(const Driver& driver, VkCommandBuffer commands, VkPipelineLayout layout, VkShaderStageFlags stages,
               uint32_t offset, Tape::Words values) {
  driver.vkCmdPushConstants(commands, layout, stages, offset, static_cast<uint32_t>(values.size_bytes()),
                            values.data());
}

void tape_push(VkCommandBuffer commands, VkPipelineLayout layout, VkShaderStageFlags stages, uint32_t offset,
               uint32_t size, const void* values) {
  taped<play_push>(commands, layout, stages, offset,
                   Tape::Words(static_cast<const uint32_t*>(values), size / sizeof(uint32_t)));
}

void play_barrier(const Driver& driver, VkCommandBuffer commands, VkPipelineStageFlags before,
                  VkPipelineStageFlags after, VkDependencyFlags flags, VkAccessFlags from, VkAccessFlags to) {
  const VkMemoryBarrier barrier{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, from, to};
  driver.vkCmdPipelineBarrier(commands, before, after, flags, 1, &barrier, 0, nullptr, 0, nullptr);
}

void tape_barrier(VkCommandBuffer commands, VkPipelineStageFlags before, VkPipelineStageFlags after,
                  VkDependencyFlags flags, uint32_t count, const VkMemoryBarrier* barriers, uint32_t buffer_count,
                  const VkBufferMemoryBarrier* buffers, uint32_t image_count, const VkImageMemoryBarrier* images) {
  if (count != 1 || barriers->pNext || buffer_count > 0 || image_count > 0)
    return untaped<&Driver::vkCmdPipelineBarrier, void>(commands, before, after, flags, count, barriers, buffer_count,
                                                        buffers, image_count, images);
  taped<play_barrier>(commands, before, after, flags, barriers->srcAccessMask, barriers->dstAccessMask);
}

void play_copy(const Driver& driver, VkCommandBuffer commands, VkBuffer from, VkBuffer to, VkBufferCopy region) {
  driver.vkCmdCopyBuffer(commands, from, to, 1, &region);
}

void tape_copy(VkCommandBuffer commands, VkBuffer from, VkBuffer to, uint32_t count, const VkBufferCopy* regions) {
  if (count != 1) return untaped<&Driver::vkCmdCopyBuffer, void>(commands, from, to, count, regions);
  taped<play_copy>(commands, from, to, regions[0]);
}

template <auto function, class Result, class... Rest>
Result invalidating(VkDevice device, Rest... rest) {
  Replicas& replicas = replicas_of(device);
  replicas.forget_all();
  return (replicas.driver.*function)(device, rest...);
}

void update_sets(VkDevice device, uint32_t write_count, const VkWriteDescriptorSet* writes, uint32_t copy_count,
                 const VkCopyDescriptorSet* copies) {
  Replicas& replicas = replicas_of(device);
  for (const VkWriteDescriptorSet& write : std::span(writes, write_count)) replicas.note_change(write.dstSet);
  for (const VkCopyDescriptorSet& copy : std::span(copies, copy_count)) replicas.note_change(copy.dstSet);
  replicas.driver.vkUpdateDescriptorSets(device, write_count, writes, copy_count, copies);
}

template <auto function>
void update_by_template(VkDevice device, VkDescriptorSet set, VkDescriptorUpdateTemplate entries, const void* data) {
  Replicas& replicas = replicas_of(device);
  replicas.note_change(set);
  (replicas.driver.*function)(device, set, entries, data);
}

}  // namespace

PFN_vkVoidFunction find_taping(std::string_view name) {
#define AS(function, ...) {#function, reinterpret_cast<PFN_vkVoidFunction>(static_cast<PFN_##function>(__VA_ARGS__))},
#define THROUGH(function, generic) AS(function, generic<&Driver::function>)  // NOLINT(bugprone-macro-parentheses)
#define UNTAPED(function) THROUGH(function, untaped)
#define INVALIDATING(function) THROUGH(function, invalidating)
  // The first of a name counts.
  // clang-format off
  static const std::pair<std::string_view, PFN_vkVoidFunction> functions[] = {
      THROUGH(vkCmdBindPipeline, taped_plainly)
      THROUGH(vkCmdDispatch, taped_plainly)
      THROUGH(vkCmdFillBuffer, taped_plainly)
      AS(vkCmdBindDescriptorSets, tape_sets)
      AS(vkCmdPushConstants, tape_push)
      AS(vkCmdPipelineBarrier, tape_barrier)
      AS(vkCmdCopyBuffer, tape_copy)
      AS(vkUpdateDescriptorSets, update_sets)
      THROUGH(vkUpdateDescriptorSetWithTemplate, update_by_template)
      THROUGH(vkUpdateDescriptorSetWithTemplateKHR, update_by_template)
      VKBENCH_INVALIDATING_FUNCTIONS(INVALIDATING)
      VKBENCH_COMMANDS(UNTAPED)};
  // clang-format on
#undef INVALIDATING
#undef UNTAPED
#undef THROUGH
#undef AS
  for (const auto& [known, function] : functions) {
    if (known == name) return function;
  }
  return nullptr;
}

}  // namespace vkb::layer
