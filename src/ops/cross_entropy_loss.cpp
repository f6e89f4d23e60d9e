#include <algorithm>
#include <cmath>
#include <numeric>

#include "ops/row_op.h"

namespace vkb {
namespace {

// Operands logits x and labels p. The result is the mean over rows of -sum of p[i] log softmax(x)[i].
// A label of 0 adds nothing, even beside a logit of minus infinity.
Description describe_cross_entropy_loss() {
  return describe_rows("CROSS_ENTROPY_LOSS", {row_operand(), row_operand(), {{"1"}}});
}

class CrossEntropyLoss final : public RowOp {
 public:
  CrossEntropyLoss() : RowOp(describe_cross_entropy_loss()) {}

  void fill(const Case& shape, const Draw& draw, Tensors& sources) const override {
    fill_logits(shape, draw, sources, 0);
    fill_labels(shape, draw, sources, 1);
  }

  Reference reference(const Case& shape, const Tensors& sources, Coverage /*coverage*/) const override {
    const size_t length = row_length(shape);
    std::vector<double> losses(signature(shape).sources[1].rows());
    for_each_row(losses.size(), length, [&](size_t row, std::span<double> buffer) {
      const auto logits = sources[0].as<float>().subspan(row * length, length);
      const auto labels = sources[1].as<float>().subspan(row * length, length);
      std::ranges::copy(logits, buffer.begin());
      const auto [peak, rest] = soft_max_in_place(buffer, -INFINITY);
      double loss = 0;
      for (size_t i = 0; i < length; ++i) loss += labels[i] == 0 ? 0 : labels[i] * (peak - logits[i] + rest);
      losses[row] = loss;
    });
    const double mean = std::reduce(losses.begin(), losses.end()) / static_cast<double>(losses.size());
    Reference result(1);
    result.values.as<float>()[0] = static_cast<float>(mean);
    // A GPU's logarithm has an absolute error near 1, so a loss near 0 cannot be relatively exact.
    result.scales.as<float>()[0] = static_cast<float>(std::abs(mean) + 1);
    result.parts[0].least_energy = 1e-3;
    return result;
  }

  Tolerance tolerance(Precision precision) const override {
    return precision == Precision::F32 ? Tolerance{1e-7, 3e-5} : Op::tolerance(precision);
  }
  Cost cost(const Case& shape) const override {
    return {tensor_bytes(shape), 6.0 * static_cast<double>(signature(shape).sources[1].elements())};
  }
};

}  // namespace

const Op& cross_entropy_loss() {
  static const CrossEntropyLoss op;
  return op;
}

}  // namespace vkb
