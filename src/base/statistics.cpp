#include "base/statistics.h"

#include <algorithm>
#include <boost/math/distributions/binomial.hpp>
#include <boost/math/statistics/univariate_statistics.hpp>
#include <stdexcept>

namespace vkb {
namespace {

// How many of n sorted samples can be dropped from each end with the rest still holding the true median at 95%.
size_t droppable(size_t n) {
  const boost::math::binomial below_median(static_cast<double>(n));
  size_t dropped = 0;
  while (cdf(below_median, static_cast<double>(dropped + 1)) <= 0.025) ++dropped;
  return dropped;
}

}  // namespace

double median(std::vector<double> samples) {
  if (samples.empty()) throw std::invalid_argument("the median of no samples");
  return boost::math::statistics::median(samples);
}

Estimate estimate_median(std::vector<double> samples) {
  std::sort(samples.begin(), samples.end());
  const double middle = median(samples);
  const size_t dropped = droppable(samples.size());
  return {middle, samples[dropped], samples[samples.size() - 1 - dropped]};
}

Estimate estimate_ratio(const std::vector<double>& numerators, const std::vector<double>& denominators) {
  std::vector<double> ratios(std::min(numerators.size(), denominators.size()));
  for (size_t i = 0; i < ratios.size(); ++i) ratios[i] = numerators[i] / denominators[i];
  return estimate_median(std::move(ratios));
}

}  // namespace vkb
