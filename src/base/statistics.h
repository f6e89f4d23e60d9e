#pragma once

#include <vector>

namespace vkb {

// A median with its 95% confidence interval.
struct Estimate {
  double median = 0;
  double low = 0;
  double high = 0;
};

double median(std::vector<double> samples);

// From order statistics, so it assumes no distribution. Under six samples the interval is their whole range.
Estimate estimate_median(std::vector<double> samples);

// Of numerators[i] / denominators[i]. Pairing cancels whatever slowed both sides of a round.
Estimate estimate_ratio(const std::vector<double>& numerators, const std::vector<double>& denominators);

}  // namespace vkb
