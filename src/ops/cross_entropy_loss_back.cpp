#include "ops/fill.h"
#include "ops/row_op.h"

namespace vkb {
namespace {

// Operands upstream gradient d, logits x and labels p. The result is (softmax(x) - p) d / rows.
class CrossEntropyLossBack final : public RowOp {
 public:
  std::string name() const override { return "CROSS_ENTROPY_LOSS_BACK"; }
  std::vector<CaseKey> keys() const override { return row_keys(); }
  Signature signature(const Case& shape) const override {
    return {{Layout::dense(kF32, 1), view_of(shape), view_of(shape)}, view_of(shape)};
  }
  void fill(const Case& shape, const Draw& draw, Tensors& sources) const override {
    fill_with(sources, 0, draw, [](Random& random, size_t) {
      return random.uniform(0.25F, 0.75F) * (random.below(2) == 0 ? 1.0F : -1.0F);
    });
    fill_logits(shape, draw, sources, 1);
    fill_labels(shape, draw, sources, 2);
  }

  Reference reference(const Case& shape, const Tensors& sources, Coverage /*coverage*/) const override {
    const size_t length = row_length(shape);
    const size_t rows = view_of(shape).rows();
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
    return {tensor_bytes(shape), 7.0 * static_cast<double>(view_of(shape).elements())};
  }
  std::optional<Scaling> scaling(const Case& shape) const override {
    return unless_view(shape, {{"ne"}, {{{"1"}}, whole(), whole(), whole()}});
  }

  std::optional<GgmlCall> ggml_call(const Case& /*shape*/, Precision /*precision*/) const override {
    return GgmlCall{97};
  }
};

}  // namespace

const Op& cross_entropy_loss_back() {
  static const CrossEntropyLossBack op;
  return op;
}

}  // namespace vkb
