#include "measure/sampling.h"

#include "measure/vulkan/timestamps.h"
#include "support/checks.h"

namespace vkb::test {
namespace {

using Times = std::vector<std::optional<double>>;

constexpr uint64_t kWrap = uint64_t{1} << 36;

TEST(Timestamps, AreScaledByThePeriod) { EXPECT_EQ(gpu::elapsed_us(1000, 1100, 64, 52.5), 5.25); }

TEST(Timestamps, AWrappedCounterGivesTheRightTime) {
  EXPECT_EQ(gpu::elapsed_us(kWrap - 1500, 500, 36, 1), 2);
  EXPECT_EQ(gpu::elapsed_us(UINT64_MAX - 1499, 500, 64, 1), 2);
}

TEST(Timestamps, BitsBeyondTheValidOnesAreIgnored) {
  EXPECT_EQ(gpu::elapsed_us(5 * kWrap + 1000, 2 * kWrap + 4000, 36, 1), 3);
}

TEST(Timestamps, ZeroEqualOrBackwardStampsAreNoTime) {
  EXPECT_FALSE(gpu::elapsed_us(0, 0, 64, 1));
  EXPECT_FALSE(gpu::elapsed_us(0, 500, 64, 1));
  EXPECT_FALSE(gpu::elapsed_us(kWrap - 500, 0, 36, 1));
  EXPECT_FALSE(gpu::elapsed_us(500, 500, 64, 1));
  EXPECT_FALSE(gpu::elapsed_us(600, 500, 36, 1));
  EXPECT_FALSE(gpu::elapsed_us(500, 600, 0, 1));
}

TEST(Sampling, SizesTheBatchForTheSampleAndReportsOneRun) {
  const auto take = [](uint32_t batch, uint32_t count) { return Times(count, 4.0 * batch); };
  const Outcome outcome = collect_samples({.samples = 3, .sample_us = 1000}, 1000, take);
  EXPECT_EQ(outcome.batch, 250);
  EXPECT_THAT(outcome.samples_us, ElementsAre(4, 4, 4));
  EXPECT_EQ(collect_samples({.sample_us = 1000}, 16, take).batch, 16);
}

TEST(Sampling, KeepsEachSubmissionFarBelowAWatchdog) {
  double longest_us = 0;
  const Outcome outcome = collect_samples({.samples = 31}, 1000, [&](uint32_t batch, uint32_t count) {
    longest_us = std::max(longest_us, 15'000.0 * batch * count);
    return Times(count, 15'000.0 * batch);
  });
  EXPECT_THAT(outcome.samples_us, SizeIs(31));
  EXPECT_LT(longest_us, 100'000);
}

TEST(Sampling, ReplacesInvalidSamples) {
  int taken = 0;
  const Outcome outcome = collect_samples({.samples = 9}, 1000, [&](uint32_t batch, uint32_t count) {
    Times times(count);
    for (auto& time : times) time = ++taken % 3 == 0 ? std::optional(4.0 * batch) : std::nullopt;
    return times;
  });
  EXPECT_THAT(outcome.samples_us, AllOf(SizeIs(9), Each(4)));
}

TEST(Sampling, TimesARunShorterThanATickInBatches) {
  const Outcome outcome = collect_samples(
      {}, 1000, [](uint32_t batch, uint32_t count) { return batch == 1 ? Times(count) : Times(count, 0.25 * batch); });
  EXPECT_THAT(outcome.samples_us, ElementsAre(0.25));
}

TEST(Sampling, WithoutValidStampsThereIsNoTimeAtAll) {
  const Outcome outcome = collect_samples({.samples = 3}, 1000, [](uint32_t, uint32_t count) { return Times(count); });
  EXPECT_EQ(outcome.status, Status::Skipped);
  EXPECT_THAT(outcome.reason, HasSubstr("timestamps"));
  EXPECT_THAT(outcome.samples_us, IsEmpty());
}

TEST(Sampling, GivesUpOnAHopelessVariantButNotAfterOneHiccup) {
  const auto samples_when_slow_for = [](int slow_submissions) {
    return collect_samples({.samples = 3, .hopeless_us = 100}, 1000,
                           [&](uint32_t batch, uint32_t count) {
                             return Times(count, (slow_submissions-- > 0 ? 500.0 : 4.0) * batch);
                           })
        .samples_us;
  };
  EXPECT_THAT(samples_when_slow_for(100), ElementsAre(500));
  EXPECT_THAT(samples_when_slow_for(1), ElementsAre(4, 4, 4));
}

}  // namespace
}  // namespace vkb::test
