#pragma once

#include <functional>
#include <span>

#include "ops/op.h"

namespace vkb {

// The ops that reduce each row of a tensor `ne`. Like views in an engine, their row tensors may have `row_pad` unused
// floats after each row and `offset` before the first.
class RowOp : public Op {
 public:
  std::vector<Case> neighbours(const Case& shape) const override;

 protected:
  // type and ne, then `own`, then the view's keys.
  static std::vector<CaseKey> row_keys(const std::vector<CaseKey>& own = {});
  static Layout view_of(const Case& shape, const IntList& ne);
  static Layout view_of(const Case& shape) { return view_of(shape, shape.list("ne")); }
  static Scaling::Extents whole() { return {{"ne[0]", "ne[1]", "ne[2]", "ne[3]"}}; }
  static std::optional<Scaling> unless_view(const Case& shape, Scaling dense);
  static size_t row_length(const Case& shape) { return shape.list("ne")[0]; }

  static std::vector<InputKind> logit_kinds();
  static void fill_logits(const Case& shape, const Draw& draw, Tensors& sources, size_t operand);
  static void fill_labels(const Case& shape, const Draw& draw, Tensors& sources, size_t operand);

  // Calls visit(row, buffer) on all cores. The buffer has `length` doubles, for the visitor's own use.
  static void for_each_row(size_t rows, size_t length, const std::function<void(size_t, std::span<double>)>& visit);
};

// Turns logits into probabilities, with `extra_logit` competing unseen. Returns the logarithm of the sum of
// exponentials.
double soft_max_in_place(std::span<double> logits, double extra_logit);

// Added to an error scale: GPUs flush what is much smaller to zero.
inline constexpr double kNegligible = 1e-30;

}  // namespace vkb
