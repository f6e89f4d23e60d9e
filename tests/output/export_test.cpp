#include "base/text.h"
#include "ops/registry.h"
#include "search/recorded_space.h"
#include "support/history_sandbox.h"
#include "support/inline_kernel.h"

namespace vkb::test {
namespace {

class Export : public HistorySandbox {
 protected:
  static std::string exported(const std::string& format, const Arguments& more = {}) {
    const Finished finished = vkbench(Arguments{"export", "--format", format} + more);
    EXPECT_EQ(finished.exit_code, 0) << finished;
    return finished.out;
  }
  static Json exported_json(const std::string& format, const Arguments& more = {}) {
    return Json::parse(exported(format, more));
  }

  Measured variant(int64_t id, Outcome outcome) const {
    return {kernel_, {{"ID", id}}, Precision::F32, std::move(outcome)};
  }
  void record(Stage stage, const Measured& measured) {
    Database database(database_file());
    database.select(device_);
    database.begin_run("run", {});
    database.record(question_, stage, measured);
    if (stage == Stage::Confirm) database.record(question_, Precision::F32, {measured, measured, std::nullopt, ""});
  }
  void tune() { record(Stage::Confirm, variant(1, {.nmse = 1e-12, .samples_us = {3, 1, 2}, .batch = 5})); }

  KernelPtr kernel_ = inline_kernel("params.ID = { values = [1, 2, 3] }" + inline_pass());
  Question question_{parse_case(kRows)};
};

TEST_F(Export, EveryCsvRowHasTimeSpreadErrorConfigurationAndDeviceWithoutAnyHistory) {
  tune();
  EXPECT_THAT(
      split_lines(trim(exported("csv"))),
      ElementsAre(StartsWith("case,precision,cache,device,driver,kernel,config,time_us,ci_low_us,ci_high_us,"
                             "restarts,nmse,verified,"),
                  StartsWith('"' + kRows +
                             R"(",f32,warm,"Minimal GPU","1.0","inline","{""ID"":1}",2,1,3,1,1e-12,"reference",)")));
}

TEST_F(Export, EachDashboardGetsItsOwnUnit) {
  tune();
  EXPECT_EQ(exported_json("bmf"),
            Json({{kRows, {{"latency", {{"value", 2000}, {"lower_value", 1000}, {"upper_value", 3000}}}}}}));
  const Json github = exported_json("github").at(0);
  EXPECT_EQ(github.at("value"), 2);
  EXPECT_EQ(github.at("unit"), "us");
  const Json gbench = exported_json("gbench");
  EXPECT_EQ(gbench.at("context").at("json_schema_version"), 1);
  ASSERT_THAT(gbench.at("benchmarks"), SizeIs(3));
  EXPECT_NEAR(gbench.at("benchmarks").at(0).at("real_time"), 3, 1e-9);
  EXPECT_EQ(gbench.at("benchmarks").at(0).at("time_unit"), "us");
}

TEST_F(Export, ASeriesKeepsItsNameWhenTheWinnerChanges) {
  for (const char* winner : {"first", "second"}) {
    HistoryPoint point = gpu_.bench(10);
    point.kernel = winner;
    add(winner, {{{"", kRows}, point}, {{"", kOwnOp, Precision::F16, CacheMode::Cold}, point}});
  }
  const std::vector<std::string> names{kOwnOp + "/f16/cold", kRows};
  for (const char* label : {"first", "second"}) {
    const Json github = exported_json("github", {"--label", label});
    const Json gbench = exported_json("gbench", {"--label", label}).at("benchmarks");
    ASSERT_THAT(gbench, SizeIs(2 * kDefaultRestarts));
    for (size_t i = 0; i < names.size(); ++i) {
      EXPECT_EQ(github.at(i).at("name"), names[i]);
      EXPECT_THAT(github.at(i).at("extra").get<std::string>(), StartsWith(label));
      EXPECT_EQ(gbench.at(i * kDefaultRestarts).at("name"), names[i]);
      EXPECT_TRUE(exported_json("bmf", {"--label", label}).contains(names[i]));
    }
  }
  EXPECT_EQ(query("SELECT series AS value FROM history_latest ORDER BY series"), names);
  EXPECT_THAT(split_lines(trim(exported("csv", {"--history"}))), SizeIs(5));
}

TEST_F(Export, AKernelThatWasFoundWrongHasNoTimeInAnyFormatOrView) {
  tune();
  HistoryPoint point = gpu_.bench(1);
  point.source_hash = kernel_->source_hash;
  point.config = R"({"ID":1})";
  {
    Database database(database_file());
    History(database).add(
        {.token = "", .started = "", .command = "bench", .label = "a", .compiler = Compiler::version()}, device_,
        {{{"", kRows}, point}, {{"", kOwnOp}, failed_point(Status::Wrong)}});
  }
  EXPECT_THAT(exported("csv"), AllOf(HasSubstr(kRows), Not(HasSubstr(kOwnOp))));
  const std::string timed = "SELECT series AS value FROM history_points WHERE coalesce(time_us, ci_low_us, ci_high_us)";
  device_.driver_version = "2.0";
  record(Stage::Verify, variant(1, {Status::Wrong, "another driver's fault"}));
  EXPECT_THAT(query(timed), ElementsAre(kRows));
  device_ = minimal_gpu();
  record(Stage::Verify, variant(1, {Status::Wrong, "a race"}));
  EXPECT_THAT(query(timed), IsEmpty());
  EXPECT_THAT(query("SELECT reason AS value FROM history_latest WHERE status != 'ok'"), Contains("a race"));
  EXPECT_THAT(query("SELECT failures || '/' || cases AS value FROM history_runs"), ElementsAre("2/2"));
  for (const char* format : {"csv", "gbench", "bmf", "github", "ggml-sql"})
    EXPECT_THAT(complaint({"export", "--format", format}, ExitCode::CheckFailed), HasSubstr("a race"));
}

TEST_F(Export, AWinnerThatTheLatestLabelLeftOutHasItsLatestTime) {
  tune();
  sql::Connection(database_file(), false).run("UPDATE runs SET started = '2020-01-01T00:00:00.000Z'");
  add("a", rows_at(10));
  add("b", {{{"", kRows}, gpu_.bench(20)}, {{"", "DROPPED(n=1)"}, gpu_.bench(1)}});
  add("c", {{{"", kOwnOp}, gpu_.bench(1)}});
  const Json times = exported_json("bmf");
  EXPECT_THAT(times, SizeIs(2));
  EXPECT_NEAR(times.at(kRows).at("latency").at("value"), 20000, 500);
}

TEST_F(Export, ForeignTextStaysTextAndOutputRepeats) {
  device_.name = device_.driver_version = kHostile;
  add(kHostile, {{{"", kRows}, gpu_.bench(10)}, {{"", "ODD(" + kHostile + ")"}, gpu_.bench(10)}});
  for (const char* format : {"gbench", "bmf", "github"}) EXPECT_TRUE(Json::accept(exported(format))) << format;
  EXPECT_THAT(exported("csv"), AllOf(HasSubstr(R"("'=1+1 <img)"), HasSubstr(R"(@e""'))"), Not(HasSubstr("\"=1"))));

  sql::Connection loaded(path("ggml.db"), true);
  loaded.run_script("CREATE TABLE t (kept);" + exported("ggml-sql"));
  std::vector<std::string> devices;
  loaded.run("SELECT device_description FROM test_backend_ops LEFT JOIN t WHERE time_us BETWEEN 9.9 AND 10.1", {},
             [&](const sql::Row& row) { devices.push_back(row.text("device_description")); });
  EXPECT_THAT(devices, AllOf(SizeIs(2), Each(HasSubstr("'); DROP TABLE t; --"))));

  for (const char* format : {"csv", "gbench", "bmf", "github", "ggml-sql"}) {
    EXPECT_EQ(exported(format, {"--output", path("out")}), "");
    EXPECT_EQ(read_file(path("out")), exported(format, {"--output", "-"}));
  }
}

TEST_F(Export, GgmlSqlCanBeImportedAgain) {
  add("a", {{{"", kRows}, gpu_.bench(10)}, {{"", kRows, Precision::F16, CacheMode::Cold}, gpu_.bench(20)}}, "abcdef0");
  vkbench_json({"bench", "--import", write("a.sql", exported("ggml-sql")), "--label", "b"});
  const Json results = vkbench_json({"compare", "a", "b", "--mix-devices"}).at("results");
  ASSERT_THAT(results, SizeIs(2));
  for (const Json& result : results) EXPECT_NEAR(result.at("ratio"), 1, 1e-6);
}

TEST_F(Export, T4HasEachVariantOnceAndCanBeReplayed) {
  record(Stage::Screen, variant(1, {.samples_us = {9}}));
  record(Stage::Screen, variant(1, {.samples_us = {2}}));
  record(Stage::Screen, variant(2, {.samples_us = {1}}));
  record(Stage::Verify, variant(2, {Status::Wrong, "a race"}));
  record(Stage::Screen, variant(2, {.samples_us = {1}}));
  record(Stage::Screen, variant(3, {Status::CompileError, kHostile}));
  const Json results = exported_json("t4").at("results");
  ASSERT_THAT(results, SizeIs(3));
  EXPECT_EQ(results[0].at("times").at("runtimes"), Json::array({0.002}));
  EXPECT_EQ(results[1].at("invalidity"), "correctness");
  EXPECT_THAT(results[1].at("times").at("runtimes"), IsEmpty());
  EXPECT_EQ(results[2].at("invalidity"), "compile");
  EXPECT_EQ(read_recording(write("t4.json", exported("t4"))).at(0).configurations.at(0).time, 0.002);

  question_.shape = parse_case("SUM_ROWS");
  record(Stage::Screen, variant(1, {.samples_us = {4}}));
  EXPECT_THAT(complaint({"export", "--format", "t4"}), HasSubstr("give --case"));
  EXPECT_THAT(exported_json("t4", {"--case", "SUM_ROWS"}).at("results"), SizeIs(1));
}

TEST_F(Export, RefusesToMixDevicesUnderOneNameAndToOverwriteTheDatabase) {
  add("a", rows_at(10));
  device_.name += " 2";
  add("a", rows_at(20));
  EXPECT_THAT(complaint({"export", "--format", "bmf"}), HasSubstr("give --device"));
  EXPECT_NEAR(exported_json("github", {"--device", "minimal gpu"}).at(0).at("value"), 10, 0.1);
  EXPECT_THAT(split_lines(trim(exported("csv"))), SizeIs(3));
  EXPECT_THAT(complaint({"export", "--format", "cvs"}), HasSubstr("csv"));
  EXPECT_THAT(complaint({"export", "--format", "csv", "--output", database_file()}), HasSubstr("is a database"));
  expect_sound_database();
}

}  // namespace
}  // namespace vkb::test
