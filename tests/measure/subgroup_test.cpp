#include "base/npy.h"
#include "jobs/tuning/workbench.h"
#include "ops/registry.h"
#include "support/devices.h"
#include "support/faulty_sum.h"
#include "support/sandbox.h"

namespace vkb::test {
namespace {

class Subgroups : public Sandbox {
 protected:
  static std::string manifest() { return test_file("kernels/lane_sum.toml"); }
  static Arguments lane_sum() { return {"--kernel", manifest(), "--case", kSmallSum}; }

  // Sums 32 ones across what the driver calls a subgroup of 32, with no verification in the way.
  bool driver_lies() const {
    const auto worker = open_lavapipe();
    if (worker->device().property("subgroup_size") != 32) return false;
    const Case shape = parse_case("SUM_ROWS(ne=[32,1,1,1])");
    const Measured variant{load_kernel(std::filesystem::path(manifest())), {{"LANES", 32}}};
    const auto bytes_of = [](const std::vector<float>& values) {
      return std::string(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float));
    };
    write_npy(path("src0.npy"), {"float32", {32}, bytes_of(std::vector(32, 1.0F))});
    const Plan plan = Workbench(*worker, 1).build({variant}, shape).front().plan;
    return worker->evaluate(plan, shape.text(), path(""), path("dst.npy")).ok() &&
           read_npy(path("dst.npy")).data != bytes_of({32});
  }
};

TEST_F(Subgroups, ATileIsRightAtItsOwnSizeAndSkippedAtEveryOther) {
  for (const int lanes : {4, 8, 16}) {
    set_vector_width(32 * lanes);
    const Json report = vkbench_json(Arguments{"verify"} + lane_sum());
    const auto statuses = by_parameter(report, "LANES", "status");
    const auto reasons = by_parameter(report, "LANES", "reason");
    EXPECT_THAT(statuses, SizeIs(7));
    for (const auto& [wanted, status] : statuses) {
      const bool fits = wanted == 0 || wanted == lanes;
      EXPECT_EQ(status, fits ? "ok" : "skipped") << wanted << " on " << lanes;
      EXPECT_EQ(reasons.at(wanted),
                fits ? "" : fmt::format("needs subgroups of {0}; the device has {1} to {1}", wanted, lanes));
    }
  }
}

TEST_F(Subgroups, UnderADriverThatLiesSharedMemoryStillWins) {
  set_vector_width(1024);
  if (!driver_lies()) GTEST_SKIP() << "this Mesa does not claim 32 lanes while it runs fewer";
  const Json report = vkbench_json(Arguments{"run"} + lane_sum());
  EXPECT_EQ(by_parameter(report, "LANES", "status").at(32), "wrong");
  EXPECT_EQ(report.at("results").at(0).at("best").at("config").at("LANES"), 0);
}

}  // namespace
}  // namespace vkb::test
