#include "ops/registry.h"
#include "search/field.h"
#include "support/edited.h"
#include "support/faulty_sum.h"
#include "support/history_sandbox.h"
#include "support/unchecked_winner.h"

namespace vkb::test {
namespace {

class Bench : public Sandbox {
 protected:
  void crown(const KernelPtr& kernel, const Config& config, const std::string& case_text = kRows) {
    Database database(database_file());
    database.select(device_);
    store_unchecked_winner(database, parse_case(case_text), kernel, config);
  }
  void crown(Fault fault, const std::string& case_text = kRows) {
    crown(load_kernel(std::filesystem::path(faulty_sum_manifest())), {{"FAULT", fault}, {"TWIN", 0}}, case_text);
  }
  static Json bench(const std::string& label, const Arguments& more = {}, ExitCode code = ExitCode::Done) {
    return vkbench_json(Arguments{"bench", "--label", label, "--restarts", "2"} + more, code);
  }

  DeviceInfo device_ = open_lavapipe()->device();
};

TEST_F(Bench, RecordsAPointWithItsSamplesAndWhatItWasMeasuredUnder) {
  crown(NoFault);
  const Json report = bench("v1", {"--commit", "abc1234"});
  const Json& result = report.at("results").at(0);
  EXPECT_EQ(result.at("kernel"), "faulty_sum");
  EXPECT_THAT(result.at("samples_us"), AllOf(SizeIs(2), Each(SizeIs(9))));
  EXPECT_THAT(query("SELECT run || label || git_commit || driver || compiler || verified AS value FROM history_points "
                    "JOIN kernels USING (source_hash) WHERE ci_low_us <= time_us AND time_us <= ci_high_us"),
              ElementsAre(report.at("run").get<std::string>() + "v1abc1234" + device_.driver_version +
                          Compiler::version() + "reference"));
  EXPECT_EQ(count_rows("measurements"), 1);
  expect_sound_database();
}

TEST_F(Bench, AWrongWinnerIsNoLongerServedAndNeverDropsOutOfSight) {
  crown(FailsOnLargeValues);
  crown(NoFault, "SUM_ROWS(ne=[64,2,1,1])");
  for (const char* label : {"found", "next"}) {
    const Json results = bench(label, {}, ExitCode::CheckFailed).at("results");
    EXPECT_EQ(results.at(0).at("status"), "ok");
    EXPECT_EQ(results.at(1).at("status"), "wrong");
    EXPECT_EQ(results.at(1).at("time_us"), nullptr);
    complaint({"lookup", "--case", kRows}, ExitCode::CheckFailed);
  }
  EXPECT_EQ(vkbench_json({"compare", "found", "next"}, ExitCode::CheckFailed).at("results").at(0).at("verdict"),
            "wrong");
}

TEST_F(Bench, TimesTodaysSourceWithTheStoredParameters) {
  const KernelPtr today = *std::ranges::find(builtin_kernels(), "SUM_ROWS", &Kernel::op);
  Sources earlier = today->sources;
  earlier.files.at(earlier.manifest) += "optimize = true\n";
  Config config = Variants(today, parse_case(kRows), device_).default_config();
  std::get<int64_t>(config.at("BLOCK_SIZE")) *= 2;
  crown(load_kernel(earlier), config);
  const Json result = bench("edited").at("results").at(0);
  EXPECT_EQ(result.at("source_hash"), today->source_hash);
  EXPECT_EQ(result.at("config"), Json(config));
}

TEST_F(Bench, SeesAnEditThatBreaksAnOwnKernel) {
  bench("before", faulty_sum());
  crown(NoFaultEither);
  std::string shader = read_file(test_file("kernels/faulty_sum.comp"));
  write("faulty_sum.comp", shader.replace(shader.find("return sum;"), 6, "return 2 *"));
  const std::string manifest = write("faulty_sum.toml", read_file(faulty_sum_manifest()));
  const Json edited = bench("after", {"--kernel", manifest, "--tuned"}, ExitCode::CheckFailed).at("results").at(0);
  EXPECT_EQ(edited.at("config").at("FAULT"), NoFaultEither);
  EXPECT_THAT(vkbench({"compare", "before", "after"}).out, AllOf(HasSubstr("1 wrong"), HasSubstr("shader ")));
  EXPECT_EQ(vkbench({"lookup", "--case", kRows}).exit_code, 0);
}

TEST_F(Bench, SaysWhenAnOwnKernelsFilesAreNotWhatItTimes) {
  crown(NoFault);
  const auto notes = [&](const Arguments& more) { return vkbench(Arguments{"bench", "--restarts", "1"} + more).err; };
  EXPECT_THAT(notes({}), HasSubstr("faulty_sum was timed as the database stores it"));
  EXPECT_THAT(notes({"--kernel", faulty_sum_manifest(), "--tuned"}),
              AllOf(HasSubstr("Recorded as"), Not(HasSubstr("as the database stores it"))));
}

TEST_F(Bench, ABareOneFollowsAnOwnKernelsFilesThroughAnEditAndBack) {
  const std::string good = read_file(test_file("kernels/faulty_sum.comp"));
  write("faulty_sum.comp", good);
  const std::string manifest = write("faulty_sum.toml", read_file(faulty_sum_manifest()));
  const Arguments run{"run", "--kernel", manifest, "--set", "FAULT=0", "--set", "TWIN=0", "--case", kRows};
  vkbench_json(run);
  // So that it is the winner whatever the times.
  crown(NoFault);
  const auto kinds = [&] { return vkbench_json({"report", "--output", path("report.html")}).at("findings").dump(); };

  write("faulty_sum.comp", edited(good, {{"return sum;", "return 2 * sum;"}}));
  EXPECT_EQ(bench("edited", {}, ExitCode::CheckFailed).at("results").at(0).at("status"), "wrong");
  EXPECT_THAT(kinds(), HasSubstr("failed_variants"));
  std::filesystem::remove(path("faulty_sum.comp"));
  vkbench_json({"merge", "--output", path("moved/all.db"), database_file()});
  EXPECT_THAT(bench("moved", {"--db", path("moved/all.db")}, ExitCode::CheckFailed).dump(),
              HasSubstr("its files have changed"));
  write("faulty_sum.toml", "schema = ");
  EXPECT_THAT(bench("damaged", {}, ExitCode::CheckFailed).dump(), HasSubstr("its files have changed"));

  write("faulty_sum.comp", good);
  write("faulty_sum.toml", read_file(faulty_sum_manifest()));
  bench("reverted");
  EXPECT_THAT(kinds(), AllOf(Not(HasSubstr("failed_variants")), Not(HasSubstr("stale"))));
}

TEST_F(Bench, AddsRestartsForACaseThatTheyLeaveUndecidedUntilItsTimeIsUp) {
  crown(NoFault);
  const auto restarts = [](const char* threshold, const char* limit) {
    return bench(threshold, {"--threshold", threshold, "--time-limit", limit})
        .at("results")
        .at(0)
        .at("samples_us")
        .size();
  };
  EXPECT_GT(restarts("0%", "8s"), 2);
  EXPECT_EQ(restarts("0%", "1ms"), 2);
  EXPECT_EQ(restarts("1e300%", "8s"), 2);
}

TEST_F(Bench, TunedTimesTheNamedKernelEvenWhereAnotherWon) {
  const Question question{parse_case(kRows)};
  Measured winner = baseline_of(question.shape, device_).value();
  crown(winner.kernel, winner.config);
  const Arguments tuned{"--kernel", faulty_sum_manifest(), "--tuned"};
  EXPECT_THAT(complaint(Arguments{"bench"} + tuned, ExitCode::CheckFailed), HasSubstr("no tuned parameters"));

  Measured own{load_kernel(std::filesystem::path(faulty_sum_manifest())), {{"FAULT", 0}, {"TWIN", 7}}};
  Database database(database_file());
  database.select(device_);
  database.begin_run("run", {});
  for (Measured* finalist : {&winner, &own}) {
    finalist->outcome.samples_us = {1};
    database.record(question, Stage::Confirm, *finalist);
  }
  database.record(question, Precision::F32, {winner, own, winner, ""});
  EXPECT_EQ(bench("own", tuned).at("results").at(0).at("config").at("TWIN"), 7);
}

TEST_F(Bench, AnOpWithoutAReferenceStaysMarkedOnceItsManifestIsGone) {
  write("twice.comp", R"(#version 450
    layout(binding = 0) readonly buffer Source { float source[]; };
    layout(binding = 1) writeonly buffer Result { float result[]; };
    void main() { result[gl_WorkGroupID.x] = 2 * source[gl_WorkGroupID.x]; })");
  const std::string manifest = write("twice.toml", R"(schema = 1
    name = "twice"
    op = { name = "TWICE", keys = { n = 4 }, sources = [{ ne = ["n"] }], dst = { ne = ["n"] } }
    pass = [{ shader = "twice.comp", bind = ["src0", "dst"], groups = ["n", "1", "1"] }])");
  EXPECT_EQ(bench("a", {"--kernel", manifest}).at("results").at(0).at("verified"), "default");
  std::filesystem::remove(manifest);
  EXPECT_THAT(vkbench({"compare", "--case", "TWICE"}).out, HasSubstr("checked only against the default"));
  for (const char* format : {"github", "ggml-sql"})
    EXPECT_THAT(vkbench({"export", "--format", format}).out, HasSubstr("verified: default"));
}

TEST_F(Bench, NothingToTimeIsNeverASuccess) {
  EXPECT_THAT(complaint({"bench"}, ExitCode::CheckFailed), HasSubstr("vkbench run"));
  EXPECT_THAT(complaint({"bench", "--op", "MAT_MUL"}), HasSubstr("MUL_MAT"));
  EXPECT_THAT(complaint({"bench", "--kernel", "builtin", "--op", "SUM_ROWS"}), HasSubstr("one kernel for each case"));
  crown(NoFault);
  EXPECT_THAT(complaint({"bench", "--cache", "cold"}, ExitCode::CheckFailed), HasSubstr("nothing to time"));
  EXPECT_THAT(complaint({"bench", "--op", "SOFT_MAX"}, ExitCode::CheckFailed), HasSubstr("SOFT_MAX"));
  EXPECT_THAT(complaint(Arguments{"bench"} + faulty_sum({NoFault, SkipsWork})), HasSubstr("several values"));
  EXPECT_EQ(count_rows("history"), 0);
}

// Each process has a speed of its own, and one of them may get a wrong result.
class Processes final : public Runner {
 public:
  const DeviceInfo& device() const override { return device_; }
  void load(const Problem& /*problem*/) override {}
  void prepare(const std::vector<const Plan*>& /*plans*/) override {}
  Outcome check(const Plan& /*plan*/, const CheckRequest& /*request*/) override {
    return process == wrong_in ? Outcome{Status::Wrong, "a race"} : Outcome{};
  }
  Outcome time(const Plan& /*plan*/, const TimingRequest& /*request*/) override {
    ++timings;
    return {.samples_us = {100.0 + process}, .batch = 1};
  }

  Snapshot measure() {
    const Measured variant{load_kernel(std::filesystem::path(faulty_sum_manifest())), {{"FAULT", 0}, {"TWIN", 0}}};
    Workbench bench(*this, 1);
    return measure_subjects(
        bench, {{parse_case(kRows), Precision::F32, variant}, {parse_case(kRows), Precision::F16, variant}},
        {.restarts = 3,
         .restart_worker = [&] { ++process; },
         .on_failure = [&](auto&, const Measured& failed) { failures.push_back(failed.outcome.reason); }});
  }

  int process = 0;
  int wrong_in = -1;
  int timings = 0;
  std::vector<std::string> failures;

 private:
  DeviceInfo device_ = minimal_gpu();
};

TEST(Restarts, AWinnerOfBothClassesIsTimedOnceInEachProcess) {
  Processes processes;
  const Snapshot points = processes.measure();
  EXPECT_EQ(processes.timings, 3);
  ASSERT_THAT(points, SizeIs(2));
  for (const auto& [key, point] : points)
    EXPECT_THAT(point.samples_us, ElementsAre(ElementsAre(100), ElementsAre(101), ElementsAre(102)));
}

TEST(Restarts, AFailureInTheLastProcessVoidsTheTimesOfAll) {
  Processes processes;
  processes.wrong_in = 2;
  const HistoryPoint point = processes.measure().begin()->second;
  EXPECT_EQ(point.status, Status::Wrong);
  EXPECT_THAT(point.samples_us, IsEmpty());
  EXPECT_THAT(processes.failures, ElementsAre("a race"));
}

TEST_F(Bench, AKernelThatWasFoundWrongSinceFailsTheGate) {
  const Arguments verify = Arguments{"verify"} + faulty_sum({FailsOnLargeValues});
  crown(FailsOnLargeValues);
  std::filesystem::copy_file(database_file(), path("old.db"));
  const auto verdict = [](const Arguments& names) {
    return vkbench_json(Arguments{"compare"} + names, ExitCode::CheckFailed).at("results").at(0).at("verdict");
  };
  vkbench_json(verify, ExitCode::CheckFailed);
  EXPECT_EQ(verdict({path("old.db"), database_file()}), "wrong");
  {
    Database database(database_file());
    History history(database);
    const Snapshot unsuspected = History(*std::make_unique<Database>(path("old.db"))).winners();
    history.add({.token = "", .started = "", .command = "bench", .label = "lucky", .compiler = Compiler::version()},
                device_, unsuspected);
  }
  EXPECT_EQ(verdict({"lucky", "lucky"}), "wrong");
  EXPECT_EQ(verdict({}), "wrong");

  vkbench_json(verify + Arguments{"--db", path("new.db")}, ExitCode::CheckFailed);
  EXPECT_THAT(Database(path("new.db")).devices(), SizeIs(1));
}

TEST_F(Bench, ALabelThatIsUsedAgainLosesTheCasesThatTheKernelNowRefuses) {
  write("faulty_sum.comp", read_file(test_file("kernels/faulty_sum.comp")));
  const std::string manifest = read_file(faulty_sum_manifest());
  const Arguments work{"--kernel", write("a.toml", manifest), "--workload",
                       write("list", kRows + "\nSUM_ROWS(ne=[8,6,1,1])")};
  bench("mine", work);
  write("a.toml", "constraints = ['ne[0] > 8']\n" + manifest);
  EXPECT_THAT(bench("other", work).at("results"), SizeIs(1));
  EXPECT_EQ(bench("mine", work, ExitCode::CheckFailed).at("results").at(1).at("status"), "skipped");
  EXPECT_THAT(bench("mine", work).at("results"), SizeIs(1));
}

TEST_F(Bench, ShardsAndAllDevicesJoinOneLabel) {
  crown(NoFault);
  crown(NoFault, "SUM_ROWS(ne=[64,2,1,1])");
  EXPECT_THAT(bench("v1", {"--shard", "1/2"}).at("results"), SizeIs(1));
  EXPECT_THAT(bench("v1", {"--shard", "2/2", "--device", "all"}).at("results"), SizeIs(1));
  EXPECT_THAT(vkbench_json({"compare", "v1", "v1"}).at("results"), SizeIs(2));
  EXPECT_THAT(bench("v2", {"--shard", "3/3"}).at("results"), IsEmpty());
  EXPECT_THAT(complaint({"bench", "--label", "\xff"}), HasSubstr("UTF-8"));
}

TEST_F(Bench, NoOutputReplacesADatabaseButATableReplacesATable) {
  crown(NoFault);
  const std::string other = path("other.db");
  std::filesystem::copy_file(database_file(), other);
  for (const Arguments& command : {Arguments{"export", "--format", "table"},
                                   {"export", "--format", "csv"},
                                   {"report"},
                                   {"eval", "--case", kRows, "--inputs", path("in")}}) {
    EXPECT_THAT(complaint(command + Arguments{"--output", other}), HasSubstr("is a database"));
  }
  EXPECT_EQ(read_file(other), read_file(database_file()));
  for (int time = 0; time < 2; ++time) vkbench_json({"export", "--format", "table", "--output", path("table")});
}

TEST_F(Bench, TheGateTrialAllowsOneAlarmAndOneMissAndNoLargerSlowdown) {
  vkbench_json({"verify", "--kernel", test_file("gate/slowed_sum.toml"), "--set", "EXTRA=0,150", "--case",
                "SUM_ROWS(ne=[70,40,1,1])"});
  const auto trial = [&](const std::string& alarms, const std::string& missed, const std::string& ratio) {
    set_variable("ALARMS", alarms);
    set_variable("MISSED", missed);
    set_variable("RATIO", ratio);
    return Child(test_file("gate/try.py"), {test_file("data/mock-gate"), "--idle", "0"}).wait();
  };
  const Finished met = trial("same-0,same-14", "slowed-19", "1.05");
  EXPECT_EQ(met.exit_code, 0) << met;
  EXPECT_THAT(met.out, AllOf(HasSubstr("1 alarms in 105"), HasSubstr("5.0% slower, caught 19 times in 20")));
  EXPECT_EQ(trial("same-0,same-14 same-3,same-4", "", "1.05").exit_code, 1);
  EXPECT_EQ(trial("", "slowed-0 slowed-19", "1.05").exit_code, 1);
  EXPECT_EQ(trial("", "", "1.06").exit_code, 1);
}

}  // namespace
}  // namespace vkb::test
