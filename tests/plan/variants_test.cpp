#include "plan/variants.h"

#include "ops/registry.h"
#include "support/checks.h"
#include "support/devices.h"
#include "support/inline_kernel.h"

namespace vkb::test {
namespace {

Variants variants_of(const std::string& manifest, const Overrides& overrides = {}) {
  return {inline_kernel(manifest + inline_pass()), parse_case("SUM_ROWS(ne=[96,2,1,1])"), minimal_gpu(), overrides};
}

std::vector<std::string> listed(const Variants& variants) {
  std::vector<std::string> configs;
  variants.for_each([&](const Config& config) { configs.push_back(to_text(config)); });
  return configs;
}

TEST(Variants, AParameterThatDoesNotApplyMakesNoDuplicates) {
  EXPECT_THAT(listed(variants_of("params = { A = { values = [0, 1] }, B = { values = [2, 4], when = 'A' } }")),
              ElementsAre("A=0", "A=1 B=2", "A=1 B=4"));
}

TEST(Variants, OverridesReplaceTheValuesAndTheDefault) {
  const Variants variants = variants_of("params.A = { values = [1, 2] }", {{"A", {7, 9}}});
  EXPECT_THAT(listed(variants), ElementsAre("A=7", "A=9"));
  EXPECT_EQ(to_text(variants.default_config()), "A=7");
}

TEST(Variants, ARejectionNamesTheConstraintAndItsValues) {
  const Variants variants =
      variants_of("constraints = ['WG <= device.max_invocations']\nparams.WG = { values = [128, 256] }");
  EXPECT_EQ(variants.rejection({{"WG", 128}}), std::nullopt);
  EXPECT_EQ(variants.rejection({{"WG", 256}}),
            "needs WG <= device.max_invocations (WG=256, device.max_invocations=128)");
  EXPECT_EQ(variants.unfit(), std::nullopt);
}

TEST(Variants, AConstraintOnTheCaseAloneRulesOutTheKernel) {
  EXPECT_EQ(variants_of("constraints = ['tail == 0']\nderived.tail = 'ne[0] % 64'").unfit(),
            "needs tail == 0 (tail=32)");
}

TEST(Variants, AnEarlierConstraintGuardsADerivedValue) {
  const Variants variants =
      variants_of("constraints = ['A > 0', 'steps > 1']\nderived.steps = 'ne[0] / A'\nparams.A = { values = [0, 8] }");
  EXPECT_EQ(variants.rejection({{"A", 0}}), "needs A > 0 (A=0)");
}

TEST(Variants, AForbiddenDefaultGivesWayToTheNearestLegalOne) {
  const Variants variants = variants_of(
      "constraints = ['WG <= 64']\nparams.WG = { values = [64, 256], default = 256 }\n"
      "params.B = { values = [1, 2, 3], default = 2 }");
  EXPECT_EQ(to_text(variants.default_config()), "B=2 WG=64");
}

TEST(Variants, ThePrecisionClassMayDependOnAParameter) {
  const Variants variants = variants_of("precision = \"HALF ? 'f16' : 'f32'\"\nparams.HALF = { values = [0, 1] }");
  EXPECT_EQ(variants.precision({{"HALF", 0}}), Precision::F32);
  EXPECT_EQ(variants.precision({{"HALF", 1}}), Precision::F16);
}

TEST(Variants, ACircularDefinitionIsAnError) {
  EXPECT_THAT(refusal([] { variants_of("constraints = ['a']\nderived = { a = 'b', b = 'a' }"); }),
              HasSubstr("in terms of itself"));
}

}  // namespace
}  // namespace vkb::test
