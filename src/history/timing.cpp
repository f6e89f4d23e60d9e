#include "history/timing.h"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>

#include "base/statistics.h"

namespace vkb {
namespace {

// Processes differ by up to 3% with nothing wrong, so nothing nearer is an outlier.
constexpr double kLeastOutlier = 0.04;
// A few values often agree by chance. At 5, dropping the others for it triples the false alarms.
constexpr double kOutlierDeviations = 8;

// Between processes, where only one was seen: on an H200, timestamps move by 3% and ggml's host-clock means by 15%.
constexpr double kUsualSpread = 0.015;
constexpr double kUsualImportedSpread = 0.05;
// A CPU's cores are shared: on lavapipe, whole runs of one build differ by up to 45%.
constexpr double kSharedSpreadOnCpu = 0.1;

}  // namespace

double student_t(double probability, double freedom) {
  const boost::math::students_t distribution(std::floor(std::clamp(freedom + 1e-9, 1.0, kMostFreedom)));
  return quantile(complement(distribution, probability / 2));
}

Moments undisturbed_moments(std::span<const double> logs) {
  std::vector<double> nearest_first(logs.begin(), logs.end());
  const double centre = median(nearest_first);
  std::ranges::stable_sort(nearest_first, {}, [&](double value) { return std::abs(value - centre); });
  // The mean and the squares of ever more values, by Welford's update.
  double mean = 0;
  double squares = 0;
  for (size_t count = 1;; ++count) {
    const double step = nearest_first[count - 1] - mean;
    mean += step / static_cast<double>(count);
    squares += step * (nearest_first[count - 1] - mean);
    const Moments kept{mean, count > 1 ? std::sqrt(squares / static_cast<double>(count - 1)) : 0, count};
    if (count == logs.size()) return kept;
    // More than one in four are a second mode, and belong in the spread.
    const bool few_left = 4 * (logs.size() - count) <= logs.size();
    if (few_left &&
        std::abs(nearest_first[count] - mean) > std::max(kLeastOutlier, kOutlierDeviations * kept.deviation))
      return kept;
  }
}

Timing summarise(const std::vector<std::vector<double>>& samples_us) {
  if (samples_us.size() == 1) {
    const Estimate within = estimate_median(samples_us.front());
    return {within.median, within.low, within.high, 0, 1};
  }
  std::vector<double> logs;
  for (const auto& samples : samples_us) logs.push_back(std::log(median(samples)));
  const Moments moments = undisturbed_moments(logs);
  const auto count = static_cast<double>(moments.count);
  const double margin = student_t(0.05, count - 1) * moments.deviation / std::sqrt(count);
  return {std::exp(moments.mean), std::exp(moments.mean - margin), std::exp(moments.mean + margin), moments.deviation,
          static_cast<uint32_t>(moments.count)};
}

LogTime log_time(const HistoryPoint& point) {
  const Timing& timing = point.timing;
  const double value = std::log(timing.time_us);
  const double usual =
      point.run && point.run->imported() && point.kernel == kBackendOpsKernel ? kUsualImportedSpread : kUsualSpread;
  if (timing.restarts > 1) {
    const double spread = std::max(timing.spread, kLeastSpread);
    return {value, spread * spread / timing.restarts, timing.restarts - 1.0, std::pow(std::max(spread, usual), 2)};
  }
  // Processes cannot be expected to agree better than the samples of one do.
  // Another program's interval may be the whole range of a few, outliers and all.
  const double width = timing.low_us > 0 ? std::log(timing.high_us / timing.low_us) : 0;
  const double spread = std::max(usual, point.run && point.run->imported() ? width / 4 : width);
  return {value, spread * spread, kMostFreedom, spread * spread};
}

double assumed_shared_variance(const HistoryPoint& point) {
  // What makes processes differ by more than usual also comes and goes more slowly than they do.
  const double excess = std::max(0.0, point.timing.spread - 2 * kUsualSpread) / 2;
  return std::pow(point.run && point.run->on_cpu ? std::max(excess, kSharedSpreadOnCpu) : excess, 2);
}

}  // namespace vkb
