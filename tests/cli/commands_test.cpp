#include "ops/registry.h"
#include "support/faulty_sum.h"
#include "support/sandbox.h"

namespace vkb::test {
namespace {

using Commands = Sandbox;
using testing::IsSupersetOf;
using testing::Pair;

std::vector<std::string> keys_of(const Json& object) {
  std::vector<std::string> keys;
  for (const auto& item : object.items()) keys.push_back(item.key());
  return keys;
}

TEST_F(Commands, RunAndLookupPrintTheFieldsThatScriptsRelyOn) {
  const Json report = vkbench_json(Arguments{"run"} + faulty_sum({NoFault, SkipsWork}));
  EXPECT_EQ(report.at("schema"), 1);
  EXPECT_THAT(report.at("device").at("name").get<std::string>(), HasSubstr("llvmpipe"));
  ASSERT_THAT(report.at("results"), SizeIs(1));
  const Json& result = report.at("results").at(0);
  EXPECT_EQ(result.at("case"), parse_case(kSmallSum).text());
  EXPECT_EQ(result.at("precision"), "f32");
  EXPECT_THAT(keys_of(result.at("baseline")), IsSupersetOf({"kernel", "config", "median_us"}));
  for (const Json& variant : result.at("variants")) {
    EXPECT_THAT(keys_of(variant), IsSupersetOf({"kernel", "config", "status", "reason", "median_us"}));
  }
  EXPECT_THAT(by_parameter(report, "FAULT", "status"), ElementsAre(Pair(NoFault, "ok"), Pair(SkipsWork, "wrong")));
  EXPECT_EQ(by_parameter(report, "FAULT", "median_us").at(SkipsWork), "null");

  const Json& best = result.at("best");
  EXPECT_EQ(best.at("kernel"), "faulty_sum");
  EXPECT_EQ(best.at("config"), Json({{"FAULT", 0}, {"TWIN", 0}}));
  EXPECT_LE(best.at("ci_us").at(0).get<double>(), best.at("median_us").get<double>());
  EXPECT_GE(best.at("ci_us").at(1).get<double>(), best.at("median_us").get<double>());
  EXPECT_LE(best.at("nmse").get<double>(), 1e-7);

  // The baseline competes too, and either may be faster.
  const Json& winner = result.contains("stored") ? result.at("stored") : best;
  const Json answer = vkbench_json({"lookup", "--case", kSmallSum});
  for (const char* field : {"kernel", "config", "precision"}) EXPECT_EQ(answer.at(field), winner.at(field));
  EXPECT_EQ(answer.at("match"), "exact");
  EXPECT_THAT(keys_of(answer.at("passes").at(0)), IsSupersetOf({"shader", "bind", "push", "groups"}));
  EXPECT_THAT(complaint({"lookup", "--case", "SOFT_MAX"}, ExitCode::CheckFailed), HasSubstr("no f32 winner"));
}

TEST_F(Commands, RunPrintsATableOnOutputAndProgressOnError) {
  const Finished run = vkbench({"run", "--kernel", faulty_sum_manifest(), "--case", "SUM_ROWS(ne=[{64,128},6,1,1])"});
  ASSERT_EQ(run.exit_code, 0) << run;
  for (const char* text : {"CPU timings", "95% interval", "| ne=[128,6,1,1] | f32", "| faulty_sum FAULT=0 TWIN=0 |",
                           "winner is the same throughout", "Variants: 2 of 2 tried: 2 ok, 0 wrong."}) {
    EXPECT_THAT(run.out, HasSubstr(text));
  }
  EXPECT_THAT(run.out, Not(HasSubstr("[2/2")));
  EXPECT_THAT(run.err, AllOf(HasSubstr("[2/2, about "), HasSubstr("Next:\n  vkbench report")));
  EXPECT_EQ((run.out + run.err).find_first_of("\033\r"), std::string::npos);
}

TEST_F(Commands, RunFailsWhenNoChosenVariantIsRight) {
  const Json report = vkbench_json(Arguments{"run"} + faulty_sum({SkipsWork}), ExitCode::CheckFailed);
  EXPECT_TRUE(report.at("results").at(0).at("best").is_null());
  EXPECT_EQ(count_rows("winners WHERE kernel = 'faulty_sum'"), 0);
}

TEST_F(Commands, VerifyFailsOnOneWrongVariantAndTimesNothing) {
  const Json report = vkbench_json(
      Arguments{"verify", "--seed", "7"} + faulty_sum({NoFault, SkipsWork, FailsOnLargeValues}), ExitCode::CheckFailed);
  EXPECT_THAT(by_parameter(report, "FAULT", "status"),
              ElementsAre(Pair(NoFault, "ok"), Pair(SkipsWork, "wrong"), Pair(FailsOnLargeValues, "wrong")));
  EXPECT_THAT(by_parameter(report, "FAULT", "reason").at(FailsOnLargeValues),
              HasSubstr("[far above zero inputs, seed 10]"));
  EXPECT_THAT(report.dump(), AllOf(Not(HasSubstr("median_us")), Not(HasSubstr("\"best\""))));
  EXPECT_FALSE(std::filesystem::exists(database_file()));
}

TEST_F(Commands, ADryRunCountsAndStoresNothing) {
  const Json report = vkbench_json(Arguments{"run", "--dry-run", "--set", "TWIN=1,2,3"} + faulty_sum({NoFault, Hangs}));
  EXPECT_EQ(report.at("spaces").at(0).at("legal"), 6);
  EXPECT_FALSE(std::filesystem::exists(database_file()));
}

TEST_F(Commands, OpsListsEveryOpWithOneBaselineAndNeedsNoDriver) {
  set_variable("VK_DRIVER_FILES", path("no-driver.json"));
  EXPECT_THAT(vkbench_json({"ops", "--op", "SUM_ROWS,sum_rows"}).at("ops"), SizeIs(1));
  const Json listed = vkbench_json({"ops"}).at("ops");
  EXPECT_THAT(listed, SizeIs(all_ops().size()));
  for (const Json& op : listed) {
    int baselines = 0;
    for (const Json& kernel : op.at("kernels")) baselines += kernel.at("baseline").get<bool>() ? 1 : 0;
    EXPECT_EQ(baselines, 1) << op.at("name");
  }
}

TEST_F(Commands, DevicesMarksTheDefault) {
  const Json device = vkbench_json({"devices"}).at("devices").at(0);
  EXPECT_EQ(device.at("type"), "cpu");
  EXPECT_EQ(device.at("default"), true);
}

TEST_F(Commands, TheDatabaseIsTheOptionElseTheVariableElseInTheDataFolder) {
  const Arguments lookup{"lookup", "--case", kSmallSum};
  EXPECT_THAT(vkbench(lookup + Arguments{"--db", path("named.db")}).err, HasSubstr(path("named.db")));
  EXPECT_THAT(vkbench(lookup).err, HasSubstr(database_file()));
  set_variable("VKBENCH_DB", "");
  EXPECT_THAT(vkbench(lookup).err, HasSubstr(path("data/vkbench/results.db")));
}

}  // namespace
}  // namespace vkb::test
