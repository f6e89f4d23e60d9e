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
