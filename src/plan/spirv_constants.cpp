#include "plan/spirv_constants.h"

namespace vkb::spirv {
namespace {

std::optional<int64_t> fold_wide(Opcode opcode, uint32_t a, uint32_t b, uint32_t c) {
  const int64_t signed_a = static_cast<int32_t>(a);
  const int64_t signed_b = static_cast<int32_t>(b);
  if (opcode >= OpUDiv && opcode <= OpSMod && b == 0) return std::nullopt;
  if (opcode >= OpShiftRightLogical && opcode <= OpShiftLeftLogical && b > 31) return std::nullopt;
  // clang-format off
  switch (opcode) {
    case OpCompositeExtract: case OpUConvert: case OpSConvert: return a;
    case OpSNegate: return -signed_a;
    case OpIAdd: return a + b;
    case OpISub: return a - b;
    case OpIMul: return a * b;
    case OpUDiv: return a / b;
    case OpSDiv: return signed_a / signed_b;
    case OpUMod: return a % b;
    case OpSRem: return signed_a % signed_b;
    case OpSMod: return (signed_a % signed_b + signed_b) % signed_b;
    case OpLogicalEqual: return (a != 0) == (b != 0);
    case OpLogicalNotEqual: return (a != 0) != (b != 0);
    case OpLogicalOr: return a != 0 || b != 0;
    case OpLogicalAnd: return a != 0 && b != 0;
    case OpLogicalNot: return a == 0;
    case OpSelect: return a != 0 ? b : c;
    case OpIEqual: return a == b;
    case OpINotEqual: return a != b;
    case OpUGreaterThan: return a > b;
    case OpSGreaterThan: return signed_a > signed_b;
    case OpUGreaterThanEqual: return a >= b;
    case OpSGreaterThanEqual: return signed_a >= signed_b;
    case OpULessThan: return a < b;
    case OpSLessThan: return signed_a < signed_b;
    case OpULessThanEqual: return a <= b;
    case OpSLessThanEqual: return signed_a <= signed_b;
    case OpShiftRightLogical: return a >> b;
    case OpShiftRightArithmetic: return signed_a >> b;
    case OpShiftLeftLogical: return a << b;
    case OpBitwiseOr: return a | b;
    case OpBitwiseXor: return a ^ b;
    case OpBitwiseAnd: return a & b;
    case OpNot: return ~a;
    default: return std::nullopt;
  }
  // clang-format on
}

}  // namespace

std::optional<uint32_t> fold_operation(Opcode opcode, uint32_t a, uint32_t b, uint32_t c) {
  const auto wide = fold_wide(opcode, a, b, c);
  return wide ? std::optional(static_cast<uint32_t>(*wide)) : std::nullopt;
}

}  // namespace vkb::spirv
