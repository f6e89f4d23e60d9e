/* All the arithmetic that manifests, tables and exported headers have. */
#ifndef VKBENCH_OPERATORS_H
#define VKBENCH_OPERATORS_H

#include <math.h>
#include <stdint.h>
#include <string.h>

/* A real is a double, held as its bits. */
static inline double vkbench_real(int64_t bits) {
  double real;
  memcpy(&real, &bits, sizeof real);
  return real;
}

static inline int64_t vkbench_bits(double real) {
  int64_t bits;
  memcpy(&bits, &real, sizeof bits);
  return bits;
}

static inline int64_t vkbench_float_bits(double real) {
  const float narrow = (float)real;
  uint32_t bits;
  memcpy(&bits, &narrow, sizeof bits);
  return bits;
}

static inline int64_t vkbench_quotient(int64_t a, int64_t b) {
  return b == 0 || (b == -1 && a == INT64_MIN) ? 0 : a / b;
}
static inline int64_t vkbench_remainder(int64_t a, int64_t b) { return b == 0 || b == -1 ? 0 : a % b; }

static inline int64_t vkbench_ceil_log2(int64_t a) {
  int64_t bits = 0;
  while (bits < 62 && (int64_t)1 << bits < a) ++bits;
  return bits;
}

/* X(name, spelling in a manifest, operands, what it takes, what it gives, value). The operands are a, b and c, or the
 * reals x and y. Tables hold the operators' places in this list, so add only at its end.
 * Both sides of a Select are computed, so every operator is total: sums wrap, and a division by zero gives zero. */
/* clang-format off */
#define VKBENCH_OPERATORS(X) \
  X(Constant,        "",                         0, WHOLE, WHOLE, 0) /* The recipe's numbers[a]. */ \
  X(Property,        "",                         0, WHOLE, WHOLE, 0) /* The device's, named properties[a]. */ \
  X(Slot,            "",                         0, WHOLE, WHOLE, 0) /* The case's value number a. */ \
  X(Add,             "+",                        2, WHOLE, WHOLE, (uint64_t)a + (uint64_t)b) \
  X(Subtract,        "-",                        2, WHOLE, WHOLE, (uint64_t)a - (uint64_t)b) \
  X(Multiply,        "*",                        2, WHOLE, WHOLE, (uint64_t)a * (uint64_t)b) \
  X(Divide,          "/",                        2, WHOLE, WHOLE, vkbench_quotient(a, b)) \
  X(Remainder,       "%",                        2, WHOLE, WHOLE, vkbench_remainder(a, b)) \
  X(CeilDivide,      "ceil_div",                 2, WHOLE, WHOLE, vkbench_quotient(a, b) + (vkbench_remainder(a, b) != 0 && (a > 0) == (b > 0))) \
  X(Less,            "<",                        2, WHOLE, WHOLE, a < b) \
  X(LessOrEqual,     "<=",                       2, WHOLE, WHOLE, a <= b) \
  X(Equal,           "==",                       2, WHOLE, WHOLE, a == b) \
  X(And,             "&&",                       2, WHOLE, WHOLE, a != 0 && b != 0) \
  X(Or,              "||",                       2, WHOLE, WHOLE, a != 0 || b != 0) \
  X(Min,             "min",                      2, WHOLE, WHOLE, a < b ? a : b) \
  X(Max,             "max",                      2, WHOLE, WHOLE, a < b ? b : a) \
  X(Select,          "{0} ? {1} : {2}",          3, WHOLE, WHOLE, a != 0 ? b : c) \
  X(Between,         "{1} <= {0} && {0} <= {2}", 3, WHOLE, WHOLE, b <= a && a <= c) \
  X(CeilLog2,        "ceil_log2",                1, WHOLE, WHOLE, vkbench_ceil_log2(a)) \
  X(NextPow2,        "next_pow2",                1, WHOLE, WHOLE, (int64_t)1 << vkbench_ceil_log2(a)) \
  X(ToReal,          "1.0 * {0}",                1, WHOLE, REAL,  (double)a) \
  X(FloatBits,       "float_bits({0})",          1, REAL,  WHOLE, vkbench_float_bits(x)) \
  X(RealAdd,         "+",                        2, REAL,  REAL,  x + y) \
  X(RealSubtract,    "-",                        2, REAL,  REAL,  x - y) \
  X(RealMultiply,    "*",                        2, REAL,  REAL,  x * y) \
  X(RealDivide,      "/",                        2, REAL,  REAL,  y == 0 ? 0 : x / y) \
  X(RealLess,        "<",                        2, REAL,  WHOLE, x < y) \
  X(RealLessOrEqual, "<=",                       2, REAL,  WHOLE, x <= y) \
  X(RealEqual,       "==",                       2, REAL,  WHOLE, x == y) \
  X(Sqrt,            "sqrt",                     1, REAL,  REAL,  sqrt(x)) \
  X(Pow,             "pow",                      2, REAL,  REAL,  pow(x, y))
/* clang-format on */

#define VKBENCH_ENUMERATE(name, spelling, operands, takes, gives, value) VKBENCH_OP_##name,
enum { VKBENCH_OPERATORS(VKBENCH_ENUMERATE) VKBENCH_OP_COUNT };

#define VKBENCH_FROM_WHOLE(value) (int64_t)(value)
#define VKBENCH_FROM_REAL(value) vkbench_bits(value)
#define VKBENCH_COMPUTE(name, spelling, operands, takes, gives, value) \
  case VKBENCH_OP_##name:                                              \
    return VKBENCH_FROM_##gives(value);

static inline int64_t vkbench_apply(unsigned op, int64_t a, int64_t b, int64_t c) {
  const double x = vkbench_real(a);
  const double y = vkbench_real(b);
  switch (op) {
    VKBENCH_OPERATORS(VKBENCH_COMPUTE) /* NOLINT(bugprone-branch-clone) */
    default:
      return 0;
  }
}

#endif
