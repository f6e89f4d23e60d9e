#pragma once

#include <functional>

#include "base/outcome.h"

namespace vkb {

// A GPU's clock, as far as Vulkan lets one see and move it.
class Clock {
 public:
  virtual ~Clock() = default;
  // Keeps the device busy for so long.
  virtual void heat(double seconds) = 0;
  // The time of a fixed kernel.
  virtual double canary_us() = 0;
};

// Lets measurements happen only at full clock. An idle GPU stays slow for up to 0.4 s of work and reads perfectly
// steady meanwhile, so it heats for a fixed time and holds the canary against its best, never against the last.
class ClockGuard {
 public:
  explicit ClockGuard(Clock& clock) : clock_(clock) {}

  void ensure_hot();
  // Calls `measure` on a hot device, and again if the clock fell meanwhile. Fills in Outcome::canary.
  Outcome guard(const std::function<Outcome()>& measure);

 private:
  bool reads_hot();

  Clock& clock_;
  double latest_us_ = 0;
  double best_us_ = 0;
  double expected_us_ = 0;  // The best, except while the device throttles: no heating brings that back.
};

}  // namespace vkb
