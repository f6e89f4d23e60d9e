#pragma once

#include <array>
#include <cmath>
#include <cstddef>

// Maths libraries disagree in the last bit of exp and log, and one bit can send a search elsewhere. These use only
// operations whose result IEEE 754 fixes, which holds as long as the compiler does not fuse multiplies and adds.
namespace vkb::search_math {

inline constexpr double kLn2 = 0.6931471805599453;

inline double exp(double x) {
  const double halvings = std::floor(x / kLn2 + 0.5);
  const double rest = x - halvings * kLn2;
  double sum = 1;
  for (int term = 12; term > 0; --term) sum = 1 + sum * (rest / term);
  return std::ldexp(sum, static_cast<int>(halvings));
}

inline double log(double x) {
  int exponent = 0;
  const double mantissa = std::frexp(x, &exponent);
  const double ratio = (mantissa - 1) / (mantissa + 1);
  double sum = 0;
  for (int term = 25; term > 0; term -= 2) sum = 1.0 / term + sum * ratio * ratio;
  return 2 * ratio * sum + exponent * kLn2;
}

// Separate partial sums let the compiler use vector instructions without changing the order of additions.
template <class T>
T dot(const T* left, const T* right, size_t count) {
  std::array<T, 8> sums{};
  size_t i = 0;
  for (; i + 8 <= count; i += 8) {
    sums[0] += left[i] * right[i];
    sums[1] += left[i + 1] * right[i + 1];
    sums[2] += left[i + 2] * right[i + 2];
    sums[3] += left[i + 3] * right[i + 3];
    sums[4] += left[i + 4] * right[i + 4];
    sums[5] += left[i + 5] * right[i + 5];
    sums[6] += left[i + 6] * right[i + 6];
    sums[7] += left[i + 7] * right[i + 7];
  }
  T total = ((sums[0] + sums[4]) + (sums[1] + sums[5])) + ((sums[2] + sums[6]) + (sums[3] + sums[7]));
  for (; i < count; ++i) total += left[i] * right[i];
  return total;
}

}  // namespace vkb::search_math
