#include "measure/memory_check.h"

#include <gmock/gmock.h>

#include <shaderc/shaderc.hpp>

#include "base/files.h"
#include "plan/instrument.h"
#include "plan/reflect.h"
#include "support/devices.h"
#include "support/environment.h"

namespace vkb::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

// Each shader runs 32 invocations, of which `t` is one, on 32 floats in `x` (src0) and 33 in `y` (dst).
class MemoryCheck : public testing::Test {
 protected:
  static constexpr auto kSubgroups = "#extension GL_KHR_shader_subgroup_basic : require\n";
  static constexpr auto kMatrices = R"(
    #pragma use_vulkan_memory_model
    #extension GL_KHR_shader_subgroup_basic : require
    #extension GL_KHR_cooperative_matrix : require
    #extension GL_KHR_memory_scope_semantics : require
    #define Matrix coopmat<float, gl_ScopeSubgroup, 8, 8, gl_MatrixUseAccumulator>
    #define ROWS gl_CooperativeMatrixLayoutRowMajor
  )";

  static Tensors zero_source() {
    Tensors sources;
    std::ranges::fill(sources.emplace_back(32 * sizeof(float)).as<float>(), 0.0F);
    return sources;
  }

  Plan plan_of(std::vector<uint32_t> spirv) const {
    Program program{.spirv = std::move(spirv), .constants = {}, .binding_count = 2, .robust = robust_};
    return {.scratch = {}, .passes = {{"test.comp", std::move(program), {"src0", "dst"}, {}, groups_}}};
  }

  Plan plan_of(const std::string& declarations, const std::string& body) const {
    const std::string text = "#version 450\n" + declarations + R"(
      layout(local_size_x = 32) in;
      layout(binding = 0) buffer Source { float x[]; };
      layout(binding = 1) buffer Result { float y[]; };
      void main() { const uint t = gl_LocalInvocationID.x; )" +
                             body + "}";
    const auto compiled = compiler_.CompileGlslToSpv(text, shaderc_compute_shader, "test.comp", options_);
    if (compiled.GetNumErrors() > 0) throw std::runtime_error(compiled.GetErrorMessage());
    return plan_of({compiled.cbegin(), compiled.cend()});
  }

  // The reason; empty for a clean plan.
  std::string check(const Plan& plan) {
    const Outcome outcome = check_memory(device_, pipelines_, workspace_, plan);
    EXPECT_EQ(outcome.status, outcome.reason.empty() ? Status::Ok : Status::Wrong) << outcome.reason;
    return outcome.reason;
  }
  std::string check(const std::string& declarations, const std::string& body) {
    return check(plan_of(declarations, body));
  }

  bool has(const std::string& feature) const { return device_.info().property(feature) != 0; }
  bool runs_matrices() const {
    return has("coopmat") && device_.info().property("subgroup_size") == 8 && compiles(kMatrices);
  }

  void SetUp() override { options_.SetTargetEnvironment(shaderc_target_env_vulkan, shaderc_env_version_vulkan_1_2); }

  shaderc::Compiler compiler_;
  shaderc::CompileOptions options_;
  bool robust_ = false;
  std::array<uint32_t, 3> groups_{1, 1, 1};
  gpu::Device device_{0};
  Pipelines pipelines_{device_, 1};
  Workspace workspace_{device_, pipelines_, {{Layout::dense(kF32, 32)}, Layout::dense(kF32, 33)}, zero_source()};
};

TEST_F(MemoryCheck, ABufferEndsWithItsDataOnBothSides) {
  EXPECT_EQ(check("", "y[t + 1] = x[t];"), "");
  EXPECT_EQ(check("", "y[t] = x[int(t) - 1];"), "pass 1 (test.comp) reads outside src0: binding 0, byte -4 of 128");
  EXPECT_EQ(check("", "y[t + 2] = x[t];"), "pass 1 (test.comp) writes outside dst: binding 1, byte 132 of 132");
  EXPECT_THAT(check("", "y[t + (1 << 24)] = 1;"), HasSubstr("writes outside dst: binding 1, byte 67108864 of 132"));
  EXPECT_THAT(check("", "y[t + (1 << 30)] = 1;"), HasSubstr("byte 4294967296 of 132")) << "it wraps to byte 0";
  EXPECT_THAT(check("", "if (t == 31) { y[33] = 1; return; } y[t] = 1;"), HasSubstr("byte 132 of 132"));
}

TEST_F(MemoryCheck, AnAccessThatIsNotExecutedIsNoFault) {
  EXPECT_EQ(check("", "y[t] = t < 8 ? x[4 * t] : 0; if (t > 0 && x[t - 1] > 0) y[t] = 1;"), "");
}

TEST_F(MemoryCheck, EveryWorkgroupAndEveryPassIsHeldToItsBuffers) {
  groups_ = {50, 7, 3};
  Plan plan = plan_of("", "y[t] = 1;");
  plan.passes.push_back(plan_of("", "y[t + uint(gl_WorkGroupID == uvec3(13, 2, 1))] = 1;").passes.front());
  plan.passes.back().bindings.back() = "spare";
  plan.scratch["spare"] = 132;
  EXPECT_EQ(check(plan), "");
  plan.scratch["spare"] = 128;
  EXPECT_EQ(check(plan), "pass 2 (test.comp) writes outside spare: binding 1, byte 128 of 128");
}

TEST_F(MemoryCheck, AliasedBlocksAreMeasuredInBytes) {
  const std::string wide = "layout(binding = 1) buffer Wide { vec4 wide[]; };";
  EXPECT_EQ(check(wide, "wide[t % 8] = vec4(1); wide[8].x = 1;"), "");
  EXPECT_THAT(check(wide, "wide[t % 9] = vec4(1);"), HasSubstr("byte 132 of 132"));
  const std::string fixed = "layout(binding = 0) buffer Fixed { float head; float fixed_size[40]; };";
  EXPECT_EQ(check(fixed, "y[t] = head + fixed_size[t % 31];"), "");
  EXPECT_THAT(check(fixed, "y[t] = fixed_size[t];"), HasSubstr("reads outside src0: binding 0, byte 128 of 128"));
}

TEST_F(MemoryCheck, NarrowElementsAndIndicesCount) {
  const std::string narrow = R"(
    #extension GL_EXT_shader_explicit_arithmetic_types : require
    layout(binding = 0) buffer Bytes { uint8_t bytes[]; };
    layout(binding = 0) buffer Halves { uint16_t halves[]; };)";
  EXPECT_EQ(check(narrow, "y[uint8_t(t)] = bytes[96 + t] + halves[32 + t];"), "");
  EXPECT_THAT(check(narrow, "y[t] = bytes[97 + t];"), HasSubstr("byte 128 of 128"));
  EXPECT_THAT(check(narrow, "y[t] = halves[int16_t(t) - 1s];"), HasSubstr("byte -2 of 128"));
}

TEST_F(MemoryCheck, EveryArrayIsHeldToItsLength) {
  const std::string blocks = R"(
    struct Block { float scale; float codes[3]; };
    layout(binding = 0) buffer Blocks { Block blocks[]; };
    float code(uint at) { return blocks[0].codes[at]; })";
  EXPECT_EQ(check(blocks, "y[t] = code(t % 3);"), "");
  EXPECT_EQ(check(blocks, "y[t] = code(t % 4);"),
            "pass 1 (test.comp) reads outside the array `codes` in src0: index 3 of 3, in code");
  EXPECT_THAT(check("shared float tile[4][8];", "tile[t / 9][t % 9] = 1;"),
              HasSubstr("writes outside the shared array `tile`: index 8 of 8"));
  EXPECT_THAT(check("", "float own[2] = {1, 2}; y[t] = own[t % 3];"), HasSubstr("the array `own`: index 2 of 2"));
}

TEST_F(MemoryCheck, SpecialisationSetsTheLengths) {
  Plan plan = plan_of("layout(constant_id = 3) const uint HALF = 1; shared float tile[2 * HALF];", "tile[t] = 1;");
  plan.passes[0].program.constants[3] = 16;
  EXPECT_EQ(check(plan), "");
  plan.passes[0].program.constants[3] = 15;
  EXPECT_THAT(check(plan), HasSubstr("index 30 of 30"));
}

TEST_F(MemoryCheck, ARobustPassMayLeaveItsBuffersButNotItsArrays) {
  if (!has("robust_buffers")) GTEST_SKIP() << "this Mesa has no robust pipelines";
  robust_ = true;
  EXPECT_EQ(check("", "y[t] = x[t + 100000]; y[t + 100000] = 1;"), "");
  EXPECT_THAT(check("shared float tile[31];", "tile[t] = 1;"), HasSubstr("index 31 of 31"));
}

TEST_F(MemoryCheck, AStrayWriteLeavesTheInputsAsTheyWere) {
  EXPECT_THAT(check("", "x[t + 32] = 1;"), HasSubstr("writes outside src0"));
  std::array<float, 32> source{};
  device_.download(workspace_.tensors().at("src0").data(), std::as_writable_bytes(std::span(source)));
  EXPECT_THAT(source, testing::Each(0.0F));
}

TEST_F(MemoryCheck, SharedMemoryStartsWithEveryBitSetUnlessItIsInitialised) {
  if (may_limit_loop_turns(device_.info())) GTEST_SKIP() << "the loops that fill it would count";
  const auto expect_words = [&](const std::string& declarations, const std::string& word, uint32_t expected) {
    EXPECT_EQ(check(declarations, "y[t] = uintBitsToFloat((" + word + ") >> 8); if (t == 0) y[32] = 0;"), "");
    const auto output = workspace_.read_output();
    EXPECT_THAT(output.as<uint32_t>().first(32), testing::Each(expected >> 8)) << declarations;
  };
  expect_words("shared float s[32];", "floatBitsToUint(s[t])", UINT32_MAX);
  expect_words("shared int s;", "uint(s)", UINT32_MAX);
  expect_words("shared uvec4 s[3][5][70];", "s[t % 3][t % 5][69 - t].w & s[2][4][t].x", UINT32_MAX);
  expect_words("struct S { bool b; mat2 m[3]; }; shared S s[40];",
               "s[t].b ? floatBitsToUint(s[39 - t].m[t % 3][t % 2].y) : 0", UINT32_MAX);
  expect_words("#extension GL_EXT_null_initializer : require\nshared uint zeros[32] = {}; shared uint s[32];",
               "zeros[t] | ~s[t]", 0);
}

TEST_F(MemoryCheck, AReductionNeedsItsLastBarrier) {
  const std::string tree = R"(
    squares[t] = x[t];
    for (uint reach = 16; reach > 0; reach /= 2) { barrier(); if (t < reach) squares[t] += squares[t + reach]; })";
  EXPECT_EQ(check("shared float squares[32];", tree + "barrier(); y[t] = squares[0];"), "");
  EXPECT_EQ(check("shared float squares[32];", tree + "y[t] = squares[0];"),
            "pass 1 (test.comp) has a race on the shared variable `squares`: one invocation writes it and another "
            "reads it with no barrier between");
}

// Lavapipe runs the lower invocations first, so swapping the roles swaps the order.
TEST_F(MemoryCheck, ARaceIsFoundWhicheverInvocationRunsFirst) {
  for (const char* writer : {"0", "3", "31"}) {
    SCOPED_TRACE(writer);
    const std::string declarations = fmt::format("shared float a, b; const uint WRITER = {};", writer);
    EXPECT_THAT(check(declarations, "if (t == WRITER) b = 1; y[t] = b;"), HasSubstr("`b`: one invocation writes"));
    EXPECT_THAT(check(declarations, "y[t] = a; if (t == WRITER) a = 1;"), HasSubstr("`a`: one invocation writes"));
  }
  EXPECT_THAT(check("shared float a[32];", "a[t / 2] = t;"), HasSubstr("`a`: two invocations write it"));
}

TEST_F(MemoryCheck, RacesAreSoughtAtBothEndsOfALargeDispatchAndBetween) {
  groups_ = {100, 10, 1};
  const auto racing_in = [&](const std::string& condition) {
    return check("shared float a[32];", "const uint g = gl_WorkGroupID.y * 100 + gl_WorkGroupID.x; a[t] = 1; if (!(" +
                                            condition + ")) barrier(); y[t] = a[31 - t];");
  };
  EXPECT_EQ(racing_in("false"), "");
  for (const char* condition : {"g == 0", "g == 999", "g > 300 && g < 600"})
    EXPECT_THAT(racing_in(condition), HasSubstr("has a race")) << condition;
}

TEST_F(MemoryCheck, ARaceAfterALongLoopIsFound) {
  const std::string loop = "for (uint i = 0; i < 5000; ++i) { a[t] = i; barrier(); y[t] = a[31 - t]; barrier(); }";
  EXPECT_EQ(check("shared float a[32];", loop), "");
  EXPECT_THAT(check("shared float a[32];", loop + "a[t] = 1; y[t] = a[0];"), HasSubstr("has a race"));
}

TEST_F(MemoryCheck, OnlyTheBytesThatTheSourceUsesCanRace) {
  const std::string quads = "shared vec4 quads[32]; shared float one;";
  EXPECT_EQ(check(quads, "quads[t / 4][t % 4] = t; barrier(); y[t] = length(quads[t % 8]);"), "");
  EXPECT_EQ(check(quads, "quads[t].z = 1; y[t] = length(quads[31 - t].xyw);"), "");
  EXPECT_THAT(check(quads, "quads[t].z = 1; y[t] = length(quads[31 - t].xz);"), HasSubstr("`quads`"));
  EXPECT_EQ(check(quads, "if (t == 0) one = 1; y[t] = t == 0 ? one : 0.0;"), "");
  EXPECT_THAT(check(quads, "if (t == 0) one = 1; y[t] = t == 0 ? 0.0 : one;"), HasSubstr("`one`"));
}

TEST_F(MemoryCheck, ACopyOfAWholeArrayReadsAllOfIt) {
  const std::string array = "shared float a[32]; float last(float copy[32]) { return copy[31]; }";
  EXPECT_EQ(check(array, "a[t] = 1; barrier(); y[t] = last(a);"), "");
  EXPECT_THAT(check(array, "if (t == 31) a[t] = 1; if (t == 0) y[t] = last(a);"), HasSubstr("has a race"));
}

TEST_F(MemoryCheck, AtomicsRaceOnlyWithPlainAccesses) {
  const std::string count = "#extension GL_KHR_memory_scope_semantics : require\nshared uint count;";
  const std::string atomic_load = "atomicLoad(count, gl_ScopeWorkgroup, 0, 0)";
  EXPECT_EQ(check(count, "if (t == 0) count = 0; barrier(); atomicAdd(count, 1); y[t] = " + atomic_load +
                             "; barrier(); y[t] = count + " + atomic_load + ";"),
            "");
  EXPECT_THAT(check(count, "if (t == 9) count = 0; atomicAdd(count, 1);"), HasSubstr("writes it and another uses it"));
  for (const char* body : {"atomicAdd(count, 1); if (t == 0) y[t] = count;", "atomicAdd(count, 1); y[t] = count;",
                           "if (t == 0) y[t] = count; atomicAdd(count, 1);"})
    EXPECT_THAT(check(count, body), HasSubstr("changes it atomically and another reads it")) << body;
}

TEST_F(MemoryCheck, AHandOverByFencesAndAtomicsIsNoRace) {
  const std::string declarations = "shared uint arrived; shared float parts[32];";
  const std::string start = "if (t == 0) arrived = 0; memoryBarrierShared(); barrier(); parts[t] = 1;";
  EXPECT_EQ(check(declarations, start + R"(memoryBarrierShared();
    if (atomicAdd(arrived, 1) == 31) { memoryBarrierShared(); y[0] = parts[0] + parts[31]; })"),
            "");
  EXPECT_THAT(check(declarations, start + "if (atomicAdd(arrived, 1) == 31) y[0] = parts[0] + parts[31];"),
              HasSubstr("`parts`"));
}

TEST_F(MemoryCheck, ASubgroupBarrierOrdersOnlyItsSubgroup) {
  const std::string array = std::string(kSubgroups) + "shared float a[32];";
  const std::string start = "const uint lane = gl_SubgroupInvocationID, at = gl_SubgroupID * gl_SubgroupSize + lane;";
  EXPECT_EQ(check(array, start + "a[at] = 1; subgroupBarrier(); y[t] = a[at ^ 1];"), "");
  EXPECT_THAT(check(array, start + "a[at] = 1; subgroupBarrier(); y[t] = a[at ^ 16];"), HasSubstr("has a race"));
  EXPECT_THAT(check(array, start + "subgroupBarrier(); a[at] = 1; y[t] = a[at ^ 1];"), HasSubstr("has a race"));
  EXPECT_EQ(check(array, start + "if (lane < 2) subgroupBarrier(); a[at] = 1; subgroupBarrier(); y[t] = a[at ^ 2];"),
            "");
}

TEST_F(MemoryCheck, SharedBlocksWithAnExplicitLayoutAreOneMemory) {
  const std::string blocks = R"(
    #extension GL_EXT_shared_memory_block : require
    shared Narrow { float narrow[128]; };
    shared Wide { vec4 wide[32]; };)";
  if (!has("explicit_shared_layout") || !compiles(blocks)) GTEST_SKIP() << "no explicit layouts here";
  EXPECT_EQ(check(blocks, "wide[t] = vec4(1); y[t] = narrow[4 * t + 3];"), "");
  EXPECT_THAT(check(blocks, "wide[t] = vec4(1); y[t] = narrow[t];"), AllOf(HasSubstr("`Wide`"), HasSubstr("`Narrow`")));
}

TEST_F(MemoryCheck, AMatrixIsHeldToItsLastLine) {
  if (!runs_matrices()) GTEST_SKIP() << "no cooperative matrices here";
  const std::string load = "Matrix m; coopMatLoad(m, x, ";
  EXPECT_EQ(check(kMatrices, load + "3, 3, ROWS); y[t] = m[0];"), "");
  EXPECT_THAT(check(kMatrices, load + "4, 3, ROWS); y[t] = m[0];"), HasSubstr("reads outside src0"));
  EXPECT_THAT(check(kMatrices, "coopMatStore(Matrix(1), y, 0, 1 << 30, ROWS);"), HasSubstr("writes outside dst"));
  EXPECT_THAT(check(std::string(kMatrices) + "shared float before, tile[255];",
                    "before = 0; coopMatStore(Matrix(1), tile, 64 * gl_SubgroupID, 8, ROWS);"),
              HasSubstr("writes outside the shared array `tile`: byte 1023 of 1020"));
}

TEST_F(MemoryCheck, AMatrixRacesAsItsWholeSubgroup) {
  if (!runs_matrices()) GTEST_SKIP() << "no cooperative matrices here";
  const std::string tile = std::string(kMatrices) + "shared float tile[8][32];";
  const std::string store = "const uint own = 8 * gl_SubgroupID; coopMatStore(Matrix(1), tile[0], own, 32, ROWS);";
  EXPECT_EQ(check(tile, store + "subgroupBarrier(); y[t] = tile[7][own + 7];"), "");
  EXPECT_THAT(check(tile, store + "y[t] = tile[7][own + 7];"), HasSubstr("`tile`"));
  EXPECT_THAT(check(tile, store + "subgroupBarrier(); y[t] = tile[7][own ^ 8];"), HasSubstr("`tile`"));
}

TEST_F(MemoryCheck, PointersAreFollowedIntoFunctionsAndCopies) {
  const auto assembled = compiler_.AssembleToSpv(read_file(test_file("kernels/pointer_parameters.spvasm")));
  ASSERT_EQ(assembled.GetErrorMessage(), "");
  Plan plan = plan_of({assembled.cbegin(), assembled.cend()});
  auto& constants = plan.passes[0].program.constants;
  constants = {{0, 1}, {1, 1}};
  EXPECT_EQ(check(plan), "");
  constants = {{0, 2}, {1, 1}};
  EXPECT_THAT(check(plan), HasSubstr("reads outside dst: binding 1, byte 132 of 132, in copy"));
  constants = {{0, 1}, {1, 2}};
  EXPECT_THAT(check(plan), HasSubstr("`right`: two invocations write it"));
}

TEST_F(MemoryCheck, EveryVersionOfSpirvIsCheckedOptimisedOrNot) {
  const std::string shift = "for (uint i = 0; i < uint(x[0]) + 2; ++i) { a[t] = x[t]; barrier(); y[t] += a[31 - t]; ";
  for (const auto version : {shaderc_env_version_vulkan_1_0, shaderc_env_version_vulkan_1_1,
                             shaderc_env_version_vulkan_1_2, shaderc_env_version_vulkan_1_3}) {
    for (const bool optimised : {false, true}) {
      SCOPED_TRACE(fmt::format("Vulkan 1.{}, optimised: {}", version >> 12 & 0xF, optimised));
      options_.SetTargetEnvironment(shaderc_target_env_vulkan, version);
      options_.SetOptimizationLevel(optimised ? shaderc_optimization_level_performance
                                              : shaderc_optimization_level_zero);
      const bool with_model = version == shaderc_env_version_vulkan_1_3;
      const std::string array =
          std::string(with_model ? "#pragma use_vulkan_memory_model\n" : "") + "shared float a[32];";
      EXPECT_EQ(check(array, shift + "barrier(); }"), "");
      EXPECT_THAT(check(array, shift + "}"), HasSubstr("has a race"));
      EXPECT_THAT(check(array, shift + "barrier(); } y[t] = x[t + 1];"), HasSubstr("reads outside src0"));
    }
  }
}

TEST_F(MemoryCheck, TheInstrumentedPlanComputesTheSameAndAsksNoMoreOfAGpu) {
  const Plan plain = plan_of("#extension GL_EXT_control_flow_attributes : require\nshared float a[32];", R"(
    a[t] = t; barrier();
    float sum = 0;
    [[unroll]] for (uint i = 0; i < 4; ++i) sum += a[(t + i) % 32];
    y[t] = sum;)");
  ASSERT_EQ(check(plain), "");
  EXPECT_EQ(workspace_.read_output().as<float>()[30], 30 + 31 + 0 + 1);

  const Pass on_gpu = instrumented(plain, minimal_gpu()).passes.front();
  const Reflection before = reflect(plain.passes.front().program);
  const Reflection after = reflect(on_gpu.program);
  EXPECT_EQ(on_gpu.bindings.size(), 3);
  EXPECT_EQ(after.capabilities, before.capabilities);
  EXPECT_EQ(after.shared_bytes, before.shared_bytes);
  EXPECT_EQ(after.push_bytes, before.push_bytes);
}

TEST_F(MemoryCheck, WithNoBindingToSpareItIsSkipped) {
  Plan plan = plan_of("", "y[t] = 1;");
  plan.passes[0].bindings.resize(device_.info().property("max_bindings"), "dst");
  const Outcome outcome = check_memory(device_, pipelines_, workspace_, plan);
  EXPECT_EQ(outcome.status, Status::Skipped);
  EXPECT_THAT(outcome.reason, HasSubstr("pass 1 (test.comp) leaves the device no binding to spare"));
  EXPECT_EQ(instrumented(plan, device_.info()).passes[0].program.key(), plan.passes[0].program.key());
}

}  // namespace
}  // namespace vkb::test
