#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <functional>
#include <limits>

#include "core/expression_tree.h"

namespace vkb {
namespace {

using Operands = std::span<const Value>;
constexpr int64_t kLargest = std::numeric_limits<int64_t>::max() / 2;

bool both_integers(Operands x) {
  return std::holds_alternative<int64_t>(x[0]) && std::holds_alternative<int64_t>(x[1]);
}
Value truth(bool value) { return int64_t{value ? 1 : 0}; }

Value finite(double value) {
  if (!std::isfinite(value)) throw ExpressionFault("the result is not a finite number");
  return value;
}

// The same sum in floating point tells whether the integer one would overflow.
template <class Arithmetic>
Value arithmetic(Operands x) {
  const double estimate = Arithmetic{}(as_real(x[0]), as_real(x[1]));
  if (!both_integers(x)) return finite(estimate);
  if (std::abs(estimate) > static_cast<double>(kLargest)) throw ExpressionFault("integer overflow");
  return Arithmetic{}(as_integer(x[0]), as_integer(x[1]));
}

int64_t divisor(const Value& value) {
  if (as_integer(value) == 0) throw ExpressionFault("division by zero");
  return as_integer(value);
}

Value divide(Operands x) {
  if (as_real(x[1]) == 0) throw ExpressionFault("division by zero");
  return arithmetic<std::divides<>>(x);
}

Value ceil_div(Operands x) {
  const int64_t numerator = as_integer(x[0]);
  const int64_t denominator = divisor(x[1]);
  const bool rounded_down = numerator % denominator != 0 && (numerator > 0) == (denominator > 0);
  return numerator / denominator + (rounded_down ? 1 : 0);
}

template <class Order>
bool ordered(Operands x) {
  return both_integers(x) ? Order{}(as_integer(x[0]), as_integer(x[1])) : Order{}(as_real(x[0]), as_real(x[1]));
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

Value next_pow2(Operands x) {
  if (as_integer(x[0]) > kLargest) throw ExpressionFault("integer overflow");
  return static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(std::max<int64_t>(1, as_integer(x[0])))));
}

Value ceil_log2(Operands x) { return int64_t{std::countr_zero(static_cast<uint64_t>(as_integer(next_pow2(x))))}; }

constexpr std::array kOperations = std::to_array<Operation>({
    {"+", 2, arithmetic<std::plus<>>},
    {"-", 2, arithmetic<std::minus<>>},
    {"*", 2, arithmetic<std::multiplies<>>},
    {"/", 2, divide},
    {"%", 2, [](Operands x) -> Value { return as_integer(x[0]) % divisor(x[1]); }},
    {"<", 2, [](Operands x) { return truth(ordered<std::less<>>(x)); }},
    {"<=", 2, [](Operands x) { return truth(ordered<std::less_equal<>>(x)); }},
    {">", 2, [](Operands x) { return truth(ordered<std::greater<>>(x)); }},
    {">=", 2, [](Operands x) { return truth(ordered<std::greater_equal<>>(x)); }},
    {"==", 2, [](Operands x) { return truth(equal(x)); }},
    {"!=", 2, [](Operands x) { return truth(!equal(x)); }},
    {"!", 1, [](Operands x) { return truth(as_integer(x[0]) == 0); }},
    {"[]", 2, element},
    {"min", 2, [](Operands x) { return ordered<std::less<>>(x) ? x[0] : x[1]; }},
    {"max", 2, [](Operands x) { return ordered<std::less<>>(x) ? x[1] : x[0]; }},
    {"ceil_div", 2, ceil_div},
    {"round_up", 2, [](Operands x) { return arithmetic<std::multiplies<>>(std::array{ceil_div(x), x[1]}); }},
    {"next_pow2", 1, next_pow2},
    {"ceil_log2", 1, ceil_log2},
    {"sqrt", 1, [](Operands x) { return finite(std::sqrt(as_real(x[0]))); }},
    {"pow", 2, [](Operands x) { return finite(std::pow(as_real(x[0]), as_real(x[1]))); }},
    {"has_shape", 4, has_shape},
});

}  // namespace

const Operation* find_operation(std::string_view name) {
  for (const Operation& operation : kOperations) {
    if (operation.name == name) return &operation;
  }
  return nullptr;
}

std::vector<std::string> function_names() {
  std::vector<std::string> names;
  for (const Operation& operation : kOperations) {
    if (operation.name[0] >= 'a') names.emplace_back(operation.name);
  }
  return names;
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
