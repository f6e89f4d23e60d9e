#pragma once

#include <cmath>
#include <numbers>

#include "base/random.h"
#include "history/timing.h"
#include "jobs/tuning/restarts.h"

// Invented times, for tests of what is made of them.
namespace vkb::test {

// How a GPU's times scatter, each as the standard deviation of their logarithm.
struct Noise {
  double between_processes = 0.01;
  double between_runs = 0;        // All restarts of a run share it.
  double disturbed_restarts = 0;  // The share that something else slows by 10 to 60%.
};

class SimulatedGpu {
 public:
  explicit SimulatedGpu(Noise noise = {}, uint64_t seed = 1) : noise_(noise), random_(seed) {}

  // `drift` is how much slower the last restart is than the first.
  HistoryPoint bench(double time_us, double drift = 0) {
    HistoryPoint point{.kernel = "sum", .config = R"({"WG":64})", .nmse = 1e-12, .canary = 1, .batch = 10};
    time_us *= scatter(noise_.between_runs);
    for (size_t restart = 0; restart < kDefaultRestarts; ++restart) {
      double process_us = time_us * scatter(noise_.between_processes);
      process_us *= 1 + drift * static_cast<double>(restart) / (kDefaultRestarts - 1);
      if (random_.unit() < noise_.disturbed_restarts) process_us *= 1.1 + 0.5 * random_.unit();
      point.samples_us.push_back({process_us * 0.999, process_us, process_us * 1.001});
    }
    point.timing = summarise(point.samples_us);
    return point;
  }

 private:
  double scatter(double deviation) {
    const double radius = std::sqrt(-2 * std::log(1 - random_.unit()));
    return std::exp(deviation * radius * std::cos(2 * std::numbers::pi * random_.unit()));
  }

  Noise noise_;
  Random random_;
};

inline HistoryPoint failed_point(Status status, std::string reason = "") {
  return {.kernel = "sum", .status = status, .reason = std::move(reason)};
}

}  // namespace vkb::test
