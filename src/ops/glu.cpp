#include <algorithm>
#include <cmath>
#include <numbers>

#include "ops/pointwise.h"

namespace vkb {
namespace {

// In ggml's order.
enum Gate : uint8_t { Relu, Gelu, Silu, ClampedSilu, ExactGelu, QuickGelu };

// gate(a) b. With `split` those are two tensors, and else the halves of each row, b first if `swapped`.
Description describe_glu() {
  const Operand source{{"ne_a[0]", "ne_a[1]", "ne_a[2]", "ne_a[3]"}, "f32", "v ? 3 * ne_a[0] : ne_a[0]"};
  Operand second = source;
  second.when = "split";
  CaseKey gate = CaseKey::one_of("op", {"reglu", "geglu", "swiglu", "swiglu_oai", "geglu_erf", "geglu_quick"});
  gate.fallback = "swiglu";
  return {
      .name = "GLU",
      .keys = {CaseKey::one_of("type", {"f32"}),
               {"ne_a", IntList{128, 2, 2, 2}},
               CaseKey::flag("v"),
               CaseKey::flag("swapped"),
               CaseKey::flag("split"),
               gate,
               CaseKey::extra("alpha", 0.0),
               CaseKey::extra("limit", 0.0)},
      .tensors = {source, second, {{"split ? ne_a[0] : ne_a[0] / 2", "ne_a[1]", "ne_a[2]", "ne_a[3]"}}},
      .sizes = {"ne_a"},
      .rules = {{"split || ne_a[0] % 2 == 0", "ne_a[0] must be even, unless split=1"},
                {"!split || !swapped", "swapped=1 needs split=0"},
                {"op == 'swiglu_oai' ? limit > 0 : alpha == 0 && limit == 0",
                 "op=swiglu_oai needs a positive limit, such as alpha=1.702,limit=7, and no other op takes either"}},
      .is_view = "v",
      .param_keys = {"op", "swapped", "alpha", "limit"}};
}

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

// The share of x that passes.
double opening(Gate gate, double x, double alpha) {
  switch (gate) {
    case Relu:
      return x > 0 ? 1 : 0;
    case Gelu:
      return sigmoid(std::sqrt(8 / std::numbers::pi) * x * (1 + 0.044715 * x * x));
    case ExactGelu:
      return std::erfc(-x / std::numbers::sqrt2) / 2;
    default:
      return sigmoid(x * (gate == Silu ? 1 : gate == QuickGelu ? 1.702 : alpha));
  }
}

class Glu final : public Pointwise {
 public:
  Glu() : Pointwise(describe_glu()) {}

 protected:
  Formula formula(const Case& shape, const Tensors& sources) const override {
    const Signature tensors = signature(shape);
    const auto gate = static_cast<Gate>(ggml_params(shape, Precision::F32).front());
    const bool split = shape.integer("split") != 0;
    const int64_t half = split ? 0 : tensors.dst.ne[0];
    const int64_t a_start = shape.integer("swapped") * half;
    return [=, &sources, alpha = shape.real("alpha"), limit = shape.real("limit")](const Shape& place) {
      const auto read = [&](size_t operand, int64_t start) {
        return element_at(sources[operand], tensors.sources[0].ne, {start + place[0], place[1], place[2], place[3]});
      };
      double a = read(0, a_start);
      double b = read(split ? 1 : 0, half - a_start);
      double size = std::abs(b);
      if (gate == ClampedSilu) {
        a = std::min(a, limit);
        b = std::clamp(b, -limit, limit) + 1;
        size = std::abs(b) + 1;
      }
      // A gate that is all but shut may be a difference of two numbers near one.
      const double open = opening(gate, a, alpha);
      return Exact{a * open * b, std::abs(a) * (open + 1e-3) * size};
    };
  }
};

}  // namespace

const Op& glu() {
  static const Glu op;
  return op;
}

}  // namespace vkb
