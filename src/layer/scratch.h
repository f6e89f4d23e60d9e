#pragma once

#include "layer/recording.h"

namespace vkb::layer {

// Device memory that recordings share where they cannot run at once: on a family with one queue. Elsewhere each takes
// a buffer that no other holds.
class SharedSpace {
 public:
  explicit SharedSpace(const Gpu& gpu) : gpu_(gpu) {}

  // Makes `held`, a member of the recording, a buffer of at least `bytes`. A new one has `wanted`.
  void provide(Recording& recording, std::shared_ptr<Buffer>& held, uint64_t bytes, uint64_t wanted);
  // Frees the unused buffers beyond 16 MiB in all. True if no more than that is left.
  bool trim();

 private:
  const Gpu& gpu_;
  std::multimap<uint32_t, std::shared_ptr<Buffer>> by_family_;
};

// A range that no dispatch since the last barrier has been given. It records a barrier if there is none.
Range take_scratch(SharedSpace& space, Recording& recording, uint64_t bytes);
// One that it gave earlier, and whose contents are to be read again.
Range retake_scratch(Recording& recording, const Range& given);

}  // namespace vkb::layer
