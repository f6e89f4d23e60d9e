#include "core/statistics.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace vkb {
namespace {

// How many of n sorted samples can be dropped from each end with the rest still holding the true median at 95%.
size_t droppable(size_t n) {
  const auto count = static_cast<double>(n);
  double log_probability = -count * std::log(2.0);
  double tail = std::exp(log_probability);
  for (size_t dropped = 0;; ++dropped) {
    const auto k = static_cast<double>(dropped);
    log_probability += std::log((count - k) / (k + 1));
    tail += std::exp(log_probability);
    if (tail > 0.025) return dropped;
  }
}

}  // namespace

double median(std::vector<double> samples) { return estimate_median(std::move(samples)).median; }

Estimate estimate_median(std::vector<double> samples) {
  if (samples.empty()) throw std::invalid_argument("the median of no samples");
  std::sort(samples.begin(), samples.end());
  const size_t n = samples.size();
  const size_t dropped = droppable(n);
  return {(samples[(n - 1) / 2] + samples[n / 2]) / 2, samples[dropped], samples[n - 1 - dropped]};
}

Estimate estimate_ratio(const std::vector<double>& numerators, const std::vector<double>& denominators) {
  std::vector<double> ratios(std::min(numerators.size(), denominators.size()));
  for (size_t i = 0; i < ratios.size(); ++i) ratios[i] = numerators[i] / denominators[i];
  return estimate_median(std::move(ratios));
}

}  // namespace vkb
