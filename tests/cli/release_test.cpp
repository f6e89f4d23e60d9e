// What users made with earlier releases still works.
#include "base/text.h"
#include "jobs/tables/open_tables.h"
#include "lookup/table_file.h"
#include "support/faulty_sum.h"
#include "support/sandbox.h"

namespace vkb::test {
namespace {

class FirstRelease : public Sandbox {
 protected:
  static std::string kept(const std::string& name) { return test_file("data/release-0.1.0/" + name); }
};

TEST_F(FirstRelease, ItsDatabaseKeepsEveryRowAndItsWinners) {
  write("results.db", read_file(kept("results.db")));
  const auto contents = [&] {
    std::vector<std::string> all =
        query("SELECT case_text || kernel || config || median_us AS value FROM winners ORDER BY 1");
    for (const char* rows :
         {"runs", "kernel_files", "measurements", "choices", "ranges", "history_points", "history_runs"})
      all.push_back(std::to_string(count_rows(rows)));
    return all;
  };
  query("CREATE VIEW mine AS SELECT kernel AS value FROM winners ORDER BY 1");
  const std::vector<std::string> before = contents();
  EXPECT_THAT(vkbench_json({"compare", "v1", "v2", "--threshold", "10000%"}).at("results"), SizeIs(2));
  EXPECT_EQ(contents(), before);
  EXPECT_THAT(query("SELECT * FROM mine"), ElementsAre("rms_norm", "sum_baseline"));
  EXPECT_THAT(vkbench({"export", "--format", "csv"}).out, HasSubstr("RMS_NORM(n=64,rows=2,"));
  EXPECT_EQ(vkbench_json({"report", "--output", path("report.html")}).at("cases"), 2);
  expect_sound_database();
}

TEST_F(FirstRelease, ItsProgramReadsItsTableThroughTodaysLibrary) {
  const std::string library = build_folder() / "src/lookup";
  const Finished built = Child(compiler_program(), {"-x", "c", kept("engine.c"), "-o", path("engine"), "-L", library,
                                                    "-lvkbench_lookup", "-Wl,-rpath," + library})
                             .wait();
  ASSERT_EQ(built.exit_code, 0) << built;
  for (const auto& [shape, plan] :
       {std::pair(kSmallSum, "sum_baseline BLOCK_SIZE=32 exact, 6 groups, push 64\n"),
        {"RMS_NORM(n=100,rows=3)", "rms_norm UNROLL=1 WG=128 neighbour, 3 groups, push 100\n"}}) {
    const Finished engine = Child(path("engine"), {kept("tuning.table"), shape}).wait();
    EXPECT_EQ(engine.out, plan);
    EXPECT_EQ(engine.exit_code, 0);
  }
}

TEST_F(FirstRelease, ItsTablesOpIsStillTheBuiltInOneAfterThatGainedKeys) {
  const Json plan = vkbench_json({"lookup", "--table", test_file("data/format-1-overflows.table"), "--device", "H200",
                                  "--allow-unverified", "--case", "mul_mat(m=8192, n=512, k=28672)"});
  EXPECT_EQ(plan.at("case"), plan.at("tuned_case"));
}

TEST_F(FirstRelease, ItsCommandsRunOnItsManifestsAndPrintEveryFieldThatTheyDid) {
  if (Child("/bin/sh", {"-c", "python3 -c 'import numpy'"}).wait().exit_code != 0) GTEST_SKIP() << "needs NumPy";
  for (const char* name : {"my_sum_rows.toml", "my_sum_rows.comp", "rms_norm.toml", "rms_norm.comp", "reference.py"})
    write(name, read_file(kept(name)));
  set_variable("VKBENCH_RUN_STORED_COMMANDS", "1");
  const std::vector<std::string> lines = split_lines(read_file(kept("json-fields.txt")));
  for (size_t i = 0; i < lines.size(); i += 2) {
    const Finished finished =
        Child("/bin/sh", Arguments{"-c", R"(cd "$0" && exec "$@" --json)", path(""), vkbench_executable()} +
                             split_outside_brackets(lines[i], ' '))
            .wait();
    ASSERT_EQ(finished.exit_code, 0) << lines[i] << finished;
    const Json printed = Json::parse(finished.out);
    for (const std::string& field : split_outside_brackets(lines[i + 1], ' '))
      EXPECT_TRUE(printed.contains(Json::json_pointer(field))) << lines[i] << ": " << field;
  }
}

class SecondRelease : public Sandbox {
 protected:
  static std::string kept(const std::string& name) { return test_file("data/release-0.2.0/" + name); }
};

TEST_F(SecondRelease, ItsDatabaseKeepsEveryRowAndItsAcceptedLevel) {
  write("results.db", read_file(kept("results.db")));
  EXPECT_THAT(vkbench({"compare"}).out, HasSubstr("a slower but safer sum"));
  const std::map<std::string, size_t> counts{
      {"runs", 4},    {"kernel_files", 17},    {"measurements", 7},  {"choices", 2},     {"ranges", 1},
      {"history", 2}, {"engine_constants", 3}, {"engine_gains", 16}, {"kernel_uses", 1}, {"acceptances", 1}};
  for (const auto& [rows, count] : counts) EXPECT_EQ(count_rows(rows), count) << rows;
  EXPECT_THAT(query("SELECT kernel AS value FROM winners ORDER BY 1"), ElementsAre("rms_baseline", "sum_baseline"));
  expect_sound_database();
}

TEST_F(SecondRelease, ItsTablesKeepTheirPlansAndConstants) {
  const auto kernel_for = [](const std::string& name, const std::string& shape) {
    const std::vector<std::string> table{kept(name)};
    std::string found;
    for (const DeviceInfo& device : table_devices(table)) {
      const OpenTables open(table, device);
      if (const auto plan = open.find(shape, 0)) found += fmt::format("{} {}", plan->kernel, plan->result_bytes);
    }
    return found;
  };
  EXPECT_EQ(kernel_for("tuning.table", "SUM_ROWS(ne=[100,5,1,1])"), "sum_baseline 20");
  EXPECT_EQ(kernel_for("engine.table", "RMS_NORM(ne=[256,1,1,1],eps=1e-5,mul=1)"), "rms_baseline 1024");
  const auto sections = lookup::TableFile(kept("engine.table")).sections([](const lookup::Audience&) { return true; });
  EXPECT_THAT(sections.at(0).constants.at(0).names, ElementsAre("BLOCK_SIZE", "NUM_ROWS"));
  EXPECT_THAT(sections.at(0).constants.at(0).values, ElementsAre(64, 4));
}

TEST_F(SecondRelease, ItsManifestIsVerified) {
  const Finished finished =
      vkbench({"verify", "--kernel", kept("my_sum_rows.toml"), "--case", kSmallSum, "--budget", "1"});
  EXPECT_EQ(finished.exit_code, 0) << finished;
}

}  // namespace
}  // namespace vkb::test
