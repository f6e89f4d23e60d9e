#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <functional>
#include <limits>

#include "base/expression_tree.h"

namespace vkb {
namespace {

using lookup::Operator;
using Operands = std::span<const Value>;
constexpr int64_t kLargest = std::numeric_limits<int64_t>::max() / 2;

Value truth(bool value) { return int64_t{value ? 1 : 0}; }
bool is_numeric(const Value& value) {
  return std::holds_alternative<int64_t>(value) || std::holds_alternative<double>(value);
}

// The same sum in floating point tells whether the integer one would overflow.
double estimate_of(Operator op, double a, double b) {
  if (op == Operator::Add) return a + b;
  if (op == Operator::Subtract) return a - b;
  if (op == Operator::Multiply) return a * b;
  if (op == Operator::Divide) return a / b;
  return op == Operator::NextPow2 || op == Operator::CeilLog2 ? std::max(a, 0.0) : 0;
}

Value checked_step(Operator op, const Value& a, const Value& b) {
  const bool divides = (op >= Operator::Divide && op <= Operator::CeilDivide) || op == Operator::RealDivide;
  if (divides && as_real(b) == 0) throw ExpressionFault("division by zero");
  if (std::abs(estimate_of(op, as_real(a), as_real(b))) > static_cast<double>(kLargest))
    throw ExpressionFault("integer overflow");
  const int64_t bits = lookup::apply(op, bits_of(a), bits_of(b), 0);
  if (!facts_of(op).gives_real) return bits;
  if (!std::isfinite(std::bit_cast<double>(bits))) throw ExpressionFault("the result is not a finite number");
  return std::bit_cast<double>(bits);
}

bool equal(Operands x) { return x[0].index() == x[1].index() ? x[0] == x[1] : as_real(x[0]) == as_real(x[1]); }

const IntList& as_list(const Value& value) {
  if (const auto* list = std::get_if<IntList>(&value)) return *list;
  throw ExpressionFault(fmt::format("expected a list, found {}", to_text(value)));
}

Value element(Operands x) {
  const IntList& list = as_list(x[0]);
  const int64_t index = as_integer(x[1]);
  if (index < 0 || index >= std::ssize(list)) {
    throw ExpressionFault(fmt::format("index {} is outside {}", index, to_text(x[0])));
  }
  return list[index];
}

Value has_shape(Operands x) {
  const IntList& shapes = as_list(x[0]);
  for (size_t i = 0; i + 2 < shapes.size(); i += 3) {
    if (shapes[i] == as_integer(x[1]) && shapes[i + 1] == as_integer(x[2]) && shapes[i + 2] == as_integer(x[3])) {
      return truth(true);
    }
  }
  return truth(false);
}

constexpr Operation spelt(std::string_view spelling) {
  Operation operation{spelling};
  for (size_t i = 0; i < lookup::kOperators.size(); ++i) {
    if (lookup::kOperators.at(i).spelling != spelling) continue;
    operation.arity = lookup::kOperators.at(i).operands;
    (lookup::kOperators.at(i).takes_reals ? operation.on_reals : operation.on_wholes) = static_cast<Operator>(i);
  }
  return operation;
}

// The runtime's operators, and what a manifest has beside them.
const std::vector<Operation>& operations() {
  using enum Operation::Form;
  const auto from = [](std::string_view spelling, std::string_view name, Operation::Form form,
                       decltype(Operation::on_others) on_others = nullptr) {
    const Operation base = spelt(spelling);
    return Operation{name, base.arity, base.on_wholes, base.on_reals, form, on_others};
  };
  static const std::vector<Operation> all = [&] {
    std::vector<Operation> found{
        from("<", ">", Swapped),
        from("<=", ">=", Swapped),
        from("ceil_div", "round_up", TimesRight),
        from("==", "==", Plain, [](Operands x) { return truth(equal(x)); }),
        from("==", "!=", Negated, [](Operands x) { return truth(!equal(x)); }),
        from("min", "min", Plain, [](Operands x) { return as_real(x[0]) < as_real(x[1]) ? x[0] : x[1]; }),
        from("max", "max", Plain, [](Operands x) { return as_real(x[0]) < as_real(x[1]) ? x[1] : x[0]; }),
        {.name = "!", .arity = 1, .on_wholes = Operator::Equal},
        {.name = "[]", .on_others = element},
        {.name = "has_shape", .arity = 4, .on_others = has_shape},
    };
    for (const lookup::OperatorFacts& facts : lookup::kOperators) {
      const bool is_inner = facts.operands == 0 || facts.spelling.find('{') != std::string_view::npos;
      if (!is_inner && std::ranges::count(found, facts.spelling, &Operation::name) == 0)
        found.push_back(spelt(facts.spelling));
    }
    return found;
  }();
  return all;
}

}  // namespace

Operator Operation::operator_for(const Value& a, const Value& b) const {
  if (!is_numeric(a) || !is_numeric(b)) return Operator::Count;
  return is_whole(a) && is_whole(b) && on_wholes != Operator::Count ? on_wholes : on_reals;
}

Value Operation::apply(Operands operands) const {
  const Value none;
  const Value& b = operands.size() > 1 ? operands[1] : none;
  if (const Operator op = operator_for(operands[0], b); op != Operator::Count)
    return compose(op, operands[0], b, checked_step);
  if (on_others) return on_others(operands);
  // One of these throws.
  if (on_reals != Operator::Count) return as_real(operands[0]) + as_real(b);
  return as_integer(operands[0]) + as_integer(b);
}

const Operation* find_operation(std::string_view name) {
  const auto found = std::ranges::find(operations(), name, &Operation::name);
  return found == operations().end() ? nullptr : &*found;
}

std::vector<std::string> function_names() {
  std::vector<std::string> names;
  for (const Operation& operation : operations()) {
    if (is_function_name(operation.name)) names.emplace_back(operation.name);
  }
  return names;
}

int64_t bits_of(const Value& number) {
  const auto* real = std::get_if<double>(&number);
  return real ? std::bit_cast<int64_t>(*real) : as_integer(number);
}

int64_t as_integer(const Value& value) {
  if (const auto* integer = std::get_if<int64_t>(&value)) return *integer;
  throw ExpressionFault(fmt::format("expected an integer, found {}", to_text(value)));
}

double as_real(const Value& value) {
  if (const auto* real = std::get_if<double>(&value)) return *real;
  if (const auto* integer = std::get_if<int64_t>(&value)) return static_cast<double>(*integer);
  throw ExpressionFault(fmt::format("expected a number, found {}", to_text(value)));
}

}  // namespace vkb
