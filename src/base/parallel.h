#pragma once

#include <cstddef>
#include <functional>

namespace vkb {

// Calls body(0) to body(count - 1) on up to `threads` threads (0: one per core) and rethrows the first exception.
void parallel_for(size_t count, const std::function<void(size_t)>& body, size_t threads = 0);

// For many cheap items: calls body(begin, end) on pieces of `grain` items.
void parallel_ranges(size_t count, size_t grain, const std::function<void(size_t, size_t)>& body);

}  // namespace vkb
