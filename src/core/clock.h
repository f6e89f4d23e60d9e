#pragma once

#include <chrono>

namespace vkb {

// Seconds on a clock that never steps; only differences mean anything.
inline double now_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace vkb
