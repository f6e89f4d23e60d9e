#include "base/statistics.h"

#include <numeric>

#include "base/random.h"
#include "support/checks.h"

namespace vkb::test {
namespace {

std::pair<double, double> interval_of_ranks(size_t count) {
  std::vector<double> ranks(count);
  std::iota(ranks.rbegin(), ranks.rend(), 1.0);
  const Estimate estimate = estimate_median(ranks);
  return {estimate.low, estimate.high};
}

TEST(Statistics, TheMedianIgnoresOutliers) {
  EXPECT_EQ(median({3, 1e9, 1}), 3);
  EXPECT_EQ(median({4, 1, 1e9, 2}), 3);
  EXPECT_THROW(median({}), std::invalid_argument);
}

TEST(Statistics, TheIntervalHasTheRanksOfTheSignTest) {
  EXPECT_EQ(interval_of_ranks(1), std::pair(1.0, 1.0));
  EXPECT_EQ(interval_of_ranks(5), std::pair(1.0, 5.0));
  EXPECT_EQ(interval_of_ranks(9), std::pair(2.0, 8.0));
  EXPECT_EQ(interval_of_ranks(21), std::pair(6.0, 16.0));
  EXPECT_EQ(interval_of_ranks(100), std::pair(40.0, 61.0));
  EXPECT_EQ(interval_of_ranks(10'000), std::pair(4902.0, 5099.0));
}

TEST(Statistics, TheIntervalHoldsTheMedianOfASkewedDistribution) {
  Random random(1);
  int held = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    std::vector<double> samples(21);
    for (double& sample : samples) sample = 1 / (1 - random.unit());
    const Estimate estimate = estimate_median(samples);
    held += estimate.low <= 2 && 2 <= estimate.high ? 1 : 0;
  }
  EXPECT_GE(held, 1900);
}

TEST(Statistics, ARatioCancelsWhatSlowedBothSidesOfARound) {
  const Estimate ratio = estimate_ratio({5, 50, 10}, {10, 100, 20});
  EXPECT_EQ(ratio.low, 0.5);
  EXPECT_EQ(ratio.high, 0.5);
}

}  // namespace
}  // namespace vkb::test
