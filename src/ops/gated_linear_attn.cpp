#include <bit>
#include <cmath>

#include "ops/recurrence.h"

namespace vkb {
namespace {

const Expression& scale_in_use() {
  static const Expression scale("scale != 0 ? scale : 1 / sqrt(head_size)");
  return scale;
}

float output_scale(const Case& shape) { return static_cast<float>(scale_in_use().real(shape.scope())); }

Description describe_linear_attention() {
  Description op = describe_recurrence("GATED_LINEAR_ATTN", {CaseKey::extra("scale", 0.0)});
  op.scalars = op.param_keys = {"scale"};
  op.variables = {{"scale", scale_in_use()}};
  return op;
}

// Operands k, v, q, g, state. M'[i][j] = g[i] M[i][j] + k[i] v[j], and y[j] = scale * sum over i of q[i] M'[i][j].
class GatedLinearAttn final : public LinearRecurrence {
 public:
  GatedLinearAttn()
      : LinearRecurrence(
            describe_linear_attention(),
            {.vectors = 4, .key = 0, .value = 1, .query = 2, .gate = 3, .per_head = {}, .flops_per_state_element = 5}) {
  }

  std::vector<int32_t> ggml_params(const Case& shape, Precision /*precision*/) const override {
    return {std::bit_cast<int32_t>(output_scale(shape))};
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
