#include "layer/staging.h"

namespace vkb::layer {

std::shared_ptr<Staging::Slot> Staging::smallest_free(uint64_t bytes) const {
  std::shared_ptr<Slot> found;
  for (const auto& weak : slots_) {
    const auto slot = weak.lock();
    if (!slot || !slot->is_free || slot->buffer.whole().size < bytes) continue;
    if (!found || slot->buffer.whole().size < found->buffer.whole().size) found = slot;
  }
  return found;
}

bool Staging::has_room(uint64_t bytes) const {
  uint64_t total = 0;
  for (const auto& weak : slots_) {
    if (const auto slot = weak.lock()) total += slot->buffer.whole().size;
  }
  return total < most_bytes_ || smallest_free(bytes);
}

std::shared_ptr<Staging::Slot> Staging::take(uint64_t bytes) {
  std::erase_if(slots_, [](const auto& weak) { return weak.expired(); });
  std::shared_ptr<Slot> slot = smallest_free(bytes);
  if (!slot) slots_.push_back(slot = std::make_shared<Slot>(gpu_, bytes));
  slot->is_free = false;
  return slot;
}

}  // namespace vkb::layer
