#include <cfloat>
#include <numeric>

#include "base/error.h"
#include "ops/fill.h"
#include "ops/row_op.h"

namespace vkb {
namespace {

// `slice` and `permute` are the views that ggml's tests take.
Layout sliced_and_permuted(const Case& shape, Layout view) {
  if (shape.integer("slice") != 0) {
    if (view.ne[2] < 2 || view.ne[3] < 2) throw input_error("slice=1 needs ne[2] and ne[3] of at least 2");
    view.ne[2] /= 2;
    view.ne[3] -= 1;
    view.nb[2] *= 2;
    view.offset += view.nb[3];
  }
  if (shape.integer("permute") != 0) {
    for (Shape* axes : {&view.ne, &view.nb}) std::rotate(axes->begin() + 1, axes->begin() + 3, axes->end());
  }
  return view;
}

Description describe_sum_rows() {
  Description op =
      describe_rows("SUM_ROWS", {row_operand(), {.ne = {"1", "ne[1]", "ne[2]", "ne[3]"}, .offset = "offset"}},
                    {CaseKey::flag("permute"), CaseKey::flag("slice")});
  op.is_view = Expression(op.is_view.text() + " || permute || slice");
  return op;
}

class SumRows final : public RowOp {
 public:
  SumRows() : RowOp(describe_sum_rows()) {}

  Signature signature(const Case& shape) const override {
    const Layout source = sliced_and_permuted(shape, Op::signature(shape).sources[0]);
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
