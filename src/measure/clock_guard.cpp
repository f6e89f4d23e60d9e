#include "measure/clock_guard.h"

#include <algorithm>

namespace vkb {
namespace {

constexpr double kFullHeatSeconds = 0.8;
constexpr int kHeatSteps = 8;
constexpr double kSlack = 1.03;
constexpr int kAttempts = 3;

}  // namespace

bool ClockGuard::reads_hot() {
  latest_us_ = clock_.canary_us();
  best_us_ = std::min(best_us_, latest_us_);
  expected_us_ = std::min(expected_us_, latest_us_);
  return latest_us_ <= expected_us_ * kSlack;
}

void ClockGuard::ensure_hot() {
  if (best_us_ == 0) {
    clock_.heat(kFullHeatSeconds);
    best_us_ = expected_us_ = clock_.canary_us();
  }
  for (int step = 0; !reads_hot(); ++step) {
    if (step == kHeatSteps) {
      expected_us_ = latest_us_;
      return;
    }
    clock_.heat(kFullHeatSeconds / kHeatSteps);
  }
}

Outcome ClockGuard::guard(const std::function<Outcome()>& measure) {
  for (int attempt = 1;; ++attempt) {
    ensure_hot();
    const double before_us = latest_us_;
    Outcome outcome = measure();
    reads_hot();
    const double slower_us = std::max(before_us, latest_us_);
    outcome.canary = slower_us / best_us_;
    if (slower_us <= std::min(before_us, latest_us_) * kSlack || attempt == kAttempts) return outcome;
  }
}

}  // namespace vkb
