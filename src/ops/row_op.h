#pragma once

#include <functional>
#include <span>

#include "ops/op.h"

namespace vkb {

// Like a view in an engine, it may have `row_pad` unused floats after each row and `offset` before the first.
Operand row_operand(std::vector<OfKeys> ne = {"ne[0]", "ne[1]", "ne[2]", "ne[3]"});
// Its keys are type and ne, then `own`, then those of the view.
Description describe_rows(std::string name, std::vector<Operand> tensors, std::vector<CaseKey> own = {});

// The ops that reduce each row of a tensor `ne`.
class RowOp : public Op {
 public:
  using Op::Op;

  std::vector<InputKind> input_kinds() const override;
  std::vector<Neighbour> neighbours(const Case& shape) const override;

 protected:
  static size_t row_length(const Case& shape) { return shape.list("ne")[0]; }

  static float centre_of(const Draw& draw);
  // What hides a logit in this kind of input, if anything does.
  static std::optional<float> masking_value(const Draw& draw);
  static void fill_logits(const Case& shape, const Draw& draw, Tensors& sources, size_t operand);
  // For the logits of the operand before.
  static void fill_labels(const Case& shape, const Draw& draw, Tensors& sources, size_t operand);

  // Calls visit(row, buffer) on all cores. The buffer has `length` doubles, for the visitor's own use.
  static void for_each_row(size_t rows, size_t length, const std::function<void(size_t, std::span<double>)>& visit);
};

// ALiBi's weight of the mask for one head.
double alibi_slope(double max_bias, size_t head, size_t heads);

// The logarithm of a sum of exponentials, in two terms so that a huge peak does not swallow the rest.
struct LogSum {
  double peak;
  double rest;
};

// Turns logits into probabilities, with `extra_logit` competing unseen. They are NaN where all are minus infinity.
LogSum soft_max_in_place(std::span<double> logits, double extra_logit);

}  // namespace vkb
