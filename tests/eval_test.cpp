#include <algorithm>
#include <cstring>

#include "core/npy.h"
#include "ops/registry.h"
#include "support/faulty_sum.h"
#include "support/sandbox.h"

namespace vkb::test {
namespace {

std::filesystem::path recording(const std::string& name) { return test_file("data/reference") / name; }

std::vector<std::string> recordings_of_known_ops() {
  std::vector<std::string> names;
  for (const auto& folder : std::filesystem::directory_iterator(recording(""))) {
    const std::string op = split_case(read_file(folder.path() / "case.txt")).op;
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

// The promise of the f32 class, stated here so that an op cannot loosen it.
double nmse_limit(const std::string& op) {
  if (op == "GET_ROWS" || op == "DEQUANT") return 0;
  return op == "MUL_MAT" || op == "MUL_MAT_ID" || op == "SOFT_MAX" ? 1e-6 : 1e-7;
}

class Eval : public Sandbox {
 protected:
  Arguments eval(const std::string& case_text, const std::filesystem::path& inputs) const {
    return {"eval", "--case", case_text, "--inputs", inputs, "--output", path("dst.npy")};
  }
};

class GgmlRecording : public Eval, public testing::WithParamInterface<std::string> {
 protected:
  void expect_reproduced(const Arguments& options) const {
    const std::filesystem::path folder = recording(GetParam());
    const std::string case_text = read_file(folder / "case.txt");
    const Finished finished = vkbench(eval(case_text, folder) + options);
    ASSERT_EQ(finished.exit_code, 0) << finished;
    const std::vector<float> got = read_floats(path("dst.npy"));
    const std::vector<float> wanted = read_floats(folder / "dst.npy");
    ASSERT_EQ(got.size(), wanted.size());
    double error = 0;
    double energy = 0;
    for (size_t i = 0; i < got.size(); ++i) {
      error += (double{got[i]} - wanted[i]) * (double{got[i]} - wanted[i]);
      energy += double{wanted[i]} * wanted[i];
    }
    EXPECT_LE(error / energy, nmse_limit(split_case(case_text).op));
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
