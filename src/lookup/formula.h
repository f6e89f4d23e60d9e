#pragma once

#include <cstdint>
#include <span>

namespace vkb::lookup {

// Part of the table format: numbers are never reused or changed. Reals are doubles, held as their bits.
enum class Operator : uint8_t {
  Constant,  // Recipe::numbers[a]
  Property,  // The device's, named Recipe::properties[a]
  Slot,      // The case's value number a
  Add,
  Subtract,
  Multiply,
  Divide,
  Remainder,
  CeilDivide,
  Less,
  LessOrEqual,
  Equal,
  And,
  Or,
  Min,
  Max,
  Select,   // a ? b : c
  Between,  // b <= a <= c
  CeilLog2,
  NextPow2,
  ToReal,
  FloatBits,
  RealAdd,
  RealSubtract,
  RealMultiply,
  RealDivide,
  RealLess,
  RealLessOrEqual,
  RealEqual,
  Sqrt,
  Pow,
  Count,
};

// The result of step i is value i, and its operands are earlier values.
struct Step {
  Operator op = Operator::Constant;
  uint16_t a = 0;
  uint16_t b = 0;
  uint16_t c = 0;

  auto operator<=>(const Step&) const = default;
};

inline constexpr size_t kMaxSteps = 1024;
inline constexpr size_t kMaxSlots = 32;

// Both sides of a Select are computed, so every operator is total: sums wrap, and a division by zero gives zero.
int64_t apply(Operator op, int64_t a, int64_t b, int64_t c);

// A step that names its value, so that steps before it may be left out. It is no Constant and no Property.
struct PlacedStep : Step {
  uint16_t result = 0;
};

void run(std::span<const PlacedStep> steps, const int64_t* slots, int64_t* values);

}  // namespace vkb::lookup
