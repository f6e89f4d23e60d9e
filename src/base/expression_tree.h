#pragma once

#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "base/value.h"
#include "lookup/formula.h"

namespace vkb {

// Expression turns this into an Error that says which expression it was.
struct ExpressionFault : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// An operator or a function of a manifest. On numbers, it is one or two of the runtime's operators.
struct Operation {
  enum class Form { Plain, Swapped, Negated, TimesRight };

  std::string_view name;
  size_t arity = 2;
  lookup::Operator on_wholes = lookup::Operator::Count;
  lookup::Operator on_reals = lookup::Operator::Count;
  Form form = Form::Plain;
  Value (*on_others)(std::span<const Value>) = nullptr;

  // Count where those operators do not take these values.
  lookup::Operator operator_for(const Value& a, const Value& b) const;
  // Unlike the runtime, it throws for a division by zero and for an overflow.
  Value apply(std::span<const Value> operands) const;

  // `step(op, a, b)` applies one operator. A Number that is made from nothing is 0.
  template <class Number>
  Number compose(lookup::Operator op, const Number& a, const Number& b, const auto& step) const {
    const auto operand = [&](const Number& number, bool whole) {
      return facts_of(op).takes_reals && whole ? step(lookup::Operator::ToReal, number, Number{}) : number;
    };
    const Number left = operand(a, is_whole(a));
    const Number right = facts_of(op).operands == 1 ? Number{} : operand(b, is_whole(b));
    const Number result = form == Form::Swapped ? step(op, right, left) : step(op, left, right);
    if (form == Form::Negated) return step(lookup::Operator::Equal, result, Number{});
    return form == Form::TimesRight ? step(lookup::Operator::Multiply, result, right) : result;
  }

 private:
  static bool is_whole(const Value& value) { return std::holds_alternative<int64_t>(value); }
  static bool is_whole(const auto& term) { return is_whole(term.value); }
};

inline bool is_function_name(std::string_view name) { return !name.empty() && name[0] >= 'a' && name[0] <= 'z'; }
// A whole number, or a real's bits.
int64_t bits_of(const Value& number);
const Operation* find_operation(std::string_view name);
std::vector<std::string> function_names();
int64_t as_integer(const Value& value);
double as_real(const Value& value);

struct ExpressionNode {
  // And, Or and Choice evaluate only the operands that they need, so `N != 0 && k % N == 0` is safe.
  enum class Kind { Literal, Variable, Apply, And, Or, Choice };
  Kind kind = Kind::Literal;
  Value value;  // The literal, or the variable's name.
  const Operation* operation = nullptr;
  std::vector<ExpressionNode> operands;
};

}  // namespace vkb
