#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "layer/tape.h"

namespace vkb::layer {

// An engine records the same commands anew for every token, and the driver can take longer over that than the GPU takes
// to run them. So they go to a tape, and a tape that repeats gets a command buffer of the layer's, which is submitted
// in place of the engine's empty one. Any thread may call this.
class Replicas {
 public:
  // While it is held, no other recording gets it.
  using Replica = std::shared_ptr<VkCommandBuffer>;

  Replicas(VkDevice device, const Driver& functions) : driver(functions), device_(device) {}

  // For a primary command buffer that has just begun and will run once. Nothing happens while another is being taped.
  void open(VkCommandBuffer commands, uint32_t family);
  // Null unless it is being taped.
  Tape* tape_of(VkCommandBuffer commands) { return taped_ == commands ? &tape_ : nullptr; }
  // Gives the driver what was taped, and tapes no more of this recording.
  void spill(VkCommandBuffer commands);
  void abandon(VkCommandBuffer commands);
  // Before it ends. Null if it has been given its commands.
  Replica close(VkCommandBuffer commands) noexcept;

  void note_change(VkDescriptorSet set) noexcept;
  void forget_all() noexcept;
  // A command could reach the driver without a spill, so nothing more is taped.
  void switch_off() { is_off_ = true; }
  // Before the device is destroyed.
  void release();

  // Recordings that the driver was spared.
  uint64_t reuses() const { return reuses_; }

  const Driver driver;

 private:
  struct Known {
    size_t hash = 0;
    uint32_t family = 0;
    uint64_t seen_at = 0;
    bool is_recorded = false;
    std::vector<uint32_t> words;
    Replica replica;  // It may hold an earlier tape.

    bool is_free() const { return replica.use_count() <= 1; }
  };

  Replica replica_of_tape();
  bool has_changed_since(uint64_t time) const;
  void remember(size_t hash);
  bool record(Known& known);

  VkDevice device_;
  std::atomic<bool> is_off_ = false;
  std::atomic<uint64_t> reuses_ = 0;
  std::atomic<VkCommandBuffer> taped_ = VK_NULL_HANDLE;
  uint32_t family_ = 0;  // This and the tape belong to the thread that records `taped_`.
  Tape tape_;

  std::mutex mutex_;
  uint64_t clock_ = 0;
  uint64_t any_changed_at_ = 0;
  uint64_t all_changed_at_ = 0;
  std::unordered_map<VkDescriptorSet, uint64_t> changed_at_;
  std::vector<Known> known_;
  std::map<uint32_t, VkCommandPool> pools_;
};

}  // namespace vkb::layer
