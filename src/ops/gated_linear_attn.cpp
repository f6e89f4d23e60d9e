#include <bit>
#include <cmath>

#include "ops/recurrence.h"

namespace vkb {
namespace {

float output_scale(const Case& shape) {
  const double given = shape.real("scale");
  return static_cast<float>(given != 0 ? given : 1 / std::sqrt(shape.integer("head_size")));
}

// Operands k, v, q, g, state. M'[i][j] = g[i] M[i][j] + k[i] v[j], and y[j] = scale * sum over i of q[i] M'[i][j].
class GatedLinearAttn final : public LinearRecurrence {
 public:
  GatedLinearAttn()
      : LinearRecurrence(
            {.vectors = 4, .key = 0, .value = 1, .query = 2, .gate = 3, .per_head = {}, .flops_per_state_element = 5}) {
  }

  std::string name() const override { return "GATED_LINEAR_ATTN"; }

  std::vector<CaseKey> keys() const override {
    auto all = recurrence_keys();
    all.push_back(CaseKey::extra("scale", 0.0));
    return all;
  }

  void add_variables(const Case& shape, Scope& scope) const override {
    scope.set("scale", double{output_scale(shape)});
  }

  std::optional<Scaling> scaling(const Case& shape) const override {
    auto result = LinearRecurrence::scaling(shape);
    result->scalars = {"scale"};
    result->variables = {{"scale", "scale != 0 ? scale : 1 / sqrt(head_size)"}};
    return result;
  }

  std::optional<GgmlCall> ggml_call(const Case& shape, Precision /*precision*/) const override {
    return GgmlCall{83, {std::bit_cast<int32_t>(output_scale(shape))}};
  }

 private:
  void step(const Case& shape, const Token& token, std::span<double> state, std::span<double> y) const override {
    const auto k = token[0];
    const auto v = token[1];
    const auto q = token[2];
    const auto g = token[3];
    const double scale = output_scale(shape);
    for (size_t i = 0; i < y.size(); ++i) {
      const auto row = state.subspan(i * y.size(), y.size());
      for (size_t j = 0; j < y.size(); ++j) {
        row[j] = g[i] * row[j] + double{k[i]} * v[j];
        y[j] += scale * q[i] * row[j];
      }
    }
  }
};

}  // namespace

const Op& gated_linear_attn() {
  static const GatedLinearAttn op;
  return op;
}

}  // namespace vkb
