#pragma once

#include <span>

#include "ops/op.h"

namespace vkb {

// The sizes that every recurrent op has.
struct RecurrenceSizes {
  explicit RecurrenceSizes(const Case& shape);
  int64_t size;
  int64_t heads;
  int64_t length;
  int64_t sequences;
};

// Without its tensors.
Description describe_recurrence(std::string name, const std::vector<CaseKey>& own_keys = {});
std::vector<Neighbour> recurrence_neighbours(const Case& shape);

// Adds the kinds in which the values and the state, the last source, are zero, tiny, huge or have outliers.
std::vector<InputKind> with_value_kinds(std::vector<InputKind> kinds);
// Makes ordinary values and a state into those of such a kind. `size` is the length of a token's values in one head.
void harden_values(const Draw& draw, size_t size, Tensors& sources, size_t value_operand);

// The ops whose operands are per-token vectors [S, H, T] followed by a state, and whose result is the outputs followed
// by the final states.
class LinearRecurrence : public Op {
 public:
  std::vector<InputKind> input_kinds() const override {
    return with_value_kinds({{"uniform"}, {"slow decay"}, {"edge gates"}});
  }
  void fill(const Case& shape, const Draw& draw, Tensors& sources) const override;
  Reference reference(const Case& shape, const Tensors& sources, Coverage coverage) const override;
  Cost cost(const Case& shape) const override;
  std::vector<Neighbour> neighbours(const Case& shape) const override { return recurrence_neighbours(shape); }

 protected:
  struct Operands {
    size_t vectors;  // How many stand before the state.
    size_t key;      // Which of them is which.
    size_t value;
    size_t query;
    size_t gate;
    std::optional<size_t> per_head;  // One that has no token dimension.
    double flops_per_state_element;
  };
  // This token's vector of each operand.
  using Token = std::vector<std::span<const float>>;

  LinearRecurrence(Description description, const Operands& operands)
      : Op(with_tensors(std::move(description), operands)), operands_(operands) {}

  // Advances one head's state by one token and adds its output to y, which starts at zero.
  virtual void step(const Case& shape, const Token& token, std::span<double> state, std::span<double> y) const = 0;

 private:
  static Description with_tensors(Description op, const Operands& operands);

  Operands operands_;
};

}  // namespace vkb
