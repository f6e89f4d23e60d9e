#pragma once

#include <limits>
#include <span>

#include "store/history.h"

// The statistics of times. They work on logarithms, where a slowdown is a shift and its size has no unit.
namespace vkb {

// No series is taken to be steadier than this, however well its few values happen to agree.
inline constexpr double kLeastSpread = 0.002;

// Beyond it, t is within 3% of the normal distribution at every probability in use.
inline constexpr double kMostFreedom = 200;

// The value that Student's t exceeds, in size, with this probability.
double student_t(double probability, double freedom);

struct Moments {
  double mean = 0;
  double deviation = 0;  // 0 for one value.
  size_t count = 0;
};
// Of log times, less those that something else must have disturbed: far from all the rest, and at most one in four.
Moments undisturbed_moments(std::span<const double> logs);

// Each restart counts once, by its median: samples of one process agree far better than processes do.
Timing summarise(const std::vector<std::vector<double>>& samples_us);

// A log time and how well it is known.
struct LogTime {
  double value = 0;
  double variance = 0;
  double freedom = 0;
  // Of one process, at least the usual. It bounds the doubt where so few restarts say little of their own spread.
  double most_variance = std::numeric_limits<double>::infinity();
};
// Of a point that is ok. One with a single restart gets the spread that such times usually have.
LogTime log_time(const HistoryPoint& point);

// Of what all restarts of a run share, such as another program's load, where no history shows it.
double assumed_shared_variance(const HistoryPoint& point);

// How many earlier points make up the recent history.
inline constexpr size_t kRecentPoints = 30;

// The kernel of an imported time that is a mean by the host's clock.
inline constexpr const char* kBackendOpsKernel = "ggml";

}  // namespace vkb
