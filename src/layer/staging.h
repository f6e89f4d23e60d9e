#pragma once

#include <memory>
#include <vector>

#include "layer/gpu.h"

namespace vkb::layer {

// Memory on the host for the results that checks compare. It is slow to allocate, so one check's serves the next.
class Staging {
 public:
  struct Slot {
    Slot(const Gpu& gpu, uint64_t bytes) : buffer(gpu, bytes, Buffer::Place::Host) {}

    Buffer buffer;
    bool is_free = false;  // Its taker sets this once it has read it.
  };

  Staging(const Gpu& gpu, uint64_t most_bytes) : gpu_(gpu), most_bytes_(most_bytes) {}

  bool has_room(uint64_t bytes) const;
  // It lasts while any taker holds it.
  std::shared_ptr<Slot> take(uint64_t bytes);

 private:
  std::shared_ptr<Slot> smallest_free(uint64_t bytes) const;

  const Gpu& gpu_;
  uint64_t most_bytes_;
  std::vector<std::weak_ptr<Slot>> slots_;
};

}  // namespace vkb::layer
