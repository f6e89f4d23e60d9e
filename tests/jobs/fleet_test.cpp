#include <thread>

#include "base/os.h"
#include "base/random.h"
#include "store/merge.h"
#include "support/faulty_sum.h"
#include "support/stored_winners.h"

namespace vkb::test {
namespace {

class Fleet : public StoredWinners {
 protected:
  // Every index, and every row of every table.
  std::string dump(const std::string& name) const {
    sql::Connection connection(path(name), false);
    std::string text;
    connection.run("SELECT sql FROM sqlite_master WHERE type = 'index' ORDER BY name", {},
                   [&](const sql::Row& row) { text += row.text("sql"); });
    for (const std::string table :
         {"runs", "kernels", "kernel_files", "measurements", "choices", "ranges", "history"}) {
      std::string columns = "''";
      connection.run("SELECT name FROM pragma_table_info(?)", {table},
                     [&](const sql::Row& row) { columns += " || ',' || quote(" + row.text("name") + ")"; });
      connection.run(fmt::format("SELECT {} AS value FROM {}", columns, table), {},
                     [&](const sql::Row& row) { text += row.text("value") + "\n"; });
    }
    return text;
  }

  void merge(const std::string& output, const std::vector<std::string>& names) const {
    std::vector<std::filesystem::path> inputs;
    for (const std::string& name : names) inputs.emplace_back(path(name));
    merge_databases(path(output), inputs);
  }

  void tune_elsewhere(const std::string& name, int64_t device, int64_t winner) {
    // Runs are ordered by their start, to the millisecond.
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    start_database(name);
    start_run(gpu(device));
    crown(variant(winner));
  }

  static std::vector<std::string> cases_of(const Json& report) {
    std::vector<std::string> cases;
    for (const Json& result : report.at("results")) cases.push_back(result.at("case"));
    return cases;
  }

  const Arguments five_cases_{"verify", "--kernel", faulty_sum_manifest(), "--case",
                              "SUM_ROWS(ne=[{8,16,32,64,128},2,1,1])"};
};

TEST_F(Fleet, MergingInAnyOrderAndAnyNumberOfTimesGivesTheSameDatabase) {
  tune_elsewhere("a", 1, 1);
  tune_elsewhere("b", 2, 2);
  tune_elsewhere("c", 1, 3);
  const std::string input = read_file(path("a"));
  merge("all", {"a", "b", "c"});
  merge("backward", {"c", "b", "a", "c"});
  merge("part", {"c"});
  merge("stepwise", {"b", "part"});
  merge("stepwise", {"a", "all", "stepwise"});
  EXPECT_EQ(dump("backward"), dump("all"));
  EXPECT_EQ(dump("stepwise"), dump("all"));
  EXPECT_TRUE(read_file(path("a")) == input);
  merge("alone", {"a"});
  EXPECT_EQ(dump("alone"), dump("a"));
  start_database("stepwise");
  EXPECT_EQ(answer({exported()}, gpu(1), "SUM_ROWS(ne=[512,8,1,1])"), "ID=3 neighbour");
  EXPECT_EQ(answer({exported()}, gpu(2)), "ID=2 exact");
}

TEST_F(Fleet, AnyTreeOfMergesGivesTheSameDatabase) {
  Random random(6);
  std::vector<std::string> machines;
  for (int machine = 0; machine < 6; ++machine) {
    const auto any = [&] { return static_cast<int64_t>(1 + random.below(3)); };
    const int64_t device = any();
    tune_elsewhere(machines.emplace_back(fmt::format("machine-{}", machine)), device, any());
    if (any() == 1) fail(variant(any()), kTuned);
  }
  merge("all", machines);
  for (int tree = 0; tree < 8; ++tree) {
    std::vector<std::string> unmerged = machines;
    while (unmerged.size() > 1) {
      random.shuffle(unmerged);
      const std::string output = fmt::format("tree-{}-{}", tree, unmerged.size());
      merge(output, {unmerged.back(), machines[random.below(machines.size())], unmerged.front()});
      unmerged.pop_back();
      unmerged.front() = output;
    }
    EXPECT_EQ(dump(unmerged.front()), dump("all"));
  }
}

TEST_F(Fleet, OfTwoCopiesOfARunTheLongerCounts) {
  tune_elsewhere("late", 1, 1);
  std::filesystem::copy(path("late"), path("early"));
  fail(variant(1), kTuned);
  merge("one", {"early", "late"});
  merge("other", {"late", "early"});
  EXPECT_EQ(dump("one"), dump("late"));
  EXPECT_EQ(dump("other"), dump("late"));
}

TEST_F(Fleet, ARunGoesOnWhileItsDatabaseIsMergedInto) {
  tune_elsewhere("earlier", 2, 2);
  tune_elsewhere("results.db", 1, 1);
  EXPECT_EQ(vkbench_json({"merge", "--output", database_file(), path("earlier")}).at("new_runs"), 1);
  crown(variant(5));
  EXPECT_THAT(query("SELECT device_name || config AS value FROM winners"),
              UnorderedElementsAre(R"(GPU 1{"ID":5})", R"(GPU 2{"ID":2})"));
  expect_sound_database();
}

TEST_F(Fleet, MergeTakesAnOlderSchemaAndRefusesABadInputWhole) {
  sql::Connection(path("old"), true).run_script(read_file(test_file("data/schema-3.sql")));
  tune_elsewhere("new", 1, 1);
  const Arguments command{"merge", "--output", path("out"), path("old"), path("new")};
  EXPECT_THAT(complaint(command + Arguments{write("text", std::string(5000, 'x'))}),
              HasSubstr("text is not a database"));
  EXPECT_THAT(complaint(command + Arguments{path("absent")}), HasSubstr("absent"));
  EXPECT_THAT(complaint(command + Arguments{write("nothing", "")}), HasSubstr("is empty"));
  EXPECT_FALSE(std::filesystem::exists(path("out")));
  const std::string old_bytes = read_file(path("old"));
  EXPECT_EQ(vkbench_json(command).at("devices"), 2);
  EXPECT_TRUE(read_file(path("old")) == old_bytes);
}

TEST_F(Fleet, MergeNamesAnInputThatIsDamagedPastItsHeader) {
  tune_elsewhere("a", 1, 1);
  size_t page = 0;
  sql::Connection(path("a"), false)
      .run("SELECT rootpage FROM sqlite_master WHERE name = 'measurements'", {},
           [&](const sql::Row& row) { page = row.integer("rootpage"); });
  write("torn", read_file(path("a")).replace((page - 1) * 4096, 4096, 4096, 'x'));
  EXPECT_THAT(refusal([&] { merge("all", {"a", "torn"}); }), HasSubstr("torn is damaged"));
}

TEST_F(Fleet, ShardsCoverEachCaseOnce) {
  std::vector<std::string> covered;
  for (const char* shard : {"0/2", "1/2", "7/7"}) {
    std::ranges::copy(cases_of(vkbench_json(five_cases_ + Arguments{"--shard", shard})), std::back_inserter(covered));
  }
  EXPECT_THAT(covered, testing::UnorderedElementsAreArray(cases_of(vkbench_json(five_cases_))));
  for (const char* shard : {"3/2", "1", "1/0", "a/b"})
    EXPECT_THAT(complaint(five_cases_ + Arguments{"--shard", shard}), HasSubstr("I/N"));
}

TEST_F(Fleet, DevicesOfOneKindShareTheCases) {
  const std::string driver = environment_variable("VK_DRIVER_FILES").value();
  set_variable("VK_DRIVER_FILES", driver + ":" + write("second.json", read_file(driver)));
  if (vkbench_json({"devices"}).at("devices").size() < 2) GTEST_SKIP() << "this loader lists a driver once";
  const Json report = vkbench_json(five_cases_ + Arguments{"--device=all", "--shard", "1/2"});
  EXPECT_THAT(report.at("runs"), SizeIs(2));
  EXPECT_THAT(cases_of(report),
              testing::UnorderedElementsAreArray(cases_of(vkbench_json(five_cases_ + Arguments{"--shard", "1/2"}))));
}

}  // namespace
}  // namespace vkb::test
