#include <cmath>

#include "ops/blocks.h"
#include "ops/registry.h"
#include "ops/tensor_files.h"
#include "store/database.h"
#include "support/devices.h"
#include "support/edited.h"
#include "support/faulty_sum.h"
#include "support/inline_kernel.h"
#include "support/sandbox.h"

namespace vkb::test {
namespace {

// Weights of 6 and activations of 4 sum to 98,304 here, beyond fp16.
constexpr const char* kLongRows = "MUL_MAT(m=4,n=1,k=4096)";

using PrecisionClasses = Sandbox;

TEST_F(PrecisionClasses, AnF16VariantThatOverflowsIsWrong) {
  const Json result = vkbench_json({"run", "--kernel", test_file("kernels/half_product.toml"), "--case", kLongRows},
                                   ExitCode::CheckFailed)
                          .at("results")
                          .at(0);
  EXPECT_EQ(result["precision"], "f16");
  EXPECT_EQ(result["variants"][0]["status"], "wrong");
  EXPECT_THAT(query("SELECT kernel AS value FROM winners"), ElementsAre("mm_baseline"));
}

TEST_F(PrecisionClasses, AManifestNamesAnyClass) {
  for (const Precision precision : kPrecisions) {
    const KernelPtr kernel = inline_kernel(fmt::format("precision = '{}'", name_of(precision)) + inline_pass());
    EXPECT_EQ(Variants(kernel, parse_case(kSmallSum), minimal_gpu()).precision({}), precision);
  }
}

TEST_F(PrecisionClasses, EightBitActivationsAreTunedAndServedOnlyByName) {
  if (!compiles_integer_dots()) GTEST_SKIP() << "the compiler lacks integer dot products";
  const Arguments shape{"--case", "MUL_MAT(m=8,n=1,k=256)"};
  const Arguments run = Arguments{"run", "--kernel", "mm_vector", "--set", "METHOD=3", "--budget", "1"} + shape;
  EXPECT_EQ(vkbench(run + Arguments{"--precision", "f16"}).exit_code, 1);
  EXPECT_EQ(vkbench(run).exit_code, 1);
  EXPECT_EQ(count_rows("measurements WHERE precision = 'i8'"), 0);
  EXPECT_EQ(vkbench_json(run + Arguments{"--precision", "i8"})["results"][0]["best"]["precision"], "i8");
  query("UPDATE choices SET winner_id = selected_id WHERE precision = 'i8'");
  query("UPDATE measurements SET samples_us = '[0.001]' WHERE precision = 'i8'");
  EXPECT_EQ(vkbench_json(Arguments{"lookup", "--precision", "i8"} + shape)["precision"], "i8");
  EXPECT_EQ(vkbench_json(Arguments{"lookup", "--precision", "f16"} + shape)["precision"], "f32");
}

TEST_F(PrecisionClasses, EightBitActivationsCannotClaimF16) {
  if (!compiles_integer_dots()) GTEST_SKIP() << "the compiler lacks integer dot products";
  const std::string manifest = fmt::format("schema = 1\nname = 'claimant'\nprecision = 'f16'\ninclude = ['{}']",
                                           test_file("../configs/mul_mat/vector.toml").generic_string());
  const Json verified = vkbench_json({"verify", "--kernel", write("claim.toml", manifest), "--set", "METHOD=3",
                                      "--budget", "1", "--case", "MUL_MAT(type_a=q4_0,m=32,n=1,k=1024)"},
                                     ExitCode::CheckFailed);
  EXPECT_THAT(verified["results"][0]["variants"][0]["reason"].get<std::string>(), HasSubstr("outlier inputs"));
}

// Apart from verification's own inputs and judge: the user's tensors, against `eval --cpu`.
TEST_F(PrecisionClasses, MatrixUnitsKeepEachColumnsErrorWhateverItsSizeAndTheScales) {
  if (!compiles_matrices()) GTEST_SKIP() << "the compiler lacks cooperative matrices";
  constexpr size_t m = 32;
  constexpr size_t n = 40;
  constexpr size_t k = 512;
  for (const auto& [format, scales] : {std::pair("nvfp4", BlockFormat::Scales::Smallest),
                                       {"mxfp4", BlockFormat::Scales::Smallest},
                                       {"q8_0", BlockFormat::Scales::Largest}}) {
    const Case shape = parse_case(fmt::format("MUL_MAT(type_a={},m={},n={},k={})", format, m, n, k));
    const Signature tensors = find_op("MUL_MAT").signature(shape);
    Tensors sources = make_inputs(find_op("MUL_MAT"), shape, {"uniform", 7});
    block_format(format).fill(sources, 0, {"", 7}, scales);
    const auto activations = sources[1].as<float>();
    for (size_t i = 0; i < activations.size(); ++i)
      activations[i] *= (i % (3 * k) == 5 ? 1e5F : 1) * std::pow(10.0F, static_cast<float>(i / k % 17) - 8);
    for (size_t i = 0; i < 2; ++i) write_source(tensors.sources[i], 2, sources[i], path(fmt::format("src{}.npy", i)));
    const auto result = [&](const Arguments& how) {
      const Finished done =
          vkbench(Arguments{"eval", "--case", shape.text(), "--inputs", path(""), "--output", path("dst.npy")} + how);
      EXPECT_EQ(done.exit_code, 0) << done;
      const Reference read = read_results(tensors, path(""));
      return std::vector<double>(read.values.as<float>().begin(), read.values.as<float>().end());
    };
    const std::vector<double> exact = result({"--cpu"});
    const bool half_sums = scales == BlockFormat::Scales::Smallest;
    const std::vector<double> got = result({"--kernel", "mm_coopmat", "--precision", half_sums ? "f16" : "f32", "--set",
                                            half_sums ? "ACC16=1" : "ACC16=0", "--set", "FRAGS_M=2"});
    for (size_t column = 0; column < n; ++column) {
      double error = 0;
      double energy = 0;
      for (size_t i = column * m; i < (column + 1) * m; ++i) {
        error += std::pow(got[i] - exact[i], 2);
        energy += std::pow(exact[i], 2);
      }
      EXPECT_LE(error / energy, half_sums ? 5e-4 : 1e-6) << format << ", column " << column;
    }
  }
}

TEST_F(PrecisionClasses, LookupNeverServesAnF16WinnerForF32) {
  const Question question{parse_case(kLongRows)};
  const Measured half{load_kernel(test_file("kernels/half_product.toml")), {}, Precision::F16, {.samples_us = {1}}};
  {
    Database database(database_file());
    database.select(minimal_gpu());
    database.begin_run("run", {});
    database.record(question, Stage::Confirm, half);
    database.record(question, Precision::F16, Choice{half, half, std::nullopt, ""});
  }
  const Arguments lookup{"lookup", "--case", kLongRows, "--device", minimal_gpu().name};
  EXPECT_THAT(complaint(lookup, ExitCode::CheckFailed), HasSubstr("no f32 winner"));
  const Json found = vkbench_json(lookup + Arguments{"--precision", "f16"});
  EXPECT_EQ(found["kernel"], "half_product");
}

TEST_F(PrecisionClasses, BothAreTunedAndShownSideBySide) {
  const Finished run = vkbench({"run", "--case", "MUL_MAT(m=8,n=1,k=256)", "--budget", "2"});
  ASSERT_EQ(run.exit_code, 0) << run;
  EXPECT_THAT(run.out, HasSubstr("as fast as f32"));
  EXPECT_THAT(query("SELECT precision AS value FROM winners"), UnorderedElementsAre("f32", "f16"));
}

}  // namespace
}  // namespace vkb::test
