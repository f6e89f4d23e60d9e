#pragma once

#include <array>
#include <compare>
#include <string_view>

#include "runtime/operators.h"

// The runtime's operators, for C++.
namespace vkb::lookup {

#define VKB_ENUMERATE(name, spelling, operands, takes, gives, value) name,
enum class Operator : uint8_t { VKBENCH_OPERATORS(VKB_ENUMERATE) Count };

struct OperatorFacts {
  static constexpr bool kWHOLE = false;
  static constexpr bool kREAL = true;

  std::string_view spelling;
  size_t operands;
  bool takes_reals;
  bool gives_real;
};

#define VKB_DESCRIBE(name, spelling, operands, takes, gives, value) \
  OperatorFacts{spelling, operands, OperatorFacts::k##takes, OperatorFacts::k##gives},
inline constexpr std::array kOperators{VKBENCH_OPERATORS(VKB_DESCRIBE)};

constexpr const OperatorFacts& facts_of(Operator op) { return kOperators.at(static_cast<size_t>(op)); }

inline int64_t apply(Operator op, int64_t a, int64_t b, int64_t c) {
  return vkbench_apply(static_cast<unsigned>(op), a, b, c);
}

struct Step {
  Operator op = Operator::Constant;
  uint16_t a = 0;
  uint16_t b = 0;
  uint16_t c = 0;

  auto operator<=>(const Step&) const = default;
};

}  // namespace vkb::lookup
