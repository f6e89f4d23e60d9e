#include "ops/fill.h"
#include "ops/row_op.h"

namespace vkb {
namespace {

// Each row is x / sqrt(mean(x^2) + eps). With `mul` it is multiplied by a row of weights. Then `add` adds a row at 1,
// and a whole tensor at 2.
Description describe_rms_norm() {
  Description op = describe_rows(
      "RMS_NORM",
      {row_operand(),
       {.ne = {"ne[0]"}, .when = "mul"},
       {.ne = {"ne[0]", "add > 1 ? ne[1] : 1", "add > 1 ? ne[2] : 1", "add > 1 ? ne[3] : 1"}, .when = "add"},
       row_operand()},
      {CaseKey::one_of("v", {int64_t{0}}),
       {"eps", 1e-6},
       CaseKey::flag("inplace"),
       fusion_key("mul", 1),
       fusion_key("add", 2)});
  op.scalars = {"eps"};
  op.rules = {{"eps >= 0", "eps must not be negative"}};
  op.in_place = "inplace";
  op.param_keys = {"eps"};
  return op;
}

class RmsNorm final : public RowOp {
 public:
  RmsNorm() : RowOp(describe_rms_norm()) {}

  std::vector<InputKind> input_kinds() const override {
    return {{"uniform"}, {.name = "edge peaks", .shows_edges = true}, {"near eps"}, {"tiny"}, {"huge"}};
  }

  void fill(const Case& shape, const Draw& draw, Tensors& sources) const override {
    fill_logits(shape, draw, sources, 0);
    if (draw.kind == "near eps") scale_all(sources[0], static_cast<float>(std::sqrt(shape.real("eps") + 1e-20)));
    fill_uniform(sources, 1, draw, -2, 2);
    // It would hide the errors of a tiny row.
    const float addend = draw.kind == "tiny" ? 0 : 1;
    fill_uniform(sources, 2, draw, -addend, addend);
  }

  Reference reference(const Case& shape, const Tensors& sources, Coverage /*coverage*/) const override {
    const size_t length = row_length(shape);
    const auto x = sources[0].as<float>();
    const auto weights = sources[1].as<float>();
    const auto addends = sources[2].as<float>();
    const double eps = static_cast<float>(shape.real("eps"));
    Reference result(x.size());
    for_each_row(x.size() / length, length, [&](size_t row, std::span<double> y) {
      double energy = 0;
      for (const double value : x.subspan(row * length, length)) energy += value * value;
      const double factor = 1 / std::sqrt(energy / static_cast<double>(length) + eps);
      for (size_t i = 0, at = row * length; i < length; ++i, ++at)
        y[i] =
            x[at] * factor * (weights.empty() ? 1 : weights[i]) + (addends.empty() ? 0 : addends[at % addends.size()]);
      result.set_row(row * length, y);
    });
    return result;
  }

  Cost cost(const Case& shape) const override {
    return {tensor_bytes(shape), 4.0 * static_cast<double>(signature(shape).dst.elements())};
  }
};

}  // namespace

const Op& rms_norm() {
  static const RmsNorm op;
  return op;
}

}  // namespace vkb
