#include "jobs/tuning/tuner.h"

#include "ops/registry.h"
#include "support/devices.h"
#include "support/edited.h"
#include "support/faulty_sum.h"
#include "support/sandbox.h"

namespace vkb::test {
namespace {

constexpr int64_t kBaseline = -1;

// lavapipe checks the plans; the times and the device's identity are the test's.
class ScriptedRunner final : public Runner {
 public:
  const DeviceInfo& device() const override { return identity; }
  void load(const Problem& problem) override { real_->load(problem); }
  void prepare(const std::vector<const Plan*>& plans) override { real_->prepare(plans); }

  Outcome check(const Plan& plan, const CheckRequest& request) override {
    if (twin_of(plan) == 0 && ++checks_of_twin_0 == race_at_check) return {Status::Wrong, "an update was lost"};
    return real_->check(plan, request);
  }

  Outcome time(const Plan& plan, const TimingRequest& request) override {
    const int64_t twin = twin_of(plan);
    timed_faults.push_back(twin == kBaseline ? 0 : std::stoi(plan.passes[0].defines.at("FAULT")));
    if (twin == twin_with_bad_stamps) return {Status::Skipped, "the driver's timestamps were invalid"};
    slowdown_ *= drift_per_sample;
    // Every fault makes a kernel faster.
    const double time_us = twin == kBaseline ? 1000 : twin_us.at(twin) / (timed_faults.back() == 0 ? 1 : 10);
    return {.samples_us = std::vector(request.samples, time_us * slowdown_), .batch = 1};
  }

 private:
  static int64_t twin_of(const Plan& plan) {
    return plan.passes[0].shader == "faulty_sum.comp" ? int64_t{plan.passes[0].push[2]} : kBaseline;
  }

  std::unique_ptr<Worker> real_ = open_lavapipe();
  double slowdown_ = 1;

 public:
  DeviceInfo identity = real_->device();
  std::vector<double> twin_us{10, 20, 30};
  double drift_per_sample = 1;
  int race_at_check = 0;
  std::optional<int64_t> twin_with_bad_stamps;

  int checks_of_twin_0 = 0;
  std::vector<int> timed_faults;
};

class Tuning : public Sandbox {
 protected:
  CaseResult tune(const std::string& case_text = kSmallSum, double deadline = kNoDeadline) {
    Database database(database_file());
    database.select(runner_.device());
    database.begin_run("run", {});
    Workbench bench(runner_, 1, {.note = [&](const std::string& note) { notes_ += note + "\n"; }});
    return tune_case(bench, database, settings_, {parse_case(case_text)}, deadline).at(0);
  }

  std::string stored_winner(const std::string& case_text = kSmallSum) {
    Database database(database_file());
    database.select(runner_.device());
    const auto choice = database.best({parse_case(case_text)}, Precision::F32);
    return choice ? choice->winner.label() : "none";
  }

  ScriptedRunner runner_;
  TuneSettings settings_{.kernels = {load_kernel(std::filesystem::path(faulty_sum_manifest()))},
                         .overrides = {{"TWIN", {0, 1, 2}}},
                         .effort = {.budget = 20, .finalists = 3, .rounds = 21}};
  std::string notes_;
};

TEST_F(Tuning, TheFastestRightVariantWinsWithTheTimesOfItsConfirmation) {
  runner_.twin_us = {30, 10, 20};
  const CaseResult result = tune();
  EXPECT_EQ(stored_winner(), "faulty_sum FAULT=0 TWIN=1");
  EXPECT_THAT(result.best.value().outcome.samples_us, SizeIs(settings_.effort.rounds));
  EXPECT_TRUE(result.baseline.value().kernel->baseline);
}

TEST_F(Tuning, ASearchEndsOnceItHasStalledAndNotWhileItGains) {
  runner_.twin_us.assign(30, 10);
  settings_.overrides.clear();
  for (int64_t twin = 0; twin < std::ssize(runner_.twin_us); ++twin) settings_.overrides["TWIN"].emplace_back(twin);
  settings_.effort.stall = 6;
  const auto screened = [&] { return count_rows("measurements WHERE stage = 'screen'"); };
  tune();
  EXPECT_THAT(screened(), AllOf(testing::Ge(7), testing::Le(9)));

  std::filesystem::remove(database_file());
  runner_.drift_per_sample = 0.98;
  tune();
  EXPECT_EQ(screened(), settings_.effort.budget);
}

TEST_F(Tuning, WhereTheWinnerNeedsZeroedScratchTheBestWithoutIsKeptToo) {
  Sources sources = settings_.kernels.at(0)->sources;
  std::string& manifest = sources.files.at(sources.manifest);
  manifest = edited(manifest, {{"[scratch]", "[scratch]\nclean = { bytes = 8, zeroed = true }"},
                               {R"("spare"])", R"("spare", "TWIN < 2 ? 'clean' : 'spare'"])"}});
  settings_.kernels = {load_kernel(sources)};
  tune();
  EXPECT_EQ(stored_winner(), "faulty_sum FAULT=0 TWIN=0");
  EXPECT_THAT(query("SELECT config AS value FROM choices JOIN measurements m ON m.id = plain_id"),
              ElementsAre(HasSubstr(R"("TWIN":2)")));
}

TEST_F(Tuning, AWrongVariantIsNeverTimedOrStoredAsBest) {
  settings_.overrides = {{"FAULT", {SkipsWork, WritesNothing, OverrunsOutput, ChangesInput, NoFault}}};
  tune();
  EXPECT_THAT(runner_.timed_faults, AllOf(Not(IsEmpty()), Each(NoFault)));
  EXPECT_EQ(count_rows("measurements WHERE status = 'wrong' AND median_us IS NULL"), 4);
  EXPECT_EQ(stored_winner(), "faulty_sum FAULT=0 TWIN=0");
}

TEST_F(Tuning, AFinalistThatPassedScreeningMeetsHardInputsAndRepeatedRuns) {
  settings_.overrides = {{"FAULT", {NoFault, FailsOnLargeValues, FailsOnSecondRun}}};
  tune();
  EXPECT_EQ(count_rows("measurements WHERE stage = 'screen' AND status = 'ok'"), 3);
  EXPECT_THAT(notes_, AllOf(HasSubstr("[far above zero inputs"), HasSubstr("only in run 2")));
  EXPECT_EQ(stored_winner(), "faulty_sum FAULT=0 TWIN=0");
}

TEST_F(Tuning, AVariantThatIsRightAtOneShapeOnlyIsNotServed) {
  settings_.overrides = {{"FAULT", {NoFault, DropsTail}}};
  tune();
  EXPECT_THAT(notes_, HasSubstr("FAULT=10 TWIN=0: at the neighbouring shape"));
  EXPECT_EQ(stored_winner(), "faulty_sum FAULT=0 TWIN=0");
  EXPECT_EQ(stored_winner("SUM_ROWS(ne=[68,6,1,1])"), "none");
}

TEST_F(Tuning, OneFailureInAnyOfItsChecksRejectsAFinalist) {
  settings_.overrides = {{"TWIN", {0, 1}}};
  tune();
  ASSERT_EQ(stored_winner(), "faulty_sum FAULT=0 TWIN=0");
  const int checks = runner_.checks_of_twin_0;
  ASSERT_GT(checks, 3);
  for (runner_.race_at_check = 1; runner_.race_at_check <= checks; ++runner_.race_at_check) {
    std::filesystem::remove(database_file());
    runner_.checks_of_twin_0 = 0;
    tune();
    EXPECT_EQ(stored_winner(), "faulty_sum FAULT=0 TWIN=1") << "with a race at check " << runner_.race_at_check;
  }
}

TEST_F(Tuning, ARaceThatShowedOnceIsRememberedEvenUnderForce) {
  runner_.race_at_check = 3;
  tune();
  settings_.force = true;
  tune();
  EXPECT_EQ(runner_.checks_of_twin_0, 3);
  EXPECT_EQ(stored_winner(), "faulty_sum FAULT=0 TWIN=1");
}

TEST_F(Tuning, TheIncumbentStaysWhenDriftMakesItsTwinsLookFaster) {
  tune();
  ASSERT_EQ(stored_winner(), "faulty_sum FAULT=0 TWIN=0");
  runner_.twin_us = {10, 10, 10};
  settings_.force = true;
  // About 20% over the screening and the rounds.
  for (const double drift : {0.998, 1.002}) {
    runner_.drift_per_sample = drift;
    EXPECT_FALSE(tune().up_to_date);
    EXPECT_EQ(stored_winner(), "faulty_sum FAULT=0 TWIN=0");
  }
}

TEST_F(Tuning, AVariantWithoutValidTimestampsDoesNotWin) {
  runner_.twin_with_bad_stamps = 0;
  tune();
  EXPECT_EQ(stored_winner(), "faulty_sum FAULT=0 TWIN=1");
}

TEST_F(Tuning, OneGpuUnderTwoDriversHasTwoWinners) {
  const DeviceInfo first = runner_.identity;
  tune();
  ++runner_.identity.properties.at("driver_id");
  EXPECT_EQ(stored_winner(), "none");
  runner_.twin_us = {30, 20, 10};
  tune();
  EXPECT_EQ(stored_winner(), "faulty_sum FAULT=0 TWIN=2");
  runner_.identity = first;
  EXPECT_EQ(stored_winner(), "faulty_sum FAULT=0 TWIN=0");
  EXPECT_TRUE(tune().up_to_date);
}

TEST_F(Tuning, AfterADriverUpdateOnlyForceSearchesAgain) {
  tune();
  runner_.identity.driver_version = "next";
  runner_.twin_us = {30, 20, 10};
  tune();
  EXPECT_THAT(notes_, AllOf(HasSubstr("stale: the driver changed from"), HasSubstr("to next")));
  EXPECT_EQ(stored_winner(), "faulty_sum FAULT=0 TWIN=0");
  settings_.force = true;
  tune();
  EXPECT_EQ(stored_winner(), "faulty_sum FAULT=0 TWIN=2");
}

TEST_F(Tuning, AFinishedSearchMeasuresNothingAgain) {
  tune();
  runner_.timed_faults.clear();
  const CaseResult again = tune();
  EXPECT_TRUE(again.up_to_date);
  EXPECT_THAT(again.variants, SizeIs(3));
  EXPECT_THAT(runner_.timed_faults, IsEmpty());
}

TEST_F(Tuning, KeepsToTheBudget) {
  settings_.effort.budget = 2;
  EXPECT_THAT(tune().variants, SizeIs(2));
}

TEST_F(Tuning, ASearchOutOfTimeStillConfirmsAWinnerAndIsContinuedLater) {
  const CaseResult hurried = tune(kSmallSum, now_seconds());
  EXPECT_THAT(hurried.variants, SizeIs(1));
  EXPECT_THAT(hurried.best.value().outcome.samples_us, SizeIs(settings_.effort.rounds));
  EXPECT_THAT(tune().variants, SizeIs(3));
  EXPECT_EQ(count_rows("measurements WHERE stage = 'screen'"), 3);
}

}  // namespace
}  // namespace vkb::test
