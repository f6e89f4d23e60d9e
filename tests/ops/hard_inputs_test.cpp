// Ordinary bugs that ordinary inputs do not show.
#include <cmath>

#include "base/npy.h"
#include "ops/blocks.h"
#include "ops/registry.h"
#include "support/edited.h"
#include "support/sandbox.h"

namespace vkb::test {
namespace {

// One thread takes a row, in one reading for its peak and sum.
constexpr const char* kOnlineSoftMax = R"(#version 450
layout(local_size_x = 1) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) buffer Y { float y[]; };
layout(push_constant) uniform Push { uint n; };
void main() {
  const uint row = gl_WorkGroupID.x * n;
  float peak = uintBitsToFloat(0xFF7FFFFFu);
  float sum = 0.0;
  for (uint i = 0; i < n; ++i) {
    const float raised = max(peak, x[row + i]);
    sum = sum * exp(peak - raised) + exp(x[row + i] - raised);
    peak = raised;
  }
  for (uint i = 0; i < n; ++i) y[row + i] = exp(x[row + i] - peak) / sum;
}
)";
constexpr const char* kLowestBits = "uintBitsToFloat(0xFF7FFFFFu)";

class HardInputs : public Sandbox {
 protected:
  static std::string first_reason(const Finished& verified) {
    return Json::parse(verified.out).at("results").at(0).at("variants").at(0).at("reason");
  }

  // `op` ends the manifest.
  Finished verify(const std::string& shader, const std::string& op, const std::string& shape) const {
    write("k.comp", shader);
    const std::string pass =
        "pass = [{ shader = 'k.comp', bind = ['src0', 'dst'], push = [{ u32 = 'src0.ne[0]' }], groups = 'src0.ne[1]' "
        "}]\n";
    return vkbench(
        {"verify", "--json", "--kernel", write("k.toml", "schema = 1\nname = 'k'\n" + pass + op), "--case", shape});
  }

  std::string soft_max_reason(const std::string& shader) const {
    return first_reason(verify(shader, "op = 'SOFT_MAX'\nconstraints = ['scale == 1']", "SOFT_MAX(ne=[32,4,1,1])"));
  }

  // `formula` is NumPy's, of x.
  Finished verify_own(const std::string& shader, const std::string& source, const std::string& formula) const {
    write("reference.py",
          "import sys, numpy as np\nnp.seterr(all='ignore')\n"
          "x = np.load(sys.argv[1] + '/src0.npy').astype('f8')\n"
          "np.save(sys.argv[1] + '/dst.npy', " +
              formula + ")\n");
    return verify(shader,
                  "[op]\nname = 'OWN'\nkeys = { n = 16 }\nsources = [{ ne = ['n', '3'], " + source +
                      " }]\ndst = { ne = ['n', '3'] }\nreference = { command = ['python3', 'reference.py'] }\n",
                  "OWN");
  }

  static std::string elementwise(const std::string& statement) {
    return edited(kOnlineSoftMax, {{"y[row + i] = exp(x[row + i] - peak) / sum;",
                                    "{ const float v = x[row + i]; " + statement + " }"}});
  }

  void write_row(const std::string& name, const std::vector<float>& values) const {
    write_npy(write(name, ""), {"float32",
                                {std::ssize(values)},
                                {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float)}});
  }

  float first_result(const std::string& shape, const Arguments& how) const {
    const Finished done =
        vkbench(Arguments{"eval", "--case", shape, "--inputs", path("in"), "--output", path("dst.npy")} + how);
    EXPECT_EQ(done.exit_code, 0) << done;
    return *reinterpret_cast<const float*>(read_npy(path("dst.npy"), 1 << 20).data.data());
  }
};

TEST_F(HardInputs, FindEachWrongStartOfASoftMax) {
  EXPECT_EQ(soft_max_reason(kOnlineSoftMax), "");
  for (const auto& [start, kind] : {std::pair("0.0", "[far below zero inputs"),
                                    {"-3.402823e38", "[lowest inputs"},
                                    {"uintBitsToFloat(0xFF800000u)", "[masked inputs"}}) {
    EXPECT_THAT(soft_max_reason(edited(kOnlineSoftMax, {{kLowestBits, start}})), HasSubstr(kind));
  }
}

TEST_F(HardInputs, AnOutputThatIsReadBeforeItIsWrittenShowsWhereNaNIsIgnored) {
  for (const auto& [combine, sign] : {std::pair("max", "positive"), {"min", "negative"}}) {
    const std::string value = "exp(x[row + i] - peak) / sum";
    const std::string shader = edited(
        kOnlineSoftMax, {{value, fmt::format("isnan(y[row + i]) ? {1} : {0}(y[row + i], {1})", combine, value)}});
    EXPECT_THAT(soft_max_reason(shader), HasSubstr(fmt::format("started large and {}", sign)));
  }
}

TEST_F(HardInputs, AMaskedLogitWhoseLabelIsZeroAddsNothingWhoeverComputesIt) {
  std::vector<float> logits(4096, 0);
  std::vector<float> labels(4096, 0);
  std::fill_n(logits.begin(), 4092, -INFINITY);
  labels.back() = 1;
  write_row("in/src0.npy", logits);
  write_row("in/src1.npy", labels);
  for (const Arguments& how :
       {Arguments{"--cpu"}, {"--kernel", "loss_baseline"}, {"--kernel", "loss_teams"}, {"--kernel", "loss_split"}})
    EXPECT_NEAR(first_result("CROSS_ENTROPY_LOSS(ne=[4096,1,1,1])", how), std::log(4), 1e-5) << how.back();
}

TEST_F(HardInputs, ARowThatIsMaskedWithTheLowestFloatIsUniform) {
  write_row("in/src0.npy", std::vector<float>(64, 0.5F));
  write_row("in/src1.npy", std::vector<float>(64, std::numeric_limits<float>::lowest()));
  for (const Arguments& how : {Arguments{"--cpu"}, {"--kernel", "soft_max_baseline"}, {"--kernel", "soft_max_teams"}})
    EXPECT_FLOAT_EQ(first_result("SOFT_MAX(ne=[64,1,1,1],mask=1)", how), 1.0F / 64) << how.back();
}

TEST_F(HardInputs, AnOwnOpGetsZerosSoAForgottenEpsilonShows) {
  const std::string manifest = vkbench_json({"init", "--own-op", path("op")}).at("manifest");
  write("op/rms_norm.comp", edited(read_file(path("op/rms_norm.comp")), {{" + eps", ""}}));
  EXPECT_THAT(first_reason(vkbench(
                  {"verify", "--json", "--kernel", manifest, "--budget", "1", "--case", "RMS_NORM(n=256,rows=8)"})),
              HasSubstr("[zero src0 inputs"));
}

TEST_F(HardInputs, AnOwnOpGetsThemOnlyWithinItsDomainAndCanNameMore) {
  const std::string formula =
      "np.exp(x - x.max(-1, keepdims=True)) / np.exp(x - x.max(-1, keepdims=True)).sum(-1, "
      "keepdims=True)";
  const std::string from_zero = edited(kOnlineSoftMax, {{kLowestBits, "0.0"}});
  EXPECT_EQ(first_reason(verify_own(from_zero, "uniform = [-5, 5]", formula)), "");
  EXPECT_THAT(first_reason(verify_own(from_zero, "normal = [0, 1]", formula)), HasSubstr("[low src0 inputs"));
  EXPECT_THAT(first_reason(verify_own(from_zero, "uniform = [-5, 5], also = [-1e4]", formula)),
              HasSubstr("[-10000 in src0 inputs"));
  EXPECT_THAT(verify_own(from_zero, "also = [nan]", formula).err, HasSubstr("a number that a float can hold"));
}

TEST_F(HardInputs, AnOwnOpGetsTheLowestFloatWhereThatIsAMask) {
  const std::string soft_max =
      "np.exp(x - x.max(-1, keepdims=True)) / np.exp(x - x.max(-1, keepdims=True)).sum(-1, keepdims=True)";
  EXPECT_EQ(first_reason(verify_own(kOnlineSoftMax, "normal = [0, 1]", soft_max)), "");
  EXPECT_THAT(first_reason(verify_own(edited(kOnlineSoftMax, {{kLowestBits, "-1e30"}}), "normal = [0, 1]", soft_max)),
              HasSubstr("[masked src0 inputs"));
  EXPECT_THAT(first_reason(verify_own(elementwise("y[row + i] = max(v, -1e30);"),
                                      "uniform = [-1, 1], also = [-3.4028235e38]", "x")),
              HasSubstr("e+38 in src0 inputs"));
}

TEST_F(HardInputs, SmallInputsShowAWrongEpsilon) {
  const auto reason_with = [&](const std::string& epsilon) {
    return first_reason(verify_own(elementwise("y[row + i] = v / sqrt(v * v + " + epsilon + ");"),
                                   "uniform = [-900, 900]", "x / np.sqrt(x * x + 1e-5)"));
  };
  EXPECT_EQ(reason_with("1e-5"), "");
  EXPECT_THAT(reason_with("9e-6"), HasSubstr("[small src0 inputs"));
}

TEST_F(HardInputs, AKernelThatForgetsTheScaleIsWrongAtAScaleOfOne) {
  EXPECT_THAT(first_reason(verify(kOnlineSoftMax, "op = 'SOFT_MAX'", "SOFT_MAX(ne=[32,8,1,1])")),
              HasSubstr("scale=0.25"));
}

TEST(AttentionInputs, OneCacheRisesAlongTheKeysOfEachHead) {
  constexpr size_t length = 64;
  constexpr size_t keys = 240;
  for (const std::string type : {"f16", "q8_0", "q4_0"}) {
    const Case shape =
        parse_case(fmt::format("FLASH_ATTN_EXT(hsk=64,hsv=64,nh=2,kv=240,nb=1,type_K={0},type_V={0})", type));
    const Tensors sources = make_inputs(find_op(shape.op()), shape, {"rising cache", 1});
    for (const size_t operand : {1, 2}) {
      std::vector<float> values(2 * keys * length);
      block_format(type).decode_row(sources[operand].as<uint8_t>(), values);
      const auto largest = [&](size_t first_key) {
        return std::ranges::max(std::span(values).subspan(first_key * length, 32 * length));
      };
      for (const size_t head : {0, 1})
        EXPECT_GT(largest((head + 1) * keys - 32), 8 * largest(head * keys)) << type << ", src" << operand;
    }
  }
}

TEST_F(HardInputs, AskNothingOfAnOwnOpThatFloatsCannotDo) {
  // Ill-conditioned on huge inputs, and NaN at infinity.
  EXPECT_EQ(first_reason(verify_own(elementwise("y[row + i] = fract(v * 0.3) * (1.0 - fract(v * 0.3));"),
                                    "normal = [0, 1]", "(x * 0.3 % 1) * (1 - x * 0.3 % 1)")),
            "");
  // Beyond a float's range on high inputs, and with an absolute error on tiny ones.
  EXPECT_EQ(first_reason(verify_own(elementwise("y[row + i] = exp(v) - 1.0;"), "normal = [0, 1]", "np.expm1(x)")), "");
}

TEST_F(HardInputs, AReferenceThatRefusesThemIsNotedAndCostsNoVariant) {
  const Finished verified =
      verify_own(elementwise("y[row + i] = v;"), "uniform = [-1, 1]", "x if x.all() else sys.exit('no zeros, please')");
  EXPECT_EQ(verified.exit_code, 0);
  EXPECT_THAT(verified.err, AllOf(HasSubstr("nothing was checked on zero src0 inputs"), HasSubstr("no zeros, please")));
}

}  // namespace
}  // namespace vkb::test
