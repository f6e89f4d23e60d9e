#include "plan/planner.h"

#include <bit>

#include "ops/registry.h"
#include "support/checks.h"
#include "support/devices.h"
#include "support/inline_kernel.h"

namespace vkb::test {
namespace {

constexpr const char* kSizedByConstant = "layout(local_size_x_id = 0) in;\nvoid main() {}";

Planned plan(const std::string& manifest, const std::string& shader = "void main() {}", const Config& config = {}) {
  Compiler compiler;
  return make_plan(Variants(inline_kernel(manifest, shader), parse_case("SUM_ROWS(ne=[10,7,1,1])"), minimal_gpu()),
                   config, compiler);
}

Pass only_pass(const Planned& planned) {
  EXPECT_EQ(planned.outcome.reason, "");
  EXPECT_THAT(planned.plan.passes, SizeIs(1));
  return planned.plan.passes.at(0);
}

std::string failure(const Planned& planned) { return name_of(planned.outcome.status) + ": " + planned.outcome.reason; }

TEST(Planner, EvaluatesPushConstantsAndGroups) {
  const Pass pass = only_pass(
      plan(inline_pass("['ne[1]', 2, 3]") + "push = [{ u32 = 'ne[0]' }, { i32 = -1 }, { f32 = '5.0 / ne[0]' }]"));
  EXPECT_THAT(pass.push, ElementsAre(10, 0xFFFFFFFF, std::bit_cast<uint32_t>(0.5F)));
  EXPECT_THAT(pass.groups, ElementsAre(7, 2, 3));
  EXPECT_THAT(pass.bindings, ElementsAre("src0", "dst"));
}

TEST(Planner, FoldsOneLargeCountIntoTwoAxes) {
  EXPECT_THAT(only_pass(plan(inline_pass("65535"))).groups, ElementsAre(65535, 1, 1));
  EXPECT_THAT(only_pass(plan(inline_pass("70001"))).groups, ElementsAre(35001, 2, 1));
}

TEST(Planner, VariantsThatDifferInASpecialisationConstantShareTheirSpirv) {
  const std::string manifest = "params.WG = { values = [32, 64], spec_id = 0 }" + inline_pass();
  const Program narrow = only_pass(plan(manifest, kSizedByConstant, {{"WG", 32}})).program;
  const Program wide = only_pass(plan(manifest, kSizedByConstant, {{"WG", 64}})).program;
  EXPECT_EQ(narrow.spirv, wide.spirv);
  EXPECT_EQ(wide.constants.at(0), 64);
  EXPECT_NE(narrow.key(), wide.key());
}

TEST(Planner, GivesAShaderOnlyTheDefinesThatItMentions) {
  const Pass pass = only_pass(plan("constants = { WG = 'ne[1] + 1', UNUSED = 1 }" + inline_pass(),
                                   "layout(local_size_x = WG) in;\nvoid main() {}"));
  EXPECT_THAT(pass.defines, ElementsAre(testing::Pair("WG", "8")));
}

TEST(Planner, LeavesOutAPassThatDoesNotApplyAndItsScratch) {
  const std::string manifest = "params.SPLIT = { values = [0, 1] }\nscratch.partials = 'ne[0]'" + inline_pass() +
                               "[[pass]]\nshader = 'inline.comp'\nbind = ['partials']\ngroups = 1\nwhen = 'SPLIT'";
  const Plan whole = plan(manifest, "void main() {}", {{"SPLIT", 0}}).plan;
  const Plan split = plan(manifest, "void main() {}", {{"SPLIT", 1}}).plan;
  EXPECT_THAT(whole.passes, SizeIs(1));
  EXPECT_THAT(whole.scratch, IsEmpty());
  EXPECT_THAT(split.passes, SizeIs(2));
  EXPECT_THAT(split.scratch, ElementsAre(testing::Pair("partials", 12)));
}

TEST(Planner, SkipsWhatDoesNotFit) {
  EXPECT_THAT(failure(plan(inline_pass("[0, 1, 1]"))), StartsWith("skipped: 0 is 0, outside 1 to"));
  EXPECT_THAT(failure(plan(inline_pass() + "push = [{ u32 = '-ne[0]' }]")), StartsWith("skipped: -ne[0] is -10"));
  EXPECT_EQ(failure(plan(inline_pass("[1, 65536, 1]"))), "skipped: needs 65536 where device.max_groups_y is 65535");
  EXPECT_EQ(failure(plan(inline_pass() + "when = 0")), "skipped: no pass applies");
}

TEST(Planner, ACompileErrorNamesTheLine) {
  EXPECT_THAT(failure(plan(inline_pass(), "void main() {\n  oops = 1;\n}")),
              AllOf(StartsWith("compile_error: inline.comp:3"), HasSubstr("oops")));
  EXPECT_THAT(failure(plan(inline_pass(), "#include \"gone.glsl\"\nvoid main() {}")),
              AllOf(StartsWith("compile_error: inline.comp:2"), HasSubstr("no such file")));
}

TEST(Planner, AnExtensionThatTheCompilerLacksIsASkip) {
  EXPECT_THAT(failure(plan(inline_pass(), "#extension GL_EXT_of_the_future : require\nvoid main() {}")),
              AllOf(StartsWith("skipped: needs a newer shader compiler"), HasSubstr("GL_EXT_of_the_future")));
}

TEST(Planner, RefusesASpecialisationIdThatNoShaderHas) {
  EXPECT_THAT(
      failure(plan("params.WG = { values = [32], spec_id = 5 }" + inline_pass(), kSizedByConstant, {{"WG", 32}})),
      StartsWith("compile_error: inline.toml:4:13: WG has spec_id 5"));
}

TEST(Planner, RefusesAKernelThatCannotWriteItsResult) {
  const std::string unbound = "[[pass]]\nshader = 'inline.comp'\nbind = ['src0']\ngroups = 1";
  const std::string reader = "layout(binding = 1) readonly buffer B { uint x; };\nvoid main() {}";
  for (const Planned& planned : {plan(unbound), plan(inline_pass(), reader)})
    EXPECT_THAT(failure(planned), AllOf(StartsWith("compile_error"), HasSubstr("no pass binds dst")));
}

TEST(Planner, RefusesAShaderThatExpectsMoreThanTheManifestGives) {
  for (const BadInput& bad : std::vector<BadInput>{
           {"layout(binding = 2) buffer B { uint x; };", "'bind' lists only 2 buffers"},
           {"layout(set = 1, binding = 0) buffer B { uint x; };", "descriptor set 1"},
           {"layout(binding = 0) buffer B { uint v; } b[2];\n#define x b[1].v", "b is an array"},
           {"layout(push_constant) uniform B { uint w, x; };", "8 bytes of push constants, and 'push' gives 0"}}) {
    EXPECT_THAT(failure(plan(inline_pass(), bad.text + "\nshared uint y;\nvoid main() { y = x; }")),
                AllOf(StartsWith("compile_error: inline.toml:5:1"), HasSubstr(bad.complaint)));
  }
}

}  // namespace
}  // namespace vkb::test
