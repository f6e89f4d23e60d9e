#include <cfloat>
#include <numeric>

#include "base/error.h"
#include "ops/fill.h"
#include "ops/row_op.h"

namespace vkb {
namespace {

// `slice` and `permute` are the views that ggml's tests take.
Description describe_sum_rows() {
  Operand rows =
      row_operand({"ne[0]", "permute ? ne[3] : ne[1]", "permute ? ne[1] : ne[2]", "permute ? ne[2] : ne[3]"});
  rows.order = {"permute ? 2 : 1", "permute ? 3 : 2", "permute ? 1 : 3"};
  Description op =
      describe_rows("SUM_ROWS", {rows, {.ne = {"1", rows.ne[1], rows.ne[2], rows.ne[3]}, .offset = "offset"}},
                    {CaseKey::flag("permute"), CaseKey::flag("slice")});
  op.rules = {{"!slice || (ne[2] >= 2 && ne[3] >= 2)", "slice=1 needs ne[2] and ne[3] of at least 2"}};
  op.is_view = Expression(op.is_view.text() + " || permute || slice");
  return op;
}

class SumRows final : public RowOp {
 public:
  SumRows() : RowOp(describe_sum_rows()) {}

  Signature signature(const Case& shape) const override {
    Layout source = Op::signature(shape).sources[0];
    if (shape.integer("slice") != 0) {
      const auto [halved, shortened] = shape.integer("permute") != 0 ? std::pair(3, 1) : std::pair(2, 3);
      source.ne.at(halved) /= 2;
      source.nb.at(halved) *= 2;
      source.ne.at(shortened) -= 1;
      source.offset += source.nb.at(shortened);
    }
    return {{source},
            Layout::dense(kF32, 1, source.ne[1], source.ne[2], source.ne[3]).padded(0, shape.integer("offset"))};
  }

  void fill(const Case& shape, const Draw& draw, Tensors& sources) const override {
    fill_logits(shape, draw, sources, 0);
  }

  Reference reference(const Case& shape, const Tensors& sources, Coverage /*coverage*/) const override {
    const size_t length = row_length(shape);
    std::vector<double> energies(signature(shape).dst.rows());
    Reference result(energies.size());
    for_each_row(energies.size(), length, [&](size_t index, std::span<double> row) {
      std::ranges::copy(sources[0].as<float>().subspan(index * length, length), row.begin());
      const double sum = std::reduce(row.begin(), row.end());
      energies[index] = std::transform_reduce(row.begin(), row.end(), row.begin(), 0.0);
      result.values.as<float>()[index] = static_cast<float>(sum);
      result.scales.as<float>()[index] =
          static_cast<float>(std::min<double>(std::abs(sum) + std::sqrt(energies[index]), FLT_MAX));
      if (std::abs(sum) > FLT_MAX) energies[index] = 0;
    });
    // What the squared sums of zero-mean rows come to on average; one row's sum may be next to nothing.
    result.parts[0].least_energy = std::reduce(energies.begin(), energies.end());
    return result;
  }

  Tolerance tolerance(Precision precision) const override {
    return precision == Precision::F32 ? Tolerance{1e-7, 1e-4} : Op::tolerance(precision);
  }
  Cost cost(const Case& shape) const override {
    return {tensor_bytes(shape), static_cast<double>(signature(shape).sources[0].elements())};
  }
};

}  // namespace

const Op& sum_rows() {
  static const SumRows op;
  return op;
}

}  // namespace vkb
