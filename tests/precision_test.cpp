#include "ops/registry.h"
#include "store/database.h"
#include "support/devices.h"
#include "support/sandbox.h"

namespace vkb::test {
namespace {

// Weights of 6 and activations of 4 sum to 98,304 here, beyond fp16.
constexpr const char* kLongRows = "MUL_MAT(m=4,n=1,k=4096)";

using PrecisionClasses = Sandbox;

TEST_F(PrecisionClasses, AnF16WinnerThatOverflowsIsMarkedAndF32IsRight) {
  const Arguments run{"run", "--kernel", test_file("kernels/half_product.toml"), "--case", kLongRows};
  const Json result = vkbench_json(run)["results"].at(0);
  EXPECT_EQ(result["precision"], "f16");
  EXPECT_EQ(result["best"]["kernel"], "half_product");
  EXPECT_EQ(result["best"]["overflows"], true);
  EXPECT_EQ(result["baseline"]["overflows"], false);
  EXPECT_THAT(vkbench(run).out, HasSubstr("overflows"));
}

TEST_F(PrecisionClasses, AKernelThatOverflowsCannotClaimF32) {
  write("half_product.comp", read_file(test_file("kernels/half_product.comp")));
  std::string manifest = read_file(test_file("kernels/half_product.toml"));
  manifest.replace(manifest.find("\"f16\""), 5, "\"f32\"");
  const Json verified =
      vkbench_json({"verify", "--kernel", write("claim.toml", manifest), "--case", kLongRows}, ExitCode::CheckFailed);
  EXPECT_THAT(verified["results"][0]["variants"][0]["reason"].get<std::string>(), HasSubstr("expected 98304"));
}

TEST_F(PrecisionClasses, LookupNeverServesAnF16WinnerForF32) {
  const Question question{parse_case(kLongRows)};
  const Measured half{
      load_kernel(test_file("kernels/half_product.toml")), {}, Precision::F16, {.samples_us = {1}, .overflows = true}};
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
  EXPECT_EQ(found["overflows"], true);
}

TEST_F(PrecisionClasses, BothAreTunedAndShownSideBySide) {
  const Finished run = vkbench({"run", "--case", "MUL_MAT(m=8,n=1,k=256)", "--budget", "2"});
  ASSERT_EQ(run.exit_code, 0) << run;
  EXPECT_THAT(run.out, HasSubstr("as fast as f32"));
  EXPECT_THAT(query("SELECT precision AS value FROM winners"), UnorderedElementsAre("f32", "f16"));
}

}  // namespace
}  // namespace vkb::test
