#include "support/faulty_sum.h"
#include "support/sandbox.h"

namespace vkb::test {
namespace {

struct Failure {
  Fault fault;
  std::string status;
  std::string reason;
};

class FailingVariant : public Sandbox, public testing::WithParamInterface<Failure> {};

TEST_P(FailingVariant, IsRecordedTheRestRunAndALaterRunDoesNotRetryIt) {
  const Failure& failure = GetParam();
  // Without NoFault, which is the default, the first value runs first.
  const Arguments run = Arguments{"run", "--timeout", "5s"} + faulty_sum({failure.fault, NoFaultEither});
  const Json report = vkbench_json(run);
  EXPECT_EQ(by_parameter(report, "FAULT", "status").at(failure.fault), failure.status);
  EXPECT_THAT(by_parameter(report, "FAULT", "reason").at(failure.fault), HasSubstr(failure.reason));
  EXPECT_EQ(report.at("results").at(0).at("best").at("config").at("FAULT"), NoFaultEither);
  EXPECT_THAT(query("SELECT status AS value FROM measurements WHERE stage = 'screen' ORDER BY id"),
              ElementsAre(failure.status, "ok"));

  // Another seed makes it a new search, not one that is merely up to date.
  const Json later = vkbench_json(run + Arguments{"--seed", "2"});
  EXPECT_EQ(later.at("results").at(0).at("up_to_date"), false);
  EXPECT_EQ(by_parameter(later, "FAULT", "status").at(failure.fault), failure.status);
  EXPECT_EQ(count_rows("measurements WHERE status != 'ok'"), 1);
  EXPECT_TRUE(all_descendants_end());
}

INSTANTIATE_TEST_SUITE_P(, FailingVariant,
                         testing::Values(Failure{Hangs, "timeout", "did not finish in 5 s"},
                                         Failure{Crashes, "crashed", "SIGSEGV"},
                                         Failure{DoesNotCompile, "compile_error", "undeclared_name"}),
                         [](const auto& instance) { return instance.param.status; });

}  // namespace
}  // namespace vkb::test
