#include "jobs/tables/selection.h"
#include "store/merge.h"
#include "support/stored_winners.h"

namespace vkb::test {
namespace {

class Renaming : public StoredWinners {
 protected:
  static DeviceInfo radeon(const std::string& name, int64_t gibibytes = 24) {
    DeviceInfo device = gpu(0x744C);
    device.name = name;
    device.type = "discrete";
    device.properties["vendor_id"] = 0x1002;
    device.properties["driver_id"] = 3;
    device.properties["memory_bytes"] = (gibibytes << 30) - static_cast<int64_t>(name.size() << 20);
    return device;
  }

  bool has_winner(DeviceInfo device, const std::vector<std::string>& other_keys = {}) {
    device.presence = {"", 0, other_keys};
    device.presence->keys_here.push_back(device.key());
    database_->select(device);
    return database_->best({parse_case(kTuned)}, Precision::F32).has_value();
  }
};

TEST_F(Renaming, AGpuKeepsItsResultsAndAnotherOfItsChipDoesNotGetThem) {
  start_run(radeon("AMD Radeon Graphics"));
  crown(variant(1));
  DeviceInfo lessened = radeon("AMD Radeon Graphics");
  lessened.hide({"coopmat"});
  EXPECT_FALSE(has_winner(lessened));
  EXPECT_FALSE(has_winner(radeon("AMD Radeon RX 7900 XT", 20)));
  EXPECT_FALSE(has_winner(radeon("Its twin"), {device_.key()}));
  EXPECT_TRUE(has_winner(radeon("AMD Radeon RX 7900 XTX")));
  EXPECT_THAT(query("SELECT DISTINCT device_name AS value FROM history_points UNION SELECT device_name FROM winners"),
              ElementsAre("AMD Radeon RX 7900 XTX"));
  EXPECT_EQ(database_->devices().at(0).key(), radeon("AMD Radeon RX 7900 XTX").key());
}

TEST_F(Renaming, ModelsThatDifferOnlyInTheirNamesStayApart) {
  const std::vector<std::string> names{"AMD Radeon RX 6800 (RADV NAVI21)", "AMD Radeon RX 6900 XT (RADV NAVI21)",
                                       "AMD Radeon Graphics (RADV NAVI21)"};
  start_run(radeon(names[0]));
  crown(variant(1));
  EXPECT_FALSE(has_winner(radeon(names[1])));
  EXPECT_TRUE(has_winner(radeon("AMD Radeon RX 6800 (RADV SIENNA_CICHLID)")));
  start_run(radeon(names[1]));
  EXPECT_FALSE(has_winner(radeon(names[2]))) << "it could be either";

  std::vector<std::filesystem::path> files;
  for (const std::string& name : names) {
    Database database(files.emplace_back(path(name)));
    database.select(radeon(name));
    database.begin_run("run", {});
    database.record({parse_case(kTuned)}, Stage::Screen, variant(1));
  }
  EXPECT_EQ(merge_databases(path("all"), files).devices, 3U);
}

TEST_F(Renaming, ADeviceWithHiddenFeaturesStaysOutOfItsGpusTable) {
  DeviceInfo lessened = radeon("AMD Radeon RX 7900 XTX");
  lessened.hide({"coopmat"});
  start_run(lessened);
  crown(variant(1));
  const auto names = [&] {
    std::set<std::string> found;
    for (const Selection& selection : select_for_table(*database_, {.trust_other_compilers = true})) {
      for (const DeviceInfo& device : selection.devices) found.insert(device.name);
    }
    return found;
  };
  EXPECT_THAT(names(), ElementsAre(lessened.name));
  start_run(radeon(lessened.real_name()));
  crown(variant(2));
  EXPECT_THAT(names(), ElementsAre("AMD Radeon RX 7900 XTX"));
}

TEST_F(Renaming, AnAppleGpuGoesByItsName) {
  const auto apple = [](const std::string& name, int64_t id) {
    DeviceInfo device = radeon(name);
    device.properties["vendor_id"] = 0x106B;
    device.properties["device_id"] = id;
    return device;
  };
  start_run(apple("Apple M1", 0x0E0503EF));
  crown(variant(1));
  EXPECT_FALSE(has_winner(apple("Apple M1 Pro", 0x0E0503EF)));
  EXPECT_TRUE(has_winner(apple("Apple M1", 0x0E0603EF)));
}

TEST_F(Renaming, AMergeJoinsTheNamesOfOneGpu) {
  for (const char* name : {"Before", "After"}) {
    Database database(path(name));
    database.select(radeon(name));
    database.begin_run("run", {});
    database.record({parse_case(kTuned)}, Stage::Screen, variant(1));
  }
  EXPECT_EQ(merge_databases(path("both"), {path("After"), path("Before")}).devices, 1U);
}

}  // namespace
}  // namespace vkb::test
