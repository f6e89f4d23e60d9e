#include "ops/blocks.h"
#include "ops/registry.h"
#include "search/field.h"
#include "support/devices.h"
#include "support/sandbox.h"

namespace vkb::test {
namespace {

DeviceInfo matrix_gpu() {
  DeviceInfo device = with_subgroups_of(32, open_lavapipe()->device());
  device.type = "discrete";
  for (const char* feature : {"coopmat", "coopmat2", "float16", "integer_dot"}) device.properties[feature] = 1;
  for (const auto& [name, value] : std::map<std::string, int64_t>{{"vendor_id", 4318},
                                                                  {"max_invocations", 1024},
                                                                  {"max_subgroups", 32},
                                                                  {"max_shared_bytes", 49152},
                                                                  {"coopmat_m", 16},
                                                                  {"coopmat_n", 16},
                                                                  {"coopmat_k", 16}})
    device.properties[name] = value;
  device.coopmat_f16 = device.coopmat_f32 = {16, 16, 16, 16, 8, 16};
  return device;
}

using EveryFormat = Sandbox;

TEST_F(EveryFormat, DecodesOnTheDeviceAsOnTheCpu) {
  Arguments verify{"verify", "--kernel", "dequant_baseline", "--kernel", "get_rows_baseline"};
  for (const BlockFormat& format : block_formats())
    verify.insert(verify.end(), {"--case", fmt::format("DEQUANT(type={},n=512,m=5,type_dst=f16)", format.type.name)});
  const Finished done = vkbench(verify + Arguments{"--case", "GET_ROWS(type={f16,bf16,f32},n=7,m=5,r=3,be1=2)"});
  EXPECT_THAT(done.out, HasSubstr(fmt::format("Variants: {} ok, 0 wrong", block_formats().size() + 3))) << done;
}

// So many rows that some have a weight of zero where the outlier is, and are made of its neighbours.
TEST_F(EveryFormat, ThatHasItsOwnQuartetsIsRightInPlanesOfBytes) {
  if (!compiles_integer_dots()) GTEST_SKIP() << "the compiler lacks integer dot products";
  const Finished done = vkbench({"verify", "--case", "MUL_MAT(type_a={q4_0,q4_K,q6_K},m=1000,n=1,k=256)", "--kernel",
                                 "mm_quartets", "--set", "WG=128", "--set", "EIGHTHS=4", "--set", "ROWS=1", "--set",
                                 "STEPS=1", "--set", "ROUNDS=1", "--set", "PLANES=2"});
  // Q4_0 and Q6_K with and without WIDE_LOADS.
  EXPECT_THAT(done.out, HasSubstr("Variants: 5 ok, 0 wrong")) << done;
}

TEST_F(EveryFormat, OfPlainFloatsTakesRowsOfAnyLength) {
  const Finished done =
      vkbench({"verify", "--case", "MUL_MAT(type_a={f16,bf16,f32},type_b=f16,m=5,n=3,k=37,bs=[2,1])"});
  EXPECT_THAT(done.out, HasSubstr("Variants: 3 ok, 0 wrong")) << done;
}

// No device here runs these.
TEST_F(EveryFormat, BuildsForNvidiasMatrices) {
  if (!compiles_matrices()) GTEST_SKIP() << "the compiler lacks cooperative matrices";
  const DeviceInfo device = matrix_gpu();
  Compiler compiler;
  const auto expect_built = [&](const std::string& name, std::string_view type) {
    const KernelPtr kernel = *std::ranges::find(builtin_kernels(), name, &Kernel::name);
    const Variants variants(kernel, parse_case(fmt::format("MUL_MAT(type_a={},m=256,n=100,k=512)", type)), device);
    const Outcome outcome = make_plan(variants, variants.default_config(), compiler).outcome;
    EXPECT_TRUE(outcome.ok()) << name << " " << type << ": " << outcome.reason;
  };
  for (const BlockFormat& format : block_formats()) expect_built("mm_rescaled", format.type.name);
  expect_built("mm_coopmat2", "f16");
  expect_built("mm_fragments", "nvfp4");
}

TEST(TokenCounts, WhateverWinsAtThoseOfAModelMayServeAllUpTo2048) {
  const DeviceInfo device = matrix_gpu();
  for (const char* text : {"MUL_MAT(type_a=q4_K,m=4096,k=4096)", "MUL_MAT(type_a=nvfp4,m=14336,k=4096)",
                           "MUL_MAT_ID(type_a=q4_K,n_mats=128,n_used=8,b=1,m=768,k=2048)",
                           "MUL_MAT_ID(type_a=mxfp4,n_mats=8,n_used=2,m=2880,k=2880)"}) {
    const Case shape = parse_case(text);
    for (const std::array<int64_t, 3>& counts : {std::array<int64_t, 3>{8, 2, 8}, {32, 9, 128}, {512, 129, 2048}}) {
      const auto [tuned, least, most] = counts;
      size_t candidates = 0;
      for (const KernelPtr& kernel : builtin_kernels()) {
        if (kernel->op != shape.op()) continue;
        const Variants searched(kernel, shape.with("n", tuned), device, {}, Variants::Use::Searching);
        if (searched.unfit()) continue;
        const std::array ends{Variants(kernel, shape.with("n", least), device),
                              Variants(kernel, shape.with("n", most), device)};
        searched.for_each([&](const Config& config) {
          if (searched.rejection(config) || HasFailure()) return;
          ++candidates;
          for (const Variants& end : ends)
            EXPECT_EQ(end.rejection(config), std::nullopt)
                << kernel->name << " " << to_text(config) << " at " << end.shape().text();
        });
      }
      EXPECT_GT(candidates, 20U);
    }
  }
}

}  // namespace
}  // namespace vkb::test
