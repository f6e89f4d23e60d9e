#include <csignal>
#include <list>
#include <thread>

#include "base/random.h"
#include "support/faulty_sum.h"
#include "support/sandbox.h"

namespace vkb::test {
namespace {

// Twins share a pipeline, so many of them cost next to nothing.
Arguments run_of_twins(int count) {
  std::string values = "TWIN=0";
  for (int twin = 1; twin < count; ++twin) values += "," + std::to_string(twin);
  return Arguments{"run", "--strategy", "exhaustive", "--set", values} + faulty_sum({NoFault, SkipsWork});
}

class Interruption : public Sandbox {
 protected:
  std::vector<std::string> screened() const {
    if (count_rows("measurements") == 0) return {};
    return query("SELECT config || status AS value FROM measurements WHERE stage = 'screen' ORDER BY config");
  }

  // The script first writes the name of its tensors' folder to the file "folder".
  std::string write_op_with_reference(const std::string& script) const {
    write("reference.sh", "printf %s \"$1\" >folder\n" + script);
    write("idle.comp", "#version 450\nvoid main() {}");
    return write("idle.toml", R"(schema = 1
      name = "idle"
      pass = [{ shader = "idle.comp", bind = ["src0", "dst"], groups = 1 }]
      [op]
      name = "IDLE"
      keys = { n = 4 }
      sources = [{ ne = ["n"] }]
      dst = { ne = ["n"] }
      reference = { command = ["sh", "reference.sh"] })");
  }

  void expect_clean_end_during_a_hang(int signal, const Arguments& options = {}) {
    Child run(Arguments{"run", "--timeout", "1h"} + faulty_sum({NoFault, Hangs}) + options);
    ASSERT_TRUE(eventually([&] { return count_rows("measurements") == 1; }));
    // Nothing shows from outside that the hang has begun; it is only a compilation away.
    std::this_thread::sleep_for(std::chrono::seconds(2));
    signal == SIGINT ? run.press_ctrl_c() : run.kill_at_once();
    EXPECT_EQ(run.wait().signal, signal);
    EXPECT_TRUE(all_descendants_end());
    expect_sound_database();
    EXPECT_THAT(query("SELECT status AS value FROM measurements"), ElementsAre("ok"));
  }
};

TEST_F(Interruption, CtrlCDuringAHangKeepsFinishedResultsBlamesNoVariantAndLeavesNoWorker) {
  expect_clean_end_during_a_hang(SIGINT);
}

TEST_F(Interruption, SoDoesAKillDuringAHang) { expect_clean_end_during_a_hang(SIGKILL); }

TEST_F(Interruption, AKillEndsTheRunsOfAllDevices) { expect_clean_end_during_a_hang(SIGKILL, {"--device", "all"}); }

TEST_F(Interruption, CtrlCEndsAReferenceCommandAndRemovesItsTensors) {
  Child run({"run", "--kernel", write_op_with_reference("sleep 600 & touch started; wait")});
  ASSERT_TRUE(eventually([&] { return std::filesystem::exists(path("started")); }));
  const std::filesystem::path tensors = read_file(path("folder"));
  ASSERT_TRUE(std::filesystem::exists(tensors / "src0.npy"));
  run.press_ctrl_c();
  EXPECT_EQ(run.wait().signal, SIGINT);
  EXPECT_TRUE(all_descendants_end());
  EXPECT_FALSE(std::filesystem::exists(tensors));
}

TEST_F(Interruption, WhatAFailedReferenceCommandStartedEndsWithTheRun) {
  EXPECT_THAT(complaint({"run", "--kernel", write_op_with_reference("sleep 600 >/dev/null 2>&1 & exit 7")}),
              HasSubstr("exit code 7"));
  EXPECT_TRUE(all_descendants_end());
}

TEST_F(Interruption, AFullDiskKeepsFinishedResultsAndTheSameCommandContinues) {
  constexpr size_t twins = 100;
  Child run(run_of_twins(twins));
  ASSERT_TRUE(eventually([&] { return count_rows("measurements") > 0; }));
  run.limit_file_size(std::filesystem::file_size(database_file()));
  const Finished full = run.wait();
  EXPECT_EQ(full.exit_code, 3) << full;
  EXPECT_THAT(full.err, HasSubstr("is the disk full?"));
  EXPECT_TRUE(all_descendants_end());
  expect_sound_database();
  EXPECT_THAT(screened(), SizeIs(AllOf(testing::Gt(0), testing::Lt(2 * twins))));

  EXPECT_EQ(vkbench(run_of_twins(twins)).exit_code, 0);
  EXPECT_THAT(screened(), SizeIs(2 * twins));
}

TEST_F(Interruption, EightRunsAtOnceOnOneNewDatabaseLoseNothing) {
  std::list<Child> runs;
  for (int i = 1; i <= 8; ++i)
    runs.emplace_back(run_of_twins(10) + Arguments{"--case", fmt::format("SUM_ROWS(ne=[{},3,1,1])", 64 * i)});
  for (Child& run : runs) {
    const Finished finished = run.wait();
    EXPECT_EQ(finished.exit_code, 0) << finished;
  }
  expect_sound_database();
  // All of them also race for one case that they share.
  EXPECT_EQ(count_rows("winners"), 9);
  EXPECT_EQ(count_rows("measurements WHERE stage = 'screen' AND case_text LIKE '%,3,1,1]%'"), 8 * 20);
}

TEST_F(Interruption, ARunKilledAtAnyMomentResumesToTheSameVariants) {
  const Arguments run = run_of_twins(10);
  ASSERT_EQ(vkbench(run).exit_code, 0);
  const std::vector<std::string> expected = screened();
  ASSERT_THAT(expected, SizeIs(20));

  Random random(2024);
  int cut_short = 0;
  for (int trial = 0; trial < 20; ++trial) {
    // By the clock alone, most kills would land in the start-up. The first comes as the schema is being written.
    const size_t rows = trial == 0 ? 0 : random.below(expected.size() + 2);
    const auto delay = std::chrono::microseconds(trial == 0 ? 0 : random.below(10'000));
    SCOPED_TRACE(fmt::format("killed {} us after {} rows", delay.count(), rows));
    std::filesystem::remove(database_file());
    Child victim(run);
    size_t seen = 0;
    ASSERT_TRUE(eventually(
        [&] { return std::filesystem::exists(database_file()) && (seen = count_rows("measurements")) >= rows; }));
    std::this_thread::sleep_for(delay);
    victim.kill_at_once();
    cut_short += victim.wait().signal == SIGKILL ? 1 : 0;
    EXPECT_TRUE(all_descendants_end());
    expect_sound_database();
    EXPECT_GE(count_rows("measurements"), seen);

    const Finished resumed = vkbench(run);
    EXPECT_EQ(resumed.exit_code, 0) << resumed;
    EXPECT_EQ(screened(), expected);
    EXPECT_EQ(count_rows("winners"), 1);
  }
  EXPECT_GE(cut_short, 10);
}

}  // namespace
}  // namespace vkb::test
