#pragma once

#include <array>
#include <cstring>
#include <span>
#include <tuple>
#include <vector>

#include "layer/commands.h"
#include "vkbench/launch.h"

namespace vkb::layer {

// clang-format off
// Each may leave a recorded command buffer invalid, or let a handle come to mean another object.
#define VKBENCH_INVALIDATING_FUNCTIONS(X) \
  X(vkDestroyBuffer) X(vkFreeMemory) X(vkDestroyPipeline) X(vkDestroyPipelineLayout) X(vkDestroyDescriptorPool) \
  X(vkResetDescriptorPool) X(vkFreeDescriptorSets) X(vkDestroyImageView) X(vkDestroyBufferView) X(vkDestroySampler)
#define VKBENCH_DRIVER_FUNCTIONS(X) \
  VKBENCH_COMMANDS(X) VKBENCH_INVALIDATING_FUNCTIONS(X) X(vkUpdateDescriptorSets) X(vkUpdateDescriptorSetWithTemplate) \
  X(vkUpdateDescriptorSetWithTemplateKHR) X(vkCreateCommandPool) X(vkDestroyCommandPool) X(vkAllocateCommandBuffers) \
  X(vkBeginCommandBuffer) X(vkEndCommandBuffer)
// clang-format on

struct Driver {
  VKBENCH_DRIVER_FUNCTIONS(VKBENCH_DECLARE)
};

// Commands that the driver has not been given yet. Equal commands give equal words.
class Tape {
 public:
  using Words = std::span<const uint32_t>;

  Tape() { sets_.reserve(kMostSets); }

  // `command` takes a Driver, a command buffer and the arguments, which are Words or have no padding. False if the
  // tape is full. It never allocates, so no command can be lost.
  template <auto command, class... Arguments>
  bool add(const Arguments&... arguments) {
    const Player player = play_one<command, Arguments...>;
    if (size_ + (length_of(player) + ... + length_of(arguments)) > words_.size() || sets_.size() == kMostSets)
      return false;
    put(player);
    (put(arguments), ...);
    return true;
  }
  // After the command that binds it.
  void note_set(VkDescriptorSet set) { sets_.push_back(set); }
  void clear() {
    size_ = 0;
    sets_.clear();
  }

  void play(const Driver& driver, VkCommandBuffer commands) const {
    for (Words rest = words(); !rest.empty();) take<Player>(rest)(rest, driver, commands);
  }

  Words words() const { return {words_.data(), size_}; }
  const std::vector<VkDescriptorSet>& sets() const { return sets_; }

 private:
  using Player = void (*)(Words&, const Driver&, VkCommandBuffer);
  static constexpr size_t kMostSets = 512;

  template <class T>
  static size_t length_of(const T& /*value*/) {
    static_assert(std::has_unique_object_representations_v<T>);
    return sizeof(std::array<T, 1>) / sizeof(uint32_t);
  }
  static size_t length_of(Words words) { return 1 + words.size(); }

  template <class T>
  void put(const T& value) {
    std::memcpy(&words_[size_], static_cast<const void*>(&value), length_of(value) * sizeof(uint32_t));
    size_ += length_of(value);
  }
  void put(Words words) {
    put(static_cast<uint32_t>(words.size()));
    if (!words.empty()) std::memcpy(&words_[size_], words.data(), words.size_bytes());
    size_ += words.size();
  }

  template <class T>
  static T take(Words& rest) {
    T value{};
    if constexpr (std::is_same_v<T, Words>) {
      value = rest.subspan(1, rest[0]);
    } else {
      std::memcpy(static_cast<void*>(&value), rest.data(), length_of(value) * sizeof(uint32_t));
    }
    rest = rest.subspan(length_of(value));
    return value;
  }

  template <auto command, class... Arguments>
  static void play_one(Words& rest, const Driver& driver, VkCommandBuffer commands) {
    // Braces keep the order.
    std::apply(command,
               std::tuple<const Driver&, VkCommandBuffer, Arguments...>{driver, commands, take<Arguments>(rest)...});
  }

  std::array<uint32_t, 32 << 10> words_{};
  size_t size_ = 0;
  std::vector<VkDescriptorSet> sets_;
};

}  // namespace vkb::layer
