#include "search/confirm.h"

#include <set>

#include "base/random.h"
#include "support/sandbox.h"

namespace vkb::test {
namespace {

using Confirmation = Sandbox;

constexpr size_t kRounds = 21;

// Contenders of these true times, with 1% of noise, while the clock slows or speeds up by `drift` from start to end.
std::vector<Outcome> drifting_rounds(const std::vector<double>& times_us, double drift, uint64_t seed) {
  Random noise(seed, 1);
  double progress = 0;
  return run_rounds(times_us.size(), kRounds, seed, [&](size_t contender, uint32_t) {
    progress += 1.0 / static_cast<double>(kRounds * times_us.size());
    return Outcome{.samples_us = {times_us[contender] * (1 + drift * progress) * (1 + 0.01 * noise.unit())}};
  });
}

TEST_F(Confirmation, IdenticalVariantsTieWhileTheClockDrifts) {
  for (uint64_t seed = 0; seed < 50; ++seed) {
    const auto results = drifting_rounds({100, 100, 100}, seed % 2 == 0 ? 0.2 : -0.2, seed);
    for (size_t incumbent = 0; incumbent < 3; ++incumbent) {
      EXPECT_EQ(pick_winner(results, {0, 1, 2}, incumbent), incumbent) << "seed " << seed;
    }
  }
}

TEST_F(Confirmation, AGainFarSmallerThanTheDriftStillWins) {
  for (uint64_t seed = 0; seed < 50; ++seed) {
    EXPECT_EQ(pick_winner(drifting_rounds({100, 96, 100}, 0.2, seed), {0, 1, 2}, 0), 1) << "seed " << seed;
  }
}

TEST_F(Confirmation, EachRoundHasEveryContenderInAFreshOrder) {
  std::vector<size_t> calls;
  run_rounds(3, kRounds, 1, [&](size_t contender, uint32_t) {
    calls.push_back(contender);
    return Outcome{.samples_us = {1}};
  });
  ASSERT_THAT(calls, SizeIs(3 * kRounds));
  std::set<std::vector<size_t>> orders;
  for (auto round = calls.begin(); round != calls.end(); round += 3) orders.emplace(round, round + 3);
  EXPECT_THAT(orders, AllOf(SizeIs(testing::Gt(3)), Each(UnorderedElementsAre(0, 1, 2))));
}

TEST_F(Confirmation, ReportsEachSampleAsItWasTakenAndKeepsTheFirstBatchSize) {
  std::vector<uint32_t> batches;
  const auto results = run_rounds(1, 3, 1, [&](size_t, uint32_t batch) {
    batches.push_back(batch);
    return Outcome{.samples_us = {static_cast<double>(batches.size())}, .batch = 50};
  });
  EXPECT_THAT(batches, ElementsAre(0, 50, 50));
  EXPECT_THAT(results[0].samples_us, testing::Pointwise(testing::DoubleEq(), {1.0, 2.0, 3.0}));
}

TEST_F(Confirmation, AContenderThatFailsDropsOutAndCannotWin) {
  int calls = 0;
  const auto results = run_rounds(2, kRounds, 1, [&](size_t contender, uint32_t) {
    if (contender == 0 && ++calls == 3) return Outcome{Status::Crashed, "lost"};
    return Outcome{.samples_us = {contender == 0 ? 1.0 : 2.0}};
  });
  EXPECT_EQ(calls, 3);
  EXPECT_EQ(results[0].status, Status::Crashed);
  EXPECT_THAT(results[0].samples_us, IsEmpty());
  EXPECT_EQ(pick_winner(results, {0, 1}, 0), 1);
  EXPECT_EQ(pick_winner(results, {0}, 0), std::nullopt);
}

TEST_F(Confirmation, AnErrorPassesThroughTheBenchmarkLibrary) {
  const auto take = [](size_t, uint32_t) -> Outcome { throw environment_error("no driver"); };
  EXPECT_EQ(refusal([&] { run_rounds(2, 3, 1, take); }, ExitCode::Environment), "no driver");
}

}  // namespace
}  // namespace vkb::test
