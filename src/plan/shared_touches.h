#pragma once

#include "plan/spirv_accesses.h"

namespace vkb::spirv {

// The part of an access to shared memory that can take part in a race. glslang loads more than the source reads: a
// whole vector for a swizzle, and a variable on the side of ?: that is not taken.
struct Touch {
  uint64_t offset = 0;  // From the access's pointer.
  uint64_t bytes = 0;
  // The OpSelect that alone uses the loaded value, and whether it does so when its condition holds.
  std::optional<size_t> select = {};
  bool if_true = false;
};

// For each access, its touches; none for an access that is not to shared memory or whose bytes are not known.
std::vector<std::vector<Touch>> shared_touches(const Module& module, const Flow& flow, const SharedLayout& shared,
                                               const std::vector<Access>& accesses);

// Whether invocations may be ordered by other means than whole barriers: by fences around atomics on shared memory, or
// by split barriers.
bool synchronises_by_hand(const Module& module, const std::vector<Access>& accesses);

}  // namespace vkb::spirv
