#include "history/series_judge.h"

#include "support/checks.h"
#include "support/history.h"

namespace vkb::test {
namespace {

using Points = std::vector<HistoryPoint>;

constexpr size_t kCases = 10;
constexpr size_t kComparisons = 1000;
constexpr Gate kGate{kDefaultThreshold, kCases};
// Processes differ by 1 to 3%, runs a little more, and one restart in fifty is disturbed.
constexpr Noise kRough{0.01, 0.003, 0.02};

Verdict verdict_of(const HistoryPoint& before, const HistoryPoint& after, const Gate& gate = kGate) {
  return judge(&before, &after, gate).verdict;
}

Judgement judge_against_history(std::span<const HistoryPoint> earlier, const HistoryPoint* next, const Gate& gate) {
  return SeriesJudge(gate, earlier).judge_next(next);
}

// Of each point, against those before it.
std::vector<Verdict> verdicts_of(const Points& points, const Gate& gate = kGate) {
  SeriesJudge judge(gate);
  std::vector<Verdict> found;
  for (const HistoryPoint& point : points) {
    found.push_back(judge.judge_next(&point).verdict);
    judge.add(point);
  }
  return found;
}

Verdict next_verdict(std::span<const HistoryPoint> earlier, const HistoryPoint& next) {
  return judge_against_history(earlier, &next, kGate).verdict;
}

HistoryPoint of_known_build(HistoryPoint point) {
  point.run = std::make_shared<HistoryRun>();
  point.source_hash = "one";
  return point;
}

size_t count_of(size_t tries, const std::function<bool()>& happens) {
  size_t count = 0;
  for (size_t i = 0; i < tries; ++i) count += happens() ? 1 : 0;
  return count;
}

// Of kComparisons, each of kCases cases.
size_t false_alarms(const std::function<Verdict()>& one_case) {
  return count_of(kComparisons, [&] { return count_of(kCases, [&] { return is_alarm(one_case()); }) > 0; });
}

Points simulate(SimulatedGpu& gpu, size_t days, const std::function<double(size_t)>& time_us) {
  Points points;
  for (size_t day = 0; day < days; ++day) points.push_back(gpu.bench(time_us(day)));
  return points;
}

TEST(Timing, StudentsTMatchesItsTables) {
  EXPECT_NEAR(student_t(0.05, 1), 12.706, 1e-3);
  EXPECT_NEAR(student_t(0.05, 2), 4.303, 1e-3);
  EXPECT_NEAR(student_t(0.05, 7), 2.365, 1e-3);
  EXPECT_NEAR(student_t(0.001, 14), 4.140, 1e-3);
  EXPECT_NEAR(student_t(0.01, 120), 2.617, 1e-3);
}

TEST(Timing, TheIntervalCoversTheSpreadBetweenProcesses) {
  SimulatedGpu gpu(Noise{0.01, 0, 0.02});
  const size_t covered = count_of(2000, [&] {
    const Timing timing = gpu.bench(10).timing;
    return timing.low_us < 10 && 10 < timing.high_us;
  });
  EXPECT_NEAR(static_cast<double>(covered) / 2000, 0.95, 0.02);
}

TEST(Timing, DropsADisturbedRestartAndKeepsASecondMode) {
  const Timing disturbed = summarise({{10}, {10.1}, {9.9}, {10}, {10}, {10}, {15}, {10}});
  EXPECT_EQ(disturbed.restarts, 7);
  EXPECT_NEAR(disturbed.time_us, 10, 0.001);
  const Timing two_modes = summarise({{10}, {12}, {10}, {12}, {10}, {10}, {12}, {10}});
  EXPECT_EQ(two_modes.restarts, 8);
  EXPECT_GT(two_modes.spread, 0.09);
}

TEST(Verdicts, TheSameBuildRaisesUnderOneAlarmInAHundred) {
  for (const Noise& noise : {kRough, Noise{0.03}, Noise{0.2, 0, 0.1}, Noise{0.001, 0.005}}) {
    SimulatedGpu gpu(noise);
    EXPECT_LE(false_alarms([&] { return verdict_of(gpu.bench(10), gpu.bench(10)); }), kComparisons / 100)
        << noise.between_processes;
  }
}

TEST(Verdicts, ManyCasesRaiseNoMoreAlarmsThanFew) {
  SimulatedGpu gpu(Noise{0.05});
  const Gate gate{kDefaultThreshold, 200};
  const auto any_alarm = [&] {
    return count_of(gate.cases, [&] { return is_alarm(verdict_of(gpu.bench(10), gpu.bench(10), gate)); }) > 0;
  };
  EXPECT_LE(count_of(100, any_alarm), 1);
}

TEST(Verdicts, ASlowdownOfFivePercentIsCaughtNineteenTimesInTwenty) {
  SimulatedGpu gpu(kRough);
  for (const size_t cases : {kCases, size_t{100}}) {
    const Gate gate{kDefaultThreshold, cases};
    EXPECT_GE(count_of(1000, [&] { return verdict_of(gpu.bench(10), gpu.bench(10.5), gate) == Verdict::Slower; }), 950);
  }
}

TEST(Verdicts, AClockThatDriftsDuringBothRunsRaisesNoAlarm) {
  SimulatedGpu gpu(kRough);
  EXPECT_LE(false_alarms([&] { return verdict_of(gpu.bench(10, 0.2), gpu.bench(10, 0.2)); }), kComparisons / 100);
}

TEST(Verdicts, WhatTheCanaryExplainsIsNoRegression) {
  SimulatedGpu gpu;
  HistoryPoint throttled = gpu.bench(12);
  throttled.canary = 1.2;
  const HistoryPoint cool = gpu.bench(10);
  EXPECT_EQ(verdict_of(cool, throttled), Verdict::Inconclusive);
  EXPECT_EQ(judge(&cool, &throttled, kGate).reason, "the GPU's clock was 17% lower in the new run");
  EXPECT_EQ(verdict_of(throttled, cool), Verdict::Inconclusive);
  throttled.timing = gpu.bench(15).timing;
  EXPECT_EQ(verdict_of(cool, throttled), Verdict::Slower);
}

TEST(Verdicts, FollowTheThresholdAndTheNoise) {
  SimulatedGpu gpu(Noise{0.003});
  const HistoryPoint before = gpu.bench(10);
  EXPECT_EQ(verdict_of(before, gpu.bench(10.1)), Verdict::Same);
  EXPECT_EQ(verdict_of(before, gpu.bench(9)), Verdict::Faster);
  EXPECT_EQ(verdict_of(before, gpu.bench(10.7), {0.1, 1}), Verdict::Same);
  EXPECT_EQ(verdict_of(before, gpu.bench(10.2), {0.01, 1}), Verdict::Slower);
  EXPECT_EQ(verdict_of(before, SimulatedGpu(Noise{0.2}).bench(10)), Verdict::Inconclusive);
}

TEST(Verdicts, ABrokenKernelIsNeverFasterOrTheSame) {
  const HistoryPoint good = SimulatedGpu().bench(10);
  for (const Status status : {Status::Wrong, Status::Crashed, Status::Timeout, Status::CompileError}) {
    EXPECT_EQ(verdict_of(good, failed_point(status)), Verdict::Wrong);
    EXPECT_EQ(verdict_of(failed_point(status), failed_point(status)), Verdict::Wrong);
    EXPECT_EQ(verdict_of(failed_point(status), good), Verdict::New);
  }
  EXPECT_EQ(verdict_of(good, failed_point(Status::Skipped)), Verdict::Missing);
}

TEST(Verdicts, OneProcessIsNotTrustedAsFarAsItsSamplesAgree) {
  const auto once = [](double time_us) { return HistoryPoint{.timing = summarise({{time_us, time_us}})}; };
  EXPECT_EQ(verdict_of(once(10), once(10.4)), Verdict::Inconclusive);
  EXPECT_EQ(verdict_of(once(10), once(12)), Verdict::Slower);
}

TEST(Verdicts, TwoRestartsCatchWhatOneWould) {
  const HistoryPoint before{.timing = summarise({{100}, {100.5}})};
  EXPECT_EQ(verdict_of(before, {.timing = summarise({{1000}, {1100}})}), Verdict::Slower);
  EXPECT_EQ(verdict_of(before, {.timing = summarise({{120}, {122}})}), Verdict::Slower);
  EXPECT_EQ(verdict_of(before, {.timing = summarise({{100}, {130}})}), Verdict::Inconclusive);
  SimulatedGpu gpu(Noise{0.05});
  const auto twice = [&] {
    return HistoryPoint{.timing = summarise({gpu.bench(10).samples_us[0], gpu.bench(10).samples_us[0]})};
  };
  EXPECT_LE(false_alarms([&] { return verdict_of(twice(), twice()); }), kComparisons / 100);
}

TEST(RecentHistory, TeachesTheNoiseBetweenRunsThatRestartsCannotShow) {
  SimulatedGpu gpu(Noise{0.003, 0.03});
  Points points = simulate(gpu, kRecentPoints + 2000, [](size_t) { return 10; });
  const std::vector<Verdict> verdicts = verdicts_of(points, {});
  const auto against_history = std::count(verdicts.begin() + kRecentPoints, verdicts.end(), Verdict::Slower);
  size_t against_last = 0;
  for (size_t day = kRecentPoints; day < points.size(); ++day)
    against_last += is_alarm(verdict_of(points[day - 1], points[day], {})) ? 1 : 0;
  EXPECT_LE(against_history, 20);
  EXPECT_GT(against_last, 200);
}

TEST(RecentHistory, CatchesFivePercentAfterAStepASpikeAndSlowDrift) {
  SimulatedGpu gpu(kRough);
  const auto time_us = [](size_t day) {
    return (day < 15 ? 20 : day == 27 ? 13 : 10) * (1 + 0.0003 * static_cast<double>(day));
  };
  size_t caught = 0;
  size_t alarms = 0;
  for (int round = 0; round < 200; ++round) {
    const Points points = simulate(gpu, 30, time_us);
    const HistoryPoint same = gpu.bench(time_us(30));
    const HistoryPoint slower = gpu.bench(1.05 * time_us(30));
    alarms += is_alarm(judge_against_history(points, &same, kGate).verdict) ? 1 : 0;
    caught += judge_against_history(points, &slower, kGate).verdict == Verdict::Slower ? 1 : 0;
  }
  EXPECT_EQ(alarms, 0);
  EXPECT_GE(caught, 190);
}

TEST(RecentHistory, OneSlowRunDoesNotExcuseTheNext) {
  SimulatedGpu gpu;
  const HistoryPoint again = gpu.bench(11);
  for (size_t good = 1; good < 15; ++good) {
    const Points points = simulate(gpu, good + 1, [&](size_t day) { return day < good ? 10 : 11; });
    EXPECT_EQ(judge_against_history(points, &again, kGate).verdict, Verdict::Slower) << good;
  }
}

TEST(RecentHistory, SpeedUpsInARowAreNoNoiseAndUndoingOneIsCaught) {
  SimulatedGpu gpu(Noise{0.003});
  const auto time_us = [](size_t day) { return day < 20 ? 100 : day == 20 ? 80 : day == 21 ? 60 : 40; };
  for (size_t days = 24; days < 55; ++days) {
    const Points points = simulate(gpu, days, time_us);
    EXPECT_EQ(next_verdict(points, gpu.bench(40)), Verdict::Same) << days;
    EXPECT_EQ(next_verdict(points, gpu.bench(42)), Verdict::Slower) << days;
    for (const Level& level : find_levels(points)) EXPECT_LE(level.begin, 23) << days;
  }
  const auto gaining = [](size_t day) { return 100 * std::pow(0.95, std::max<size_t>(day, 10) - 10); };
  for (size_t days = 12; days < 60; ++days)
    EXPECT_EQ(next_verdict(simulate(gpu, days, gaining), gpu.bench(1.2 * gaining(days - 1))), Verdict::Slower) << days;
}

TEST(RecentHistory, ItTakesTwoFastRunsInARowToMakeALevel) {
  SimulatedGpu gpu(Noise{0.003});
  const auto after = [&](const std::set<size_t>& fast_days) {
    return next_verdict(simulate(gpu, 20, [&](size_t day) { return fast_days.contains(day) ? 90 : 100; }),
                        gpu.bench(100));
  };
  for (const std::set<size_t>& lone : {std::set<size_t>{19}, {18}, {7, 19}, {1}}) EXPECT_EQ(after(lone), Verdict::Same);
  EXPECT_EQ(after({17, 18}), Verdict::Slower);
}

TEST(RecentHistory, ASlowdownFailsForEverUnlessItIsAccepted) {
  SimulatedGpu gpu(kRough);
  Points points = simulate(gpu, 400, [](size_t day) { return day < 10 ? 10 : 11; });
  for (size_t day = 10; day < points.size(); day += 1 + day / 20)
    EXPECT_EQ(next_verdict(std::span(points).first(day), points[day]), Verdict::Slower) << day;
  EXPECT_EQ(next_verdict(points, gpu.bench(10)), Verdict::Same);
  points[200].accepted = "why";
  EXPECT_EQ(next_verdict(std::span(points).first(200), points[200]), Verdict::Accepted);
  EXPECT_EQ(next_verdict(std::span(points).first(201), points[201]), Verdict::Same);
  EXPECT_EQ(next_verdict(points, gpu.bench(11)), Verdict::Same);
  EXPECT_EQ(next_verdict(points, gpu.bench(11.7)), Verdict::Slower);
}

TEST(RecentHistory, CreepIsCaughtBeforeTenPercentAndFromThenOn) {
  SimulatedGpu gpu(kRough);
  for (const double daily : {1.0005, 1.002, 1.01, 1.025}) {
    for (const size_t steady : {1, 10}) {
      const auto time_us = [&](size_t day) { return std::pow(daily, std::max(day + 1, steady) - steady); };
      const auto due = steady - 1 + static_cast<size_t>(std::log(1.1) / std::log(daily));
      const Points points = simulate(gpu, due + 40, time_us);
      for (size_t day = due; day < points.size(); ++day)
        EXPECT_EQ(next_verdict(std::span(points).first(day), points[day]), Verdict::Slower) << daily << " " << day;
    }
  }
}

TEST(RecentHistory, OneBuildRaisesUnderOneAlarmInAHundredFromItsFirstDay) {
  for (const Noise& noise : {kRough, Noise{0.03}, Noise{0.005, 0.01}, Noise{0.01, 0.02}, Noise{0.2, 0.1, 0.1}}) {
    for (const size_t days : {10, 500}) {
      SimulatedGpu gpu(noise);
      size_t alarms = 0;
      for (size_t series = 0; series < kCases * kComparisons / days; ++series) {
        Points points = simulate(gpu, days, [](size_t) { return 10; });
        for (HistoryPoint& point : points) point = of_known_build(point);
        alarms += std::ranges::count(verdicts_of(points), Verdict::Slower);
      }
      EXPECT_LE(alarms, kComparisons / 100) << noise.between_processes << " " << noise.between_runs << " " << days;
    }
  }
}

TEST(RecentHistory, FivePercentIsCaughtAtAnyAgeAndFromThenOn) {
  SimulatedGpu gpu(kRough);
  for (const size_t good : {1, 2, 3, 8, 12, 100}) {
    size_t caught = 0;
    for (int round = 0; round < 50; ++round) {
      const auto verdicts = verdicts_of(simulate(gpu, good + 20, [&](size_t day) { return day < good ? 10 : 10.5; }));
      caught += std::ranges::count(verdicts, Verdict::Slower);
    }
    EXPECT_GE(caught, 950) << good;
  }
}

TEST(RecentHistory, ASlowdownThatBringsNoiseWithItGoesOnFailing) {
  SimulatedGpu quiet(Noise{0.003});
  SimulatedGpu noisy(Noise{0.003, 0.06});
  Points points = simulate(quiet, 12, [](size_t) { return 10; });
  std::ranges::copy(simulate(noisy, 60, [](size_t) { return 13; }), std::back_inserter(points));
  EXPECT_EQ(std::ranges::count(verdicts_of(points), Verdict::Slower), 60);
}

TEST(RecentHistory, AFastFirstRunOfOneBuildSetsNoLevel) {
  SimulatedGpu gpu(Noise{0.003});
  Points points = simulate(gpu, 40, [](size_t day) { return day == 0 ? 9 : 10; });
  for (HistoryPoint& point : points) point = of_known_build(point);
  EXPECT_THAT(verdicts_of(points), Each(testing::Ne(Verdict::Slower)));
  points[0].source_hash = "another";
  EXPECT_EQ(std::ranges::count(verdicts_of(points), Verdict::Slower), 39);
}

TEST(Verdicts, WhatAWholeRunSharesRaisesNoAlarm) {
  SimulatedGpu gpu(Noise{0.003, 0.03});
  std::vector<double> logs;
  for (size_t day = 0; day < kRecentPoints; ++day) logs.push_back(std::log(gpu.bench(10).timing.time_us));
  const RunNoise noise = noise_between_runs(logs);
  const auto with_history = [&] {
    const std::array pair{gpu.bench(10), gpu.bench(10)};
    return judge(&pair.front(), &pair.back(), kGate, noise).verdict;
  };
  EXPECT_LE(false_alarms(with_history), kComparisons / 100);

  const auto on_cpu = [run = std::make_shared<HistoryRun>(HistoryRun{
                           .token = "", .started = "", .command = "", .label = "", .on_cpu = true})](double time_us) {
    HistoryPoint point = SimulatedGpu().bench(time_us);
    point.run = run;
    return point;
  };
  EXPECT_EQ(verdict_of(on_cpu(10), on_cpu(14.5)), Verdict::Inconclusive);
  EXPECT_EQ(verdict_of(on_cpu(10), on_cpu(20)), Verdict::Slower);
}

TEST(Verdicts, RestartsAreWantedUntilTheyCanDecide) {
  EXPECT_FALSE(wants_more_restarts({.spread = 0.01, .restarts = 9}, kGate));
  EXPECT_TRUE(wants_more_restarts({.spread = 0.03, .restarts = 9}, kGate));
  EXPECT_FALSE(wants_more_restarts({.spread = 0.03, .restarts = 30}, kGate));
}

TEST(Steps, ASteadyYearWithSpikesHasNone) {
  SimulatedGpu gpu(Noise{0.01, 0.01, 0.02});
  Random random(2);
  const auto spiky = [&](size_t) { return random.unit() < 0.01 ? 14 : 10; };
  EXPECT_LE(count_of(100, [&] { return find_levels(simulate(gpu, 365, spiky)).size() > 1; }), 1);
}

TEST(Steps, NamesThePointAtWhichEachBegan) {
  SimulatedGpu gpu(kRough);
  const auto time_us = [](size_t day) { return day >= 97 ? 9 : day >= 60 && day < 64 ? 11.5 : day >= 20 ? 10.5 : 10; };
  const auto all_named = [&] {
    Points points = simulate(gpu, 100, time_us);
    points[10] = points[19] = failed_point(Status::Wrong);
    std::vector<size_t> begins;
    for (const Level& level : find_levels(points)) begins.push_back(level.gradual ? 0 : level.begin);
    return begins == std::vector<size_t>{0, 20, 60, 64, 97};
  };
  EXPECT_GE(count_of(100, all_named), 95);
}

TEST(Steps, TheBandHoldsNineteenPointsInTwenty) {
  SimulatedGpu gpu(Noise{0.01, 0.01});
  const Points points = simulate(gpu, 2000, [](size_t) { return 10; });
  const Level level = find_levels(points).at(0);
  const auto inside = [&](auto& point) {
    return point.timing.time_us > level.low_us && point.timing.time_us < level.high_us;
  };
  EXPECT_NEAR(static_cast<double>(std::ranges::count_if(points, inside)) / 2000, 0.95, 0.015);
}

TEST(Steps, DriftIsBlamedOnNoPoint) {
  SimulatedGpu gpu(kRough);
  for (const double daily : {1.0003, 1.005, 1.01, 1.02}) {
    const size_t days = daily < 1.001 ? 365 : 40;
    const auto levels = find_levels(simulate(gpu, days, [&](size_t day) { return 10 * std::pow(daily, day); }));
    ASSERT_GT(levels.size(), 1);
    for (const Level& level : std::span(levels).subspan(1)) EXPECT_TRUE(level.gradual) << daily;
  }
}

TEST(Steps, ShortAndFailedSeriesHaveOneLevelOrNone) {
  SimulatedGpu gpu;
  EXPECT_THAT(find_levels({}), IsEmpty());
  EXPECT_THAT(find_levels(Points{failed_point(Status::Wrong)}), IsEmpty());
  const auto stepping = [](size_t day) { return day < 3 ? 10 : 11; };
  for (size_t days = 1; days <= 6; ++days)
    EXPECT_THAT(find_levels(simulate(gpu, days, stepping)), SizeIs(days < 6 ? 1 : 2));
}

}  // namespace
}  // namespace vkb::test
