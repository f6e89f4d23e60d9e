#include "jobs/tuning/lanes.h"

#include <atomic>
#include <latch>
#include <set>
#include <thread>

#include "base/parallel.h"
#include "base/random.h"
#include "jobs/tuning/tuner.h"
#include "ops/registry.h"
#include "search/field.h"
#include "support/devices.h"
#include "support/faulty_sum.h"
#include "support/sandbox.h"

namespace vkb::test {
namespace {

using Use = DeviceLock::Use;

TEST(DeviceLock, NobodyWorksBesideOneThatTimes) {
  DeviceLock lock;
  std::atomic<int> sharing = 0;
  std::atomic<int> timing = 0;
  std::atomic<int> disturbed = 0;
  const auto work = [&](size_t seed) {
    Random random(seed);
    Use held = Use::None;
    for (int step = 0; step < 300; ++step) {
      lock.change(held, static_cast<Use>(random.below(3)));
      if (held == Use::None) continue;
      ++(held == Use::Alone ? timing : sharing);
      std::this_thread::sleep_for(std::chrono::microseconds(20));
      if (timing > 1 || (timing == 1 && sharing > 0)) ++disturbed;
      --(held == Use::Alone ? timing : sharing);
    }
    lock.change(held, Use::None);
  };
  parallel_for(5, work, 5);
  EXPECT_EQ(disturbed, 0);
}

TEST(LaneCount, IsOneWhereTheCoresWouldShowInTheTimesOrMemoryIsShort) {
  const std::vector<Case> cases(8, parse_case(kSmallSum));
  DeviceInfo device = minimal_gpu();
  device.properties["memory_bytes"] = int64_t{24} << 30;
  if (free_memory_bytes() > uint64_t{5} << 30) {
    EXPECT_EQ(lane_count(device, cases, 6), 2);
  }
  EXPECT_EQ(lane_count(device, cases, 2), 1);
  EXPECT_EQ(lane_count(device, {cases[0]}, 64), 1);
  device.type = "integrated";
  EXPECT_EQ(lane_count(device, cases, 64), 1);
  device.type = "discrete";
  device.properties["memory_bytes"] = int64_t{8} << 30;
  EXPECT_EQ(lane_count(device, cases, 64), 1);
}

class InLanes : public Sandbox {
 protected:
  Lanes lanes_{open_lavapipe(), 3, {}};
};

TEST_F(InLanes, CompilingOverlapsAndTheRestTakesTurns) {
  std::latch all_compile(3);
  std::atomic<int> on_turn = 0;
  std::vector<size_t> started;
  lanes_.for_each(3, [&](Workbench& bench, size_t i) {
    started.push_back(i);
    bench.compile_aside([&] { all_compile.arrive_and_wait(); });
    EXPECT_EQ(++on_turn, 1);
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    --on_turn;
  });
  EXPECT_EQ(started, (std::vector<size_t>{0, 1, 2}));
}

TEST_F(InLanes, AFailureStartsNoFurtherCaseAndIsReported) {
  size_t started = 0;
  const auto fail = [&](Workbench&, size_t) { throw input_error("case {} is bad", started++); };
  EXPECT_THROW(lanes_.for_each(10, fail), Error);
  EXPECT_EQ(started, 1);
}

TEST_F(InLanes, EveryCaseGetsARightWinnerOfItsOwn) {
  const TuneSettings settings{.kernels = {load_kernel(std::filesystem::path(faulty_sum_manifest()))},
                              .overrides = {{"FAULT", {NoFault, SkipsWork}}, {"TWIN", {0}}},
                              .effort = {.budget = 4, .finalists = 2, .rounds = 5}};
  Database database(database_file());
  database.select(lanes_.bench().device());
  database.begin_run("run", {});
  std::vector<Case> cases;
  for (int64_t rows = 3; rows < 8; ++rows) cases.push_back(parse_case(kSmallSum).with("ne", IntList{300, rows, 1, 1}));
  std::set<const Workbench*> used;
  lanes_.for_each(cases.size(), [&](Workbench& bench, size_t i) {
    used.insert(&bench);
    const CaseResult result = tune_case(bench, database, settings, {cases[i]}, kNoDeadline).at(0);
    ASSERT_TRUE(result.best);
    for (const Measured& variant : result.variants)
      EXPECT_EQ(variant.outcome.ok(), to_text(variant.config.at("FAULT")) == "0") << variant.label();
  });
  EXPECT_EQ(used.size(), 3);
  for (const Case& shape : cases) EXPECT_TRUE(database.best({shape}, Precision::F32)) << shape.text();
}

TEST_F(InLanes, ACrashCostsItsOwnVariantOnly) {
  const Case shape = parse_case(kSmallSum);
  const KernelPtr kernel = load_kernel(std::filesystem::path(faulty_sum_manifest()));
  lanes_.for_each(6, [&](Workbench& bench, size_t i) {
    Config config = Variants(kernel, shape, bench.device()).default_config();
    config["FAULT"] = int64_t{i % 3 == 0 ? Crashes : NoFault};
    const Plan plan = bench.build({{kernel, config, Precision::F32}}, shape).front().plan;
    for (uint64_t seed = 1; seed < 3; ++seed)
      EXPECT_EQ(bench.check(ordinary_problem(shape, seed), plan, {}).status, i % 3 == 0 ? Status::Crashed : Status::Ok);
  });
}

TEST_F(InLanes, RoundsThatBeginTogetherKeepTheirOwnSamples) {
  std::latch all_ready(3);
  lanes_.for_each(3, [&](Workbench& bench, size_t i) {
    const Case shape = parse_case(kSmallSum);
    const Candidate built = bench.build({baseline_of(shape, bench.device()).value()}, shape).front();
    bench.compile_aside([&] { all_ready.arrive_and_wait(); });
    const auto timed = bench.time_in_rounds(ordinary_problem(shape, 1), {&built.plan}, CacheMode::Warm, 3 + i, 1);
    EXPECT_EQ(timed.at(0).samples_us.size(), 3 + i);
  });
}

TEST_F(InLanes, ACaseGetsItsShareOfEveryLaneButNoMoreThanOne) {
  EXPECT_DOUBLE_EQ(lanes_.share(1, 11), 0.25);
  EXPECT_DOUBLE_EQ(lanes_.share(1, 1), 1);
  EXPECT_DOUBLE_EQ(lanes_.share(1, 0, 0.25), 0.8);
}

}  // namespace
}  // namespace vkb::test
