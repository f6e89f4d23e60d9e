#pragma once

#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "core/value.h"

namespace vkb {

// Expression turns this into an Error that says which expression it was.
struct ExpressionFault : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// An operator or a function.
struct Operation {
  std::string_view name;
  size_t arity;
  Value (*apply)(std::span<const Value>);
};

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
