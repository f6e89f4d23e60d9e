#include "jobs/tuning/workbench.h"
#include "ops/registry.h"
#include "search/field.h"
#include "support/checks.h"
#include "support/devices.h"
#include "support/faulty_sum.h"

namespace vkb::test {
namespace {

constexpr CheckRequest kOnHost{.on_device = false, .repeats = 2};
constexpr CheckRequest kOnDevice{.on_device = true, .repeats = 2};

class Verification : public testing::Test {
 protected:
  Plan plan_of(const Measured& variant, const Case& shape) {
    const Candidate candidate = bench_.build({variant}, shape).front();
    EXPECT_EQ(candidate.outcome.reason, "");
    return candidate.plan;
  }

  Outcome check(Fault fault, const CheckRequest& request, const std::string& case_text = kSmallSum) {
    const Case shape = parse_case(case_text);
    return bench_.check(ordinary_problem(shape, 42), plan_of({kernel_, {{"FAULT", fault}}}, shape), request);
  }

  KernelPtr kernel_ = load_kernel(std::filesystem::path(faulty_sum_manifest()));
  std::unique_ptr<Worker> worker_ = open_lavapipe();
  Workbench bench_{*worker_, 1};
};

TEST_F(Verification, TheDeviceAndTheHostFindEachFaultAndGiveOneReason) {
  const std::vector<std::pair<Fault, std::string>> complaints{
      {SkipsWork, "dst[2] (output) is "},
      {WritesNothing, "dst[0] (output) was not written"},
      {OverrunsOutput, "past the end of dst, first at byte 24 of a buffer of 24"},
      {OverrunsScratch, "past the end of spare, first at byte 8 of a buffer of 8"},
      {ChangesInput, "changed its input src0"},
      {ReadsPastInput, "dst[5] (output)"},
      {ReadsUnwrittenScratch, "dst[0] (output)"},
      {FailsOnSecondRun, "only in run 2"}};
  for (const auto& [fault, complaint] : complaints) {
    SCOPED_TRACE(complaint);
    const Outcome on_device = check(fault, kOnDevice);
    const Outcome on_host = check(fault, kOnHost);
    EXPECT_EQ(on_device.status, Status::Wrong);
    EXPECT_EQ(on_host.status, Status::Wrong);
    EXPECT_THAT(on_device.reason, AllOf(HasSubstr(complaint), HasSubstr("seed 42")));
    EXPECT_EQ(on_device.reason, on_host.reason);
    EXPECT_EQ(check(NoFault, kOnDevice).reason, "") << "the fault harmed the next variant";
  }
}

TEST_F(Verification, AnEarlierRightOutputDoesNotCoverForAVariantThatWritesNothing) {
  ASSERT_TRUE(check(NoFault, kOnDevice).ok());
  EXPECT_EQ(check(WritesNothing, {.on_device = true, .repeats = 1}).status, Status::Wrong);
}

TEST_F(Verification, TheDeviceAndTheHostMeasureTheSameError) {
  // Enough rows for the comparison to take several workgroups.
  const std::string many_rows = "SUM_ROWS(ne=[5,5000,1,1])";
  const double on_host = check(NoFault, kOnHost, many_rows).nmse;
  EXPECT_GT(on_host, 0);
  EXPECT_NEAR(check(NoFault, kOnDevice, many_rows).nmse / on_host, 1, 1e-3);
}

// A second softmax changes the result of the first, so only restored inputs pass.
TEST_F(Verification, AnInPlaceKernelIsStillRightAfterAHundredRuns) {
  const Case shape = parse_case("SOFT_MAX(ne=[40,3,1,1],inplace=1,row_pad=2,offset=1)");
  const Problem problem = ordinary_problem(shape, 1);
  const Plan plan = plan_of(baseline_of(shape, bench_.device()).value(), shape);
  for (const CacheMode cache : {CacheMode::Warm, CacheMode::Cold}) {
    EXPECT_EQ(bench_.time(problem, plan, {.cache = cache, .batch = 100}).batch, 100);
    EXPECT_EQ(bench_.check(problem, plan, kOnDevice).reason, "");
    EXPECT_EQ(bench_.check(problem, plan, kOnHost).reason, "");
  }
}

}  // namespace
}  // namespace vkb::test
