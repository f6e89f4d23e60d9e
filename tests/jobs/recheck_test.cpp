// Winners that were verified under another driver, or by an earlier check.
#include "support/faulty_sum.h"
#include "support/sandbox.h"

namespace vkb::test {
namespace {

class Recheck : public Sandbox {
 protected:
  Recheck() {
    EXPECT_EQ(vkbench(run_ + Arguments{"--ranges"}).exit_code, 0);
    screenings_ = screenings();
  }

  size_t screenings() const { return count_rows("measurements WHERE stage = 'screen'"); }
  size_t current_choices() const { return count_rows("standing_choices WHERE verification > 1 AND driver != '0.9'"); }
  void update_driver() const {
    query("UPDATE runs SET driver = '0.9', device = json_set(device, '$.driver_version', '0.9')");
  }
  void weaken_check() const {
    query("UPDATE runs SET verification = 1");
    query("UPDATE choices SET search = 'of an earlier vkbench'");
  }
  // As if the earlier check had let it through.
  void crown_a_wrong_one() const {
    query("UPDATE choices SET winner_id = selected_id");
    query(fmt::format(R"(UPDATE measurements SET config = '{{"FAULT":{}}}' WHERE config LIKE '%FAULT%')",
                      int{FailsOnLargeValues}));
  }

  const Arguments run_ = Arguments{"run"} + faulty_sum({NoFault, NoFaultEither});
  const Arguments lookup_{"lookup", "--db", database_file(), "--case", kSmallSum};
  size_t screenings_ = 0;
};

TEST_F(Recheck, RunChecksTheWinnersAfterADriverUpdateAndDoesNotSearch) {
  update_driver();
  const Json result = vkbench_json(run_).at("results").at(0);
  EXPECT_EQ(result.at("best").at("status"), "ok");
  EXPECT_EQ(current_choices(), 1);
  EXPECT_EQ(screenings(), screenings_);
  EXPECT_EQ(vkbench_json(run_).at("results").at(0).at("up_to_date"), true);
}

TEST_F(Recheck, RunSearchesWhenAWinnerFailsUnderTheNewDriver) {
  update_driver();
  crown_a_wrong_one();
  EXPECT_NE(vkbench_json(run_).at("results").at(0).at("best").at("config").at("FAULT"), FailsOnLargeValues);
  EXPECT_GT(screenings(), screenings_);
}

TEST_F(Recheck, LookupChecksOnTheSpotOnce) {
  update_driver();
  EXPECT_EQ(vkbench_json(lookup_).at("match"), "exact");
  EXPECT_EQ(current_choices(), 1);
  EXPECT_EQ(vkbench(lookup_).err, "");
  EXPECT_EQ(screenings(), screenings_);
}

TEST_F(Recheck, LookupChecksTheWinnerWhoseRangeHeldTheShape) {
  update_driver();
  EXPECT_EQ(vkbench_json({"lookup", "--db", database_file(), "--case", "SUM_ROWS(ne=[70,6,1,1])"}).at("match"),
            "neighbour");
}

TEST_F(Recheck, AWinnerOfTheWeakerCheckIsServedOnlyOnceItHasPassed) {
  crown_a_wrong_one();
  weaken_check();
  const Arguments exporting{"export", "--format", "json"};
  EXPECT_THAT(complaint(exporting + Arguments{"--stored-only"}, ExitCode::CheckFailed), HasSubstr("weaker check"));
  std::filesystem::copy_file(database_file(), path("copy.db"));
  EXPECT_EQ(vkbench_json(lookup_).at("kernel"), "sum_baseline");
  const Json exported = Json::parse(vkbench(exporting + Arguments{"--db", path("copy.db")}).out);
  EXPECT_EQ(exported.at("tables").at(0).at("entries").at(0).at("kernel"), "sum_baseline");
}

TEST_F(Recheck, WithoutItsDeviceAStaleWinnerIsNotServed) {
  query(
      "UPDATE runs SET device_key = replace(device_key, device_name, 'Absent'), compiler = 'another', "
      "device = json_set(device, '$.name', 'Absent')");
  const Arguments lookup = lookup_ + Arguments{"--device", "Absent"};
  EXPECT_THAT(complaint(lookup, ExitCode::CheckFailed), HasSubstr("--allow-unverified"));
  EXPECT_EQ(vkbench_json(lookup + Arguments{"--allow-unverified"}).at("match"), "other_compiler");
  weaken_check();
  EXPECT_THAT(complaint(lookup + Arguments{"--allow-unverified"}, ExitCode::CheckFailed), HasSubstr("weaker check"));
}

}  // namespace
}  // namespace vkb::test
