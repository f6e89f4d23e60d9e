#include "lookup/formula.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace vkb::lookup {
namespace {

double real(int64_t bits) { return std::bit_cast<double>(bits); }
int64_t bits_of(double value) { return std::bit_cast<int64_t>(value); }
uint64_t wrapping(int64_t value) { return static_cast<uint64_t>(value); }

int64_t quotient(int64_t a, int64_t b) {
  if (b == 0 || (b == -1 && a == INT64_MIN)) return 0;
  // Several times faster on many processors.
  return (a | b) >> 32 == 0 ? static_cast<uint32_t>(a) / static_cast<uint32_t>(b) : a / b;
}

int64_t remainder_of(int64_t a, int64_t b, int64_t whole) {
  return b == 0 ? 0 : static_cast<int64_t>(wrapping(a) - wrapping(whole) * wrapping(b));
}

int64_t ceil_quotient(int64_t a, int64_t b) {
  const int64_t whole = quotient(a, b);
  return remainder_of(a, b, whole) != 0 && (a > 0) == (b > 0) ? whole + 1 : whole;
}

int64_t ceil_log2(int64_t value) { return value <= 1 ? 0 : static_cast<int64_t>(std::bit_width(wrapping(value) - 1)); }

// Apart, so that the calls in it cost the common operators no registers.
[[gnu::noinline]] int64_t compute_real(Operator op, int64_t a, int64_t b) {
  // clang-format off
  switch (op) {
    case Operator::ToReal: return bits_of(static_cast<double>(a));
    case Operator::FloatBits: return std::bit_cast<uint32_t>(static_cast<float>(real(a)));
    case Operator::RealAdd: return bits_of(real(a) + real(b));
    case Operator::RealSubtract: return bits_of(real(a) - real(b));
    case Operator::RealMultiply: return bits_of(real(a) * real(b));
    case Operator::RealDivide: return real(b) == 0 ? 0 : bits_of(real(a) / real(b));
    case Operator::RealLess: return real(a) < real(b);
    case Operator::RealLessOrEqual: return real(a) <= real(b);
    case Operator::RealEqual: return real(a) == real(b);
    case Operator::Sqrt: return bits_of(std::sqrt(real(a)));
    case Operator::Pow: return bits_of(std::pow(real(a), real(b)));
    default: return 0;
  }
  // clang-format on
}

// By reference, so that each operator loads only the operands that it has.
[[gnu::always_inline]] inline int64_t compute(Operator op, const int64_t& a, const int64_t& b, const int64_t& c) {
  // clang-format off
  switch (op) {
    case Operator::Add: return static_cast<int64_t>(wrapping(a) + wrapping(b));
    case Operator::Subtract: return static_cast<int64_t>(wrapping(a) - wrapping(b));
    case Operator::Multiply: return static_cast<int64_t>(wrapping(a) * wrapping(b));
    case Operator::Divide: return quotient(a, b);
    case Operator::Remainder: return remainder_of(a, b, quotient(a, b));
    case Operator::CeilDivide: return ceil_quotient(a, b);
    case Operator::Less: return a < b;
    case Operator::LessOrEqual: return a <= b;
    case Operator::Equal: return a == b;
    case Operator::And: return a != 0 && b != 0;
    case Operator::Or: return a != 0 || b != 0;
    case Operator::Min: return std::min(a, b);
    case Operator::Max: return std::max(a, b);
    case Operator::Select: return a != 0 ? b : c;
    case Operator::Between: return b <= a && a <= c;
    case Operator::CeilLog2: return ceil_log2(a);
    case Operator::NextPow2: return static_cast<int64_t>(uint64_t{1} << ceil_log2(a));
    default: return compute_real(op, a, b);
  }
  // clang-format on
}

}  // namespace

int64_t apply(Operator op, int64_t a, int64_t b, int64_t c) { return compute(op, a, b, c); }

void run(std::span<const PlacedStep> steps, const int64_t* slots, int64_t* values) {
  for (const PlacedStep& step : steps) {
    // Products are most of a recipe, and a test for them costs less than the switch's jump.
    const auto as = [&](Operator op) { return compute(op, values[step.a], values[step.b], values[step.c]); };
    values[step.result] = step.op == Operator::Multiply ? as(Operator::Multiply)
                          : step.op == Operator::Slot   ? slots[step.a]
                                                        : as(step.op);
  }
}

}  // namespace vkb::lookup
