#include "ops/registry.h"
#include "store/database.h"
#include "support/devices.h"
#include "support/faulty_sum.h"
#include "support/sandbox.h"

namespace vkb::test {
namespace {

using SearchCommands = Sandbox;

TEST_F(SearchCommands, ReplayScoresAKernelTunerCache) {
  const std::string file = write("cache.json", R"({"tune_params_keys":["wg"],"tune_params":{"wg":[32,64]},
      "cache":{"32":{"wg":32,"time":1.0},"64":{"wg":64,"time":4.0}}})");
  EXPECT_EQ(vkbench_json({"replay", file, "--budget", "2"})["fraction_of_optimum"], 1.0);
  const Json one_try = vkbench_json({"replay", file, "--budget", "1", "--strategy", "random"});
  EXPECT_THAT(one_try["spaces"][0]["by_seed"].get<std::set<double>>(), ElementsAre(0.25, 1.0));
  EXPECT_THAT(complaint({"replay", file, "--case", kSmallSum}), HasSubstr("within a vkbench database"));
}

TEST_F(SearchCommands, ReplayReadsAnExhaustiveRunAndCountsItsFailures) {
  vkbench_json(Arguments{"run", "--strategy", "exhaustive"} + faulty_sum({NoFault, WritesNothing}));
  set_variable("VK_DRIVER_FILES", path("no-driver.json"));
  const Json replayed = vkbench_json({"replay", database_file(), "--budget", "1", "--strategy", "random"});
  EXPECT_EQ(replayed["spaces"][0]["configurations"], 2);
  EXPECT_THAT(replayed["spaces"][0]["by_seed"].get<std::set<double>>(), ElementsAre(0.0, 1.0));
}

TEST_F(SearchCommands, ALimitThatIsOverAtOnceStillEndsWithAConfirmedWinner) {
  const Json result = vkbench_json({"run", "--case", kSmallSum, "--time-limit", "1ms"})["results"].at(0);
  EXPECT_EQ(result["best"]["status"], "ok");
  EXPECT_EQ(result["cut_short"], true);
  // The defaults of the two kernels that fit.
  EXPECT_EQ(count_rows("measurements WHERE stage = 'screen'"), 2);
  // A search that was cut short is not up to date.
  EXPECT_THAT(query("SELECT search AS value FROM choices"), ElementsAre(""));
}

TEST_F(SearchCommands, ASeriesSaysWhereTheWinnerChanges) {
  write("faulty_sum.comp", read_file(test_file("kernels/faulty_sum.comp")));
  std::string manifest = read_file(faulty_sum_manifest());
  manifest.insert(0, fmt::format("constraints = ['FAULT == (ne[0] > 128 ? {} : 0)']\n", int{NoFaultEither}));
  const Finished run =
      vkbench({"run", "--kernel", write("by_size.toml", manifest), "--set",
               fmt::format("FAULT=0,{}", int{NoFaultEither}), "--case", "SUM_ROWS(ne=[{64..256*2},6,1,1])"});
  ASSERT_EQ(run.exit_code, 0) << run;
  EXPECT_THAT(run.out, AllOf(HasSubstr("from ne=[128,6,1,1] to ne=[256,6,1,1]"), Not(HasSubstr("from ne=[64,"))));
}

TEST_F(SearchCommands, WinnersOfTheNearestShapesAreBorrowedFirst) {
  Database database(database_file());
  database.select(minimal_gpu());
  database.begin_run("run", {});
  const KernelPtr kernel = load_kernel(std::filesystem::path(faulty_sum_manifest()));
  for (const int64_t length : {1000, 64, 100000}) {
    const Question question{parse_case(fmt::format("SUM_ROWS(ne=[{},1,1,1])", length))};
    const Measured winner{kernel, {{"FAULT", length}}, Precision::F32, {.samples_us = {1}}};
    database.record(question, Stage::Confirm, winner);
    database.record(question, Precision::F32, Choice{winner, winner, std::nullopt, ""});
  }
  std::vector<int64_t> borrowed;
  for (const Measured& winner : database.nearest_winners(parse_case("SUM_ROWS(ne=[900,1,1,1])"), 2)) {
    borrowed.push_back(std::get<int64_t>(winner.config.at("FAULT")));
  }
  EXPECT_THAT(borrowed, ElementsAre(1000, 64));
}

TEST_F(SearchCommands, AKernelMustLeaveItsZeroedScratchZero) {
  write("counts.comp", R"(#version 450
      layout(binding = 0) buffer Source { float x; };
      layout(binding = 1) buffer Result { float y; };
      layout(binding = 2) buffer Counter { uint count; };
      void main() { y = x + float(count); count += LEAK; })");
  const std::string manifest = write("counts.toml", R"(schema = 1
      name = "counts"
      op = "SUM_ROWS"
      constraints = ["ne[0] * ne[1] == 1"]
      params.LEAK = { values = [0, 1] }
      scratch.counter = { bytes = 4, zeroed = true }
      pass = [{ shader = "counts.comp", bind = ["src0", "dst", "counter"], groups = 1 }])");
  const Json variants = vkbench_json({"verify", "--kernel", manifest, "--case", "SUM_ROWS(ne=[1,1,1,1])"},
                                     ExitCode::CheckFailed)["results"][0]["variants"];
  EXPECT_EQ(variants.at(0)["status"], "ok");
  EXPECT_THAT(variants.at(1)["reason"].get<std::string>(),
              HasSubstr("did not leave its zeroed scratch buffer counter all zero"));
}

}  // namespace
}  // namespace vkb::test
