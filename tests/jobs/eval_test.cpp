#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/npy.h"
#include "base/random.h"
#include "ops/registry.h"
#include "support/devices.h"
#include "support/faulty_sum.h"
#include "support/sandbox.h"

namespace vkb::test {
namespace {

std::filesystem::path recording(const std::string& name) { return test_file("data/reference") / name; }

std::vector<std::string> recordings_of_known_ops() {
  std::vector<std::string> names;
  for (const auto& folder : std::filesystem::directory_iterator(recording(""))) {
    const std::string op = split_case(respelled(read_file(folder.path() / "case.txt"))).op;
    if (std::ranges::count(all_ops(), op, &Op::name) > 0) names.push_back(folder.path().filename());
  }
  std::ranges::sort(names);
  return names;
}

std::vector<float> read_floats(const std::filesystem::path& path) {
  const NpyArray array = read_npy(path);
  EXPECT_EQ(array.dtype, "float32");
  std::vector<float> values(array.data.size() / sizeof(float));
  std::memcpy(values.data(), array.data.data(), array.data.size());
  return values;
}

double nmse_of(const std::vector<float>& got, const std::vector<float>& wanted) {
  EXPECT_EQ(got.size(), wanted.size());
  double error = 0;
  double energy = 0;
  for (size_t i = 0; i < got.size(); ++i) {
    error += std::pow(double{got[i]} - wanted.at(i), 2);
    energy += std::pow(double{wanted[i]}, 2);
  }
  return error / energy;
}

// The promise of the f32 class, stated here so that an op cannot loosen it.
double nmse_limit(const std::string& op) {
  if (op == "GET_ROWS" || op == "DEQUANT") return 0;
  return op == "MUL_MAT" || op == "MUL_MAT_ID" || op == "SOFT_MAX" || op == "FLASH_ATTN_EXT" ? 1e-6 : 1e-7;
}

class Eval : public Sandbox {
 protected:
  Arguments eval(const std::string& case_text, const std::filesystem::path& inputs) const {
    return {"eval", "--case", case_text, "--inputs", inputs, "--output", path("dst.npy")};
  }

  void write_row(const std::string& name, const std::vector<float>& values) const {
    const std::string bytes(reinterpret_cast<const char*>(values.data()), sizeof(float) * values.size());
    write_npy(path(name), {"float32", {std::ssize(values)}, bytes});
  }

  std::vector<float> result_of(const std::string& case_text, const Arguments& how) const {
    vkbench_json(eval(case_text, path("")) + how);
    return read_floats(path("dst.npy"));
  }
};

class GgmlRecording : public Eval, public testing::WithParamInterface<std::string> {
 protected:
  void expect_reproduced(const Arguments& options) const {
    const std::filesystem::path folder = recording(GetParam());
    const std::string case_text = read_file(folder / "case.txt");
    const Finished finished = vkbench(eval(case_text, folder) + options);
    ASSERT_EQ(finished.exit_code, 0) << finished;
    EXPECT_LE(nmse_of(read_floats(path("dst.npy")), read_floats(folder / "dst.npy")),
              nmse_limit(parse_case(case_text).op()));
  }
};

TEST_P(GgmlRecording, IsReproducedOnTheDevice) { expect_reproduced({}); }

TEST_P(GgmlRecording, IsReproducedByTheReferenceWithoutADriver) {
  set_variable("VK_DRIVER_FILES", path("no-driver.json"));
  expect_reproduced({"--cpu"});
}

INSTANTIATE_TEST_SUITE_P(, GgmlRecording, testing::ValuesIn(recordings_of_known_ops()), [](const auto& instance) {
  std::string name = instance.param;
  std::ranges::replace(name, '-', '_');
  return name;
});

// The other activations are scaled down with it, and their products must not vanish in fp16.
TEST_F(Eval, AHugeActivationWithoutWeightLeavesTheRestWithinTheClass) {
  Random random(1);
  std::string blocks;
  for (int row = 0; row < 64; ++row) {
    blocks.append(4, static_cast<char>(1 + row % 2));
    for (int byte = 0; byte < 32; ++byte) blocks += static_cast<char>(byte == 0 ? 0 : random.below(256));
  }
  write_npy(path("src0.npy"), {"uint8", {64, 36}, blocks});
  std::vector<float> column{3000};
  while (column.size() < 64) column.push_back(random.uniform(-1, 1));
  write_row("src1.npy", column);
  const std::string product = "MUL_MAT(m=64,n=1,k=64)";
  const Arguments stream{"--kernel", "mm_stream", "--precision", "f16", "--set", "WG=128", "--set", "STEPS=1"};
  EXPECT_LT(nmse_of(result_of(product, stream), result_of(product, {"--cpu"})), 5e-4);
}

// A maximum or a clamp drops a NaN, and a run that has diverged would then look healthy.
TEST_F(Eval, ANanActivationReachesTheProduct) {
  write_npy(path("src0.npy"), {"uint8", {512, 36}, std::string(size_t{512} * 36, '\x27')});
  std::vector<float> column(64, 1);
  column[21] = NAN;
  write_row("src1.npy", column);
  const auto product = [&](const Arguments& how, const char* precision = "f16") {
    return result_of("MUL_MAT(m=512,n=1,k=64)", how + Arguments{"--precision", precision});
  };
  const auto all_nan = testing::Each(testing::IsNan());
  EXPECT_THAT(product({"--kernel", "mm_stream", "--set", "WG=128", "--set", "STEPS=1"}), all_nan);
  EXPECT_THAT(product({"--kernel", "mm_queue", "--set", "TEAMS=1", "--set", "GROUPS=64"}), all_nan);
  EXPECT_THAT(product({"--kernel", "mm_vector", "--set", "METHOD=2"}), all_nan);
  if (!compiles_integer_dots()) GTEST_SKIP() << "the compiler lacks integer dot products";
  EXPECT_THAT(product({"--kernel", "mm_vector", "--set", "METHOD=3"}, "i8"), all_nan);
}

TEST_F(Eval, ALogitThatIsNotFiniteReachesTheLossAndTheSoftmax) {
  std::vector<float> logits(4100, 1);
  std::vector<float> labels(logits.size());
  labels[7] = 1;
  write_row("src1.npy", labels);
  const auto results_with = [&](size_t place, float logit, const std::string& op, const std::string& kernel) {
    std::vector<float> changed = logits;
    changed[place] = logit;
    write_row("src0.npy", changed);
    return result_of(op + "(ne=[4100,1,1,1])", {"--kernel", kernel});
  };
  for (const char* kernel : {"loss_teams", "loss_split"}) {
    EXPECT_THAT(results_with(3000, NAN, "CROSS_ENTROPY_LOSS", kernel), ElementsAre(testing::IsNan())) << kernel;
    EXPECT_THAT(results_with(7, -INFINITY, "CROSS_ENTROPY_LOSS", kernel), ElementsAre(INFINITY)) << kernel;
    EXPECT_THAT(results_with(3000, -INFINITY, "CROSS_ENTROPY_LOSS", kernel),
                ElementsAre(testing::FloatNear(std::log(4099.0F), 1e-4F)))
        << kernel;
  }
  for (const char* kernel : {"soft_max_teams", "soft_max_split"}) {
    EXPECT_THAT(results_with(3000, NAN, "SOFT_MAX", kernel), testing::Each(testing::IsNan())) << kernel;
  }
}

TEST_F(Eval, AMeanLossIsFiniteThoughTheSumOfItsRowsIsNot) {
  constexpr float lowest = std::numeric_limits<float>::lowest();
  std::vector<float> logits(128, 0);
  for (size_t row = 0; row < 16; ++row) logits[8 * row] = lowest;
  for (const auto& [name, values] : {std::pair("src0.npy", logits), std::pair("src1.npy", std::vector(128, 0.125F))})
    write_npy(path(name), {"float32", {16, 8}, std::string(reinterpret_cast<const char*>(values.data()), 512)});
  for (const char* kernel : {"loss_baseline", "loss_teams"}) {
    EXPECT_THAT(result_of("CROSS_ENTROPY_LOSS(ne=[8,16,1,1])", {"--kernel", kernel}),
                ElementsAre(testing::FloatNear(-lowest / 8, 1e33F)))
        << kernel;
  }
}

TEST_F(Eval, RefusesInputsThatDoNotFitTheCase) {
  const Arguments command = eval(kSmallSum, path(""));
  EXPECT_THAT(complaint(command), HasSubstr("src0.npy: No such file"));
  write_npy(path("src0.npy"), {"float64", {6, 64}, std::string(size_t{6} * 64 * 8, '\0')});
  EXPECT_THAT(complaint(command), HasSubstr("holds float64, and the case needs float32"));
  write_npy(path("src0.npy"), {"float32", {64, 6}, std::string(size_t{6} * 64 * 4, '\0')});
  EXPECT_THAT(complaint(command), HasSubstr("has the shape [64,6], and the case needs [6,64]"));
  EXPECT_FALSE(std::filesystem::exists(path("dst.npy")));
}

TEST_F(Eval, WritesNothingWithAKernelThatIsWrongAtThisShape) {
  const Arguments command = eval("SUM_ROWS(ne=[33,5,2,1])", recording("sum-rows")) +
                            Arguments{"--kernel", faulty_sum_manifest(), "--set", fmt::format("FAULT={}", +DropsTail)};
  EXPECT_THAT(complaint(command, ExitCode::CheckFailed), HasSubstr("wrong: dst[0]"));
  EXPECT_FALSE(std::filesystem::exists(path("dst.npy")));
}

}  // namespace
}  // namespace vkb::test
