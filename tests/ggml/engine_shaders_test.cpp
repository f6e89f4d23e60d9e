#include <regex>

#include "base/embedded.h"
#include "jobs/tuning/advice.h"
#include "ops/registry.h"
#include "output/results_text.h"
#include "output/run_report.h"
#include "plan/planner.h"
#include "support/devices.h"
#include "support/faulty_sum.h"
#include "support/inline_kernel.h"
#include "support/sandbox.h"

namespace vkb::test {
namespace {

class EngineShaders : public Sandbox {
 protected:
  Planned plan_of(const KernelPtr& kernel) {
    const Variants variants(kernel, parse_case(kSmallSum), minimal_gpu());
    return make_plan(variants, variants.default_config(), compiler_);
  }

  static Advice::Change change(int64_t id, const std::vector<double>& gains) {
    Advice::Change result{{{"WG", id}}};
    for (const double gain : gains) {
      const auto verdict = gain > 1.1   ? Advice::Verdict::Faster
                           : gain < 0.9 ? Advice::Verdict::Slower
                                        : Advice::Verdict::Same;
      result.effects.push_back({parse_case(fmt::format("SUM_ROWS(ne=[{},1,1,1])", result.effects.size() + 1)),
                                result.config,
                                verdict,
                                {gain, gain - 0.01, gain + 0.01}});
    }
    return result;
  }

  Compiler compiler_;
};

TEST_F(EngineShaders, ReadySpirvUnderAPathVariableIsTunedAndAdvisedOn) {
  const std::string example = read_file(test_file("../examples/sum_rows/my_sum_rows.toml"));
  const auto spirv =
      plan_of(load_kernel(test_file("../examples/sum_rows/my_sum_rows.toml"))).plan.passes.at(0).program.spirv;
  const std::string bytes(reinterpret_cast<const char*>(spirv.data()), spirv.size() * 4);
  write("build/deep/er/spv/sum.spv", bytes);
  const std::string manifest = write(
      "theirs.toml", "engine = 'theirs'\n" + std::regex_replace(example, std::regex("\"my_sum_rows.comp\""),
                                                                "[{ file = '$${ENGINE}/**/spv/absent.spv', when = 'WG "
                                                                "== 64' }, { file = '$${ENGINE}/**/spv/sum.spv' }]"));
  const Arguments run{"run", "--kernel", manifest, "--case", kSmallSum, "--set", "WG=64,256"};
  EXPECT_THAT(complaint(run), AllOf(HasSubstr("theirs.toml:"), HasSubstr("--path ENGINE=FOLDER")));

  const Json report = vkbench_json(run + Arguments{"--path", "ENGINE=" + path("build")});
  EXPECT_THAT(by_parameter(report, "WG", "reason").at(64), HasSubstr("holds no spv/absent.spv"));
  const Json standard = report.at("advice").at(0).at("defaults").at(0);
  EXPECT_EQ(standard.at("config"), Json({{"WG", 32}}));
  EXPECT_GT(standard.at("median_us"), 0);

  write("build/other/spv/sum.spv", bytes);
  EXPECT_THAT(refusal([&] { resolve_path("${ENGINE}/**/spv/sum.spv", {{"ENGINE", path("build")}}); }),
              HasSubstr("holds both"));
}

TEST_F(EngineShaders, AdviceNamesTheFewestChangesAndWhereEachHolds) {
  Advice advice{inline_kernel("engine = 'theirs'" + inline_pass())};
  advice.changes = worthwhile(
      {change(64, {1.0, 1.95, 4}), change(128, {0.5, 2, 19}), change(16, {1.3, 0.5, 0.2}), change(8, {1, 1, 1})});
  ASSERT_THAT(advice.changes, SizeIs(2));
  for (const Advice::Effect& effect : advice.changes[0].effects)
    advice.defaults.emplace_back(effect.shape,
                                 Measured{advice.kernel, {{"WG", 32}}, Precision::F32, {.samples_us = {1}}});
  EXPECT_THAT(advice_text(advice),
              AllOf(HasSubstr("Set WG=128: it is faster at 2 of 3 shapes"), HasSubstr("19.00x |  18.99-19.01 | faster"),
                    HasSubstr("slower"), HasSubstr("Set WG=16: it is faster at 1 of 3")));
  advice.changes = worthwhile({change(8, {1, 1.02, 0.5})});
  EXPECT_THAT(advice_text(advice), HasSubstr("Keep the default"));
}

TEST_F(EngineShaders, TheGgmlManifestsDefaultToGgmlsChoicesOnNvidia) {
  const std::regex file_name(R"(vulkan-shaders\.spv/\w+\.spv)");
  for (const auto& [name, content] : embedded_files()) {
    if (!name.starts_with("configs/engines/")) continue;
    for (std::cregex_iterator file(content.data(), content.data() + content.size(), file_name), end; file != end;
         ++file)
      write("ggml/" + file->str(), "");
  }
  DeviceInfo device = minimal_gpu();
  device.properties["vendor_id"] = 0x10DE;
  device.properties["float16"] = device.properties["coopmat"] = 1;
  for (const auto& [name, shape, expected] : std::vector<std::array<std::string, 3>>{
           {"ggml_sum_rows", "SUM_ROWS", "BLOCK_SIZE=32"},
           {"ggml_soft_max", "SOFT_MAX(ne=[4096,4,1,1])", "BLOCK_SIZE=512"},
           {"ggml_mul_mat_vec", "MUL_MAT(m=4096,n=1,k=4096)", "BLOCK_SIZE=128 NUM_ROWS=4 REDUCTION=1"},
           {"ggml_mul_mat_vec", "MUL_MAT(type_a=q8_0,m=14336,n=2,k=4096)", "BLOCK_SIZE=32 NUM_ROWS=1 REDUCTION=2"},
           {"ggml_mul_mm", "MUL_MAT(m=4096,n=512,k=4096)",
            "ACC16=1 BLOCK_SIZE=128 BM=128 BN=128 SHMEM_STRIDE_PAD=4 WM=64 WN=64"},
           {"ggml_mul_mm", "MUL_MAT(m=4096,n=32,k=4096)",
            "ACC16=1 BLOCK_SIZE=32 BM=32 BN=32 SHMEM_STRIDE_PAD=4 WM=32 WN=32"}}) {
    const KernelPtr kernel = engine_kernels(name, {{"GGML_BUILD", path("ggml")}}).at(0);
    EXPECT_EQ(kernel->name, name);
    EXPECT_EQ(to_text(Variants(kernel, parse_case(shape), device).default_config()), expected);
  }
}

TEST_F(EngineShaders, ReflectionCatchesAWrongCallingConvention) {
  const std::string shader =
      "layout(local_size_x = 1) in;\nlayout(constant_id = 0) const uint count = 1;\nlayout(constant_id = 1) const "
      "float weight = 1;\n"
      "layout(binding = 0) readonly buffer A { float a[]; };\nlayout(binding = 1) writeonly buffer B { float b[]; "
      "};\nvoid main() { b[count] = a[0] * weight; }";
  const auto planned = [&](const std::string& keys, const std::string& bind) {
    return plan_of(inline_kernel(keys + "\n[[pass]]\nshader = 'inline.comp'\ngroups = 1\nbind = " + bind, shader));
  };
  EXPECT_THAT(planned("", "['dst', 'src0']").outcome.reason,
              HasSubstr("binding 1 is writeonly, and 'bind' gives it the input src0"));
  EXPECT_THAT(planned("scratch.spare = 4", "['dst', 'spare']").outcome.reason,
              HasSubstr("no pass binds dst where its shader may write"));
  const std::string right = "['src0', 'dst']";
  EXPECT_THAT(planned("constants.N = { value = 2, spec_id = 5 }", right).outcome.reason,
              HasSubstr("no shader has a constant with that ID"));
  EXPECT_TRUE(planned("constants.N = { value = 2, spec_id = 5, optional = true }", right).outcome.ok());
  EXPECT_THAT(planned("constants.N = { value = 2.5, spec_id = 0 }", right).outcome.reason,
              HasSubstr("does not fit the type"));
  EXPECT_EQ(planned("params.W = { values = [2], spec_id = 1 }", right).plan.passes.at(0).program.constants.at(1),
            std::bit_cast<uint32_t>(2.0F));
  EXPECT_THAT(plan_of(inline_kernel(inline_pass(), "void main() {\n  float x = 2 * nothing;\n}")).outcome.reason,
              StartsWith("inline.comp:3:17: error"));
}

TEST_F(EngineShaders, AManifestAndAShaderMayBeSavedAsUtf16) {
  const auto save = [&](const std::string& name) {
    std::string wide = "\xFF\xFE";
    for (const char letter : read_file(test_file("../examples/sum_rows/" + name)))
      wide += letter == '\n' ? std::string("\r\0\n\0", 4) : std::string{letter, '\0'};
    return std::filesystem::path(write(name, wide));
  };
  save("my_sum_rows.comp");
  EXPECT_EQ(load_kernel(save("my_sum_rows.toml"))->source_hash,
            load_kernel(test_file("../examples/sum_rows/my_sum_rows.toml"))->source_hash);
}

TEST(RegisterUse, IsTheMostOfAnyPassUnderEachDriversNames) {
  EXPECT_THAT(register_use(
                  {{{"Register Count", 40}, {"Binary Size", 900}}, {{"Register Count", 32}, {"Local Memory Size", 16}}})
                  .value(),
              testing::FieldsAre(40, 16, std::nullopt));
  EXPECT_THAT(register_use({{{"SGPRs", 100}, {"VGPRs", 24}, {"Spilled VGPRs", 0}, {"Subgroups per SIMD", 16}}}).value(),
              testing::FieldsAre(24, 0, 16));
  EXPECT_FALSE(register_use({{{"Binary Size", 900}}}));
}

}  // namespace
}  // namespace vkb::test
