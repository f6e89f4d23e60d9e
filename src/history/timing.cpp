#include "history/timing.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "core/statistics.h"

namespace vkb {
namespace {

// Beyond it, t is within 3% of the normal distribution at every probability in use.
constexpr double kMostFreedom = 200;

// Processes differ by up to 3% with nothing wrong, so nothing nearer is an outlier.
constexpr double kLeastOutlier = 0.04;
constexpr double kOutlierDeviations = 4;

// Between processes, where only one was seen: on an H200, timestamps move by 3% and ggml's host-clock means by 15%.
constexpr double kUsualSpread = 0.015;
constexpr double kUsualImportedSpread = 0.05;

// P(|t| < sqrt(freedom) tan(angle)), by the finite series of Abramowitz and Stegun 26.7.3 and 26.7.4.
double central_share(double angle, int freedom) {
  const bool odd = freedom % 2 == 1;
  const double cosine = std::cos(angle);
  double term = odd ? cosine : 1;
  double sum = 0;
  for (int power = odd ? 1 : 0; power < freedom - 1; power += 2) {
    sum += term;
    term *= cosine * cosine * (power + 1) / (power + 2);
  }
  return odd ? (angle + std::sin(angle) * sum) * 2 / std::numbers::pi : std::sin(angle) * sum;
}

}  // namespace

double student_t(double probability, double freedom) {
  const int whole = static_cast<int>(std::clamp(freedom + 1e-9, 1.0, kMostFreedom));
  double low = 0;
  double high = std::numbers::pi / 2;
  for (int step = 0; step < 40; ++step) {
    const double middle = (low + high) / 2;
    (central_share(middle, whole) < 1 - probability ? low : high) = middle;
  }
  return std::sqrt(whole) * std::tan(low);
}

double robust_deviation(std::vector<double> residuals) {
  for (double& residual : residuals) residual = std::abs(residual);
  return 1.4826 * median(std::move(residuals));
}

Moments undisturbed_moments(std::span<const double> logs) {
  const double centre = median({logs.begin(), logs.end()});
  std::vector<double> kept;
  for (const double value : logs) kept.push_back(value - centre);
  const double reach = std::max(kLeastOutlier, kOutlierDeviations * robust_deviation(kept));
  const auto is_far = [&](double residual) { return std::abs(residual) > reach; };
  // More than that are a second mode, and belong in the spread.
  if (4 * static_cast<size_t>(std::ranges::count_if(kept, is_far)) <= kept.size()) std::erase_if(kept, is_far);

  const auto count = static_cast<double>(kept.size());
  const double mean = std::accumulate(kept.begin(), kept.end(), 0.0) / count;
  double squares = 0;
  for (const double residual : kept) squares += (residual - mean) * (residual - mean);
  return {centre + mean, kept.size() > 1 ? std::sqrt(squares / (count - 1)) : 0, kept.size()};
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
  if (timing.restarts > 1) {
    const double spread = std::max(timing.spread, kLeastSpread);
    return {value, spread * spread / timing.restarts, timing.restarts - 1.0};
  }
  const double usual = point.run && point.run->imported() ? kUsualImportedSpread : kUsualSpread;
  // Processes cannot be expected to agree better than the samples of one do.
  const double spread = std::max(usual, timing.low_us > 0 ? std::log(timing.high_us / timing.low_us) : 0);
  return {value, spread * spread, kMostFreedom};
}

}  // namespace vkb
