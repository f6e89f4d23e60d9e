#include "ops/fill.h"
#include "ops/row_op.h"

namespace vkb {
namespace {

// Operands upstream gradient d, logits x and labels p. The result is (softmax(x) - p) d / rows.
Description describe_cross_entropy_loss_back() {
  return describe_rows("CROSS_ENTROPY_LOSS_BACK", {{{"1"}}, row_operand(), row_operand(), row_operand()});
}

class CrossEntropyLossBack final : public RowOp {
 public:
  CrossEntropyLossBack() : RowOp(describe_cross_entropy_loss_back()) {}

  void fill(const Case& shape, const Draw& draw, Tensors& sources) const override {
    fill_with(sources, 0, draw, [](Random& random, size_t) {
      return random.uniform(0.25F, 0.75F) * (random.below(2) == 0 ? 1.0F : -1.0F);
    });
    fill_logits(shape, draw, sources, 1);
    fill_labels(shape, draw, sources, 2);
  }

  Reference reference(const Case& shape, const Tensors& sources, Coverage /*coverage*/) const override {
    const size_t length = row_length(shape);
    const size_t rows = signature(shape).sources[1].rows();
    const double factor = sources[0].as<float>()[0] / static_cast<double>(rows);
    Reference result(rows * length);
    for_each_row(rows, length, [&](size_t row, std::span<double> probabilities) {
      std::ranges::copy(sources[1].as<float>().subspan(row * length, length), probabilities.begin());
      soft_max_in_place(probabilities, -INFINITY);
      for (size_t i = 0; i < length; ++i) {
        const double label = sources[2].as<float>()[row * length + i];
        result.values.as<float>()[row * length + i] = static_cast<float>((probabilities[i] - label) * factor);
        result.scales.as<float>()[row * length + i] =
            static_cast<float>((probabilities[i] + std::abs(label)) * std::abs(factor) + kNegligible);
      }
    });
    // With one class, every difference is zero.
    result.parts[0].least_energy = 1e-4 * factor * factor * static_cast<double>(rows) / static_cast<double>(length);
    return result;
  }

  Tolerance tolerance(Precision precision) const override {
    return precision == Precision::F32 ? Tolerance{1e-7, 2e-4} : Op::tolerance(precision);
  }
  Cost cost(const Case& shape) const override {
    return {tensor_bytes(shape), 7.0 * static_cast<double>(signature(shape).sources[1].elements())};
  }
};

}  // namespace

const Op& cross_entropy_loss_back() {
  static const CrossEntropyLossBack op;
  return op;
}

}  // namespace vkb
