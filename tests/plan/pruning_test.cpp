#include "plan/pruning.h"

#include "plan/compiler.h"
#include "support/checks.h"
#include "support/devices.h"

namespace vkb::test {
namespace {

// The workgroup's width is constant 0, and the shared tile grows with it and with constant 1.
constexpr const char* kTiled = R"(
layout(local_size_x_id = 0, local_size_y = 2) in;
layout(constant_id = 1) const uint DEPTH = 1;
shared vec4 tile[DEPTH > 1 ? DEPTH : 1][gl_WorkGroupSize.x + 1];
shared float total;
void main() { total = tile[0][0].x; })";

Pass pass_of(const std::string& shader, const std::map<uint32_t, uint32_t>& constants = {}, uint32_t subgroup = 0) {
  const Sources sources{"", {{"test.comp", "#version 450\n" + shader}}};
  Compiler compiler;
  const Compiled& compiled = compiler.compile({&sources, "test.comp", sources.hash()});
  EXPECT_EQ(compiled.outcome.reason, "");
  return {"test.comp", {compiled.spirv, "main", constants, subgroup}, {}, {}};
}

std::string limit_of(const Pass& pass, const DeviceInfo& device = minimal_gpu()) {
  return exceeded_limit(pass, reflect(pass.program), device).value_or("");
}

TEST(Reflection, SizesTheWorkgroupAndSharedMemoryAfterSpecialisation) {
  const Reflection shader = reflect(pass_of(kTiled, {{0, 32}, {1, 3}}).program);
  EXPECT_THAT(shader.workgroup, ElementsAre(32, 2, 1));
  EXPECT_EQ(shader.shared_bytes, 16 * 3 * 33 + 4);
  EXPECT_THAT(shader.spec_ids, ElementsAre(0, 1));
}

TEST(Reflection, CountsThePaddingOfPushConstants) {
  const Pass pass = pass_of("layout(push_constant) uniform P { float a; vec4 b; uint c[3]; };\nvoid main() { a; }");
  EXPECT_EQ(reflect(pass.program).push_bytes, 44);
}

TEST(Reflection, RefusesWhatIsNoComputeModule) {
  Program program = pass_of(kTiled).program;
  program.entry = "other";
  EXPECT_THAT(refusal([&] { reflect(program); }), HasSubstr("no compute entry point named 'other'"));
  program.spirv.resize(6);
  EXPECT_THAT(refusal([&] { reflect(program); }), HasSubstr("cut off"));
  program.spirv[0] = 0;
  EXPECT_THAT(refusal([&] { reflect(program); }), HasSubstr("not a SPIR-V module"));
}

TEST(Pruning, AllowsEachLimitAndNoMore) {
  EXPECT_EQ(limit_of(pass_of(kTiled, {{0, 64}})), "");
  EXPECT_EQ(limit_of(pass_of(kTiled, {{0, 65}})), "needs 130 where device.max_invocations is 128");
  EXPECT_EQ(limit_of(pass_of(kTiled, {{0, 32}, {1, 31}})), "");
  EXPECT_EQ(limit_of(pass_of(kTiled, {{0, 31}, {1, 32}})), "needs 16388 where device.max_shared_bytes is 16384");
  EXPECT_EQ(limit_of(pass_of(kTiled, {{0, 0}})), "the workgroup is empty");
}

TEST(Pruning, NamesTheFeatureThatAShaderNeeds) {
  const Pass pass = pass_of("shared double x;\nvoid main() { x += 1; }");
  DeviceInfo device = minimal_gpu();
  EXPECT_EQ(limit_of(pass, device), "needs device.float64");
  device.properties["float64"] = 1;
  EXPECT_EQ(limit_of(pass, device), "");
}

TEST(Pruning, HoldsARequiredSubgroupSizeAgainstTheDevice) {
  EXPECT_EQ(limit_of(pass_of(kTiled, {{0, 64}}, 32)), "");
  EXPECT_EQ(limit_of(pass_of(kTiled, {{0, 64}}, 64)), "needs subgroups of 64; the device has 32 to 32");
  EXPECT_EQ(limit_of(pass_of(kTiled, {{0, 48}}, 32)), "a workgroup 48 wide is no whole number of subgroups of 32");

  DeviceInfo variable = minimal_gpu();
  variable.properties["min_subgroup_size"] = 2;
  EXPECT_EQ(limit_of(pass_of(kTiled, {{0, 64}}, 8), variable), "needs device.subgroup_size_control");
  variable.properties["subgroup_size_control"] = 1;
  EXPECT_EQ(limit_of(pass_of(kTiled, {{0, 64}}, 8), variable), "");
  EXPECT_EQ(limit_of(pass_of(kTiled, {{0, 64}}, 2), variable), "needs 64 where device.max_subgroups is 32");
}

}  // namespace
}  // namespace vkb::test
