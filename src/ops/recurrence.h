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

std::vector<CaseKey> recurrence_keys();
std::vector<Case> recurrence_neighbours(const Case& shape);

// The ops whose operands are per-token vectors [S, H, T] followed by a state, and whose result is the outputs followed
// by the final states.
class LinearRecurrence : public Op {
 public:
  std::vector<CaseKey> keys() const override { return recurrence_keys(); }
  Signature signature(const Case& shape) const override;
  std::vector<InputKind> input_kinds() const override { return {{"uniform"}, {"slow decay"}, {"edge gates"}}; }
  void fill(const Case& shape, const Draw& draw, Tensors& sources) const override;
  Reference reference(const Case& shape, const Tensors& sources, Coverage coverage) const override;
  Cost cost(const Case& shape) const override;
  std::optional<Scaling> scaling(const Case& shape) const override;
  std::vector<Case> neighbours(const Case& shape) const override { return recurrence_neighbours(shape); }

 protected:
  struct Operands {
    size_t vectors;                  // How many stand before the state.
    size_t gate;                     // Which of them is the decay.
    std::optional<size_t> per_head;  // One that has no token dimension.
    double flops_per_state_element;
  };
  // This token's vector of each operand.
  using Token = std::vector<std::span<const float>>;

  explicit LinearRecurrence(const Operands& operands) : operands_(operands) {}

  // Advances one head's state by one token and adds its output to y, which starts at zero.
  virtual void step(const Case& shape, const Token& token, std::span<double> state, std::span<double> y) const = 0;

 private:
  Operands operands_;
};

}  // namespace vkb
