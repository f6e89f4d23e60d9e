#include "layer/replicas.h"

#include <algorithm>
#include <string_view>

namespace vkb::layer {
namespace {

// A token of llama.cpp takes a command buffer for every two layers or so.
constexpr size_t kMostTapes = 256;

}  // namespace

void Replicas::open(VkCommandBuffer commands, uint32_t family) {
  VkCommandBuffer none = VK_NULL_HANDLE;
  if (is_off_ || !taped_.compare_exchange_strong(none, commands)) return;
  family_ = family;
  tape_.clear();
}

void Replicas::spill(VkCommandBuffer commands) {
  if (const Tape* tape = tape_of(commands)) tape->play(driver, commands);
  abandon(commands);
}

void Replicas::abandon(VkCommandBuffer commands) {
  if (tape_of(commands)) taped_ = VK_NULL_HANDLE;
}

Replicas::Replica Replicas::close(VkCommandBuffer commands) noexcept {
  Replica replica;
  try {
    if (tape_of(commands) && !is_off_ && !tape_.sets().empty()) replica = replica_of_tape();
  } catch (const std::exception&) {
    switch_off();
  }
  if (replica) abandon(commands);
  spill(commands);
  return replica;
}

Replicas::Replica Replicas::replica_of_tape() {
  const Tape::Words words = tape_.words();
  const size_t hash = std::hash<std::string_view>()({reinterpret_cast<const char*>(words.data()), words.size_bytes()});
  const std::scoped_lock lock(mutex_);
  const auto known = std::ranges::find_if(known_, [&](const Known& other) {
    return other.hash == hash && other.family == family_ && other.is_free() && std::ranges::equal(other.words, words);
  });
  if (known == known_.end()) {
    remember(hash);
    return nullptr;
  }
  const bool repeats = !has_changed_since(known->seen_at);
  known->seen_at = ++clock_;
  if (repeats && known->is_recorded) ++reuses_;
  known->is_recorded = repeats && (known->is_recorded || record(*known));
  return known->is_recorded ? known->replica : nullptr;
}

bool Replicas::has_changed_since(uint64_t time) const {
  if (any_changed_at_ < time) return false;
  return all_changed_at_ > time || std::ranges::any_of(tape_.sets(), [&](VkDescriptorSet set) {
           const auto found = changed_at_.find(set);
           return found != changed_at_.end() && found->second > time;
         });
}

void Replicas::remember(size_t hash) {
  const auto age = [&](const Known& known) {
    return known.is_free() && (!known.replica || known.family == family_) ? known.seen_at : UINT64_MAX;
  };
  if (known_.size() < kMostTapes) known_.emplace_back();
  Known& oldest = *std::ranges::min_element(known_, {}, age);
  if (age(oldest) == UINT64_MAX) return;
  oldest = {hash, family_, ++clock_, false, {tape_.words().begin(), tape_.words().end()}, oldest.replica};
}

bool Replicas::record(Known& known) {
  if (!pools_.contains(family_)) {
    const VkCommandPoolCreateInfo create{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr,
                                         VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT, family_};
    VkCommandPool pool = VK_NULL_HANDLE;
    if (driver.vkCreateCommandPool(device_, &create, nullptr, &pool) != VK_SUCCESS) return false;
    pools_[family_] = pool;
  }
  if (!known.replica) {
    const VkCommandBufferAllocateInfo allocate{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr,
                                               pools_.at(family_), VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
    VkCommandBuffer made = VK_NULL_HANDLE;
    if (driver.vkAllocateCommandBuffers(device_, &allocate, &made) != VK_SUCCESS) return false;
    // The loader has not seen it, and layers below find its device by this word.
    *reinterpret_cast<const void**>(made) = *reinterpret_cast<const void* const*>(device_);
    known.replica = std::make_shared<VkCommandBuffer>(made);
  }
  const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr, 0, nullptr};
  if (driver.vkBeginCommandBuffer(*known.replica, &begin) != VK_SUCCESS) return false;
  tape_.play(driver, *known.replica);
  return driver.vkEndCommandBuffer(*known.replica) == VK_SUCCESS;
}

void Replicas::note_change(VkDescriptorSet set) noexcept try {
  const std::scoped_lock lock(mutex_);
  changed_at_[set] = any_changed_at_ = ++clock_;
} catch (const std::exception&) {
  forget_all();
}

void Replicas::forget_all() noexcept {
  const std::scoped_lock lock(mutex_);
  all_changed_at_ = any_changed_at_ = ++clock_;
  if (!changed_at_.empty()) changed_at_.clear();
}

void Replicas::release() {
  switch_off();
  for (const auto& [family, pool] : pools_) driver.vkDestroyCommandPool(device_, pool, nullptr);
  pools_.clear();
}

}  // namespace vkb::layer
