#include "layer/scratch.h"

#include <algorithm>
#include <bit>

namespace vkb::layer {

void SharedSpace::provide(Recording& recording, std::shared_ptr<Buffer>& held, uint64_t bytes, uint64_t wanted) {
  if (held && held->whole().size >= bytes) return;
  const uint32_t family = recording.pool->family;
  const bool may_share = gpu_.families.at(family).queues == 1;
  auto found = std::ranges::find_if(by_family_, [&](const auto& entry) {
    return entry.first == family && entry.second->whole().size >= bytes && (may_share || entry.second.use_count() == 1);
  });
  if (found == by_family_.end()) {
    // Recordings that use a smaller one keep it alive.
    std::erase_if(by_family_,
                  [&](const auto& entry) { return entry.first == family && entry.second->whole().size < bytes; });
    found = by_family_.emplace(family, std::make_shared<Buffer>(gpu_, wanted, Buffer::Place::Device));
  }
  recording.keep(held = found->second);
}

bool SharedSpace::trim() {
  // Destroying a buffer ends every replica, and a dispatch that comes once in a batch has trials in twenty batches.
  uint64_t room = uint64_t{16} << 20;
  bool is_within = true;
  std::erase_if(by_family_, [&](const auto& entry) {
    const uint64_t bytes = entry.second->whole().size;
    const bool fits = bytes <= room;
    const bool is_used = entry.second.use_count() > 1;
    if (fits) room -= bytes;
    is_within = is_within && (fits || !is_used);
    return !fits && !is_used;
  });
  return is_within;
}

Range take_scratch(SharedSpace& space, Recording& recording, uint64_t bytes) {
  // Room for three small plans side by side, as for q, k and v.
  constexpr uint64_t small = 4 << 20;
  constexpr uint64_t step = 16 << 20;
  const uint64_t wanted =
      bytes > step ? (bytes + step - 1) / step * step : std::bit_ceil(std::max(bytes, 3 * std::min(bytes, small)));
  space.provide(recording, recording.scratch, bytes, wanted);
  const Range& whole = recording.scratch->whole();
  if (!recording.scratch_used || *recording.scratch_used + bytes > whole.size) recording.barrier();
  const uint64_t start = recording.scratch_used.value_or(0);
  recording.scratch_used = start + bytes;
  return whole.part(start, bytes);
}

Range retake_scratch(Recording& recording, const Range& given) {
  recording.scratch_used = std::max(recording.scratch_used.value_or(0), given.offset + given.size);
  return given;
}

}  // namespace vkb::layer
