#pragma once

#include <functional>
#include <optional>

#include "base/expression.h"
#include "lookup/contents.h"

namespace vkb {

// What an expression gives at one shape on one device and, unless it is the same everywhere, the step that gives it at
// others.
struct Term {
  Value value;
  std::optional<uint16_t> step = {};
  std::vector<Term> items = {};  // Of a list that varies.
  std::string shapes = {};       // Of a list of matrix shapes: how the properties that stand for it begin.

  bool varies() const { return step || !items.empty() || !shapes.empty(); }
};

// Turns a manifest's expressions into a recipe's steps. What steps cannot express is pinned: a guard then admits only
// the shapes and devices at which it has its present value.
class FormulaBuilder {
 public:
  using Resolve = std::function<Term(const std::string& name)>;

  FormulaBuilder() { step_of(Term{int64_t{0}}); }

  Term slot(size_t index, Value value);
  Term property(const std::string& name, int64_t value);
  Term compile(const Expression& expression, const Resolve& resolve) { return compile(expression.root(), resolve); }
  Term apply(lookup::Operator op, const Term& a, const Term& b = {}, const Term& c = {});
  // A number as the 32 bits of a float.
  Term float_bits(const Term& number) { return apply(lookup::Operator::FloatBits, as_real_term(number)); }
  Term in_whole_words(const Term& bytes) {
    return apply(lookup::Operator::Multiply, apply(lookup::Operator::CeilDivide, bytes, {int64_t{4}}), {int64_t{4}});
  }

  // Whether it comes from sums, products and quotients alone, with no test, remainder or rounding to a power of two.
  bool is_arithmetic(uint16_t step) const;

  void require(const Term& condition);
  Value pin(const Term& term);
  uint16_t step_of(const Term& term);
  // Gives the recipe the guards and the steps that it needs, and renumbers its references to them.
  void finish(lookup::Recipe& recipe) const;

 private:
  Term compile(const ExpressionNode& node, const Resolve& resolve);
  Term choose(const Term& condition, const std::function<Term(bool)>& branch);
  Term call(const ExpressionNode& node, std::vector<Term> operands);
  Term as_real_term(const Term& number);
  bool is_truth(const Term& term) const;
  void add_guard(uint16_t index);
  uint16_t add(const lookup::Step& step);

  std::vector<lookup::Step> steps_;
  std::vector<int64_t> numbers_;
  std::vector<std::string> properties_;
  std::vector<uint16_t> guards_;
};

}  // namespace vkb
