#pragma once

#include <algorithm>
#include <cmath>
#include <span>

#include "base/parallel.h"
#include "base/random.h"
#include "ops/op.h"

// Seeded inputs. What is drawn depends on the seed and the operand, never on the number of threads.
namespace vkb {

// Calls make(random, index) for items 0 to count - 1, on all cores.
template <class Make>
void draw_each(size_t count, size_t item_length, const Draw& draw, size_t operand, Make make) {
  constexpr size_t elements_per_piece = 1 << 15;
  parallel_ranges(count, elements_per_piece / item_length, [&](size_t begin, size_t end) {
    Random random(draw.seed, (uint64_t{operand} << 48) + begin);
    for (size_t index = begin; index < end; ++index) make(random, index);
  });
}

// Sets each element of an operand to make(random, index).
template <class T = float, class Make>
void fill_with(Tensors& sources, size_t operand, const Draw& draw, Make make) {
  const auto values = sources[operand].as<T>();
  draw_each(values.size(), 1, draw, operand,
            [&](Random& random, size_t index) { values[index] = make(random, index); });
}

inline void fill_uniform(Tensors& sources, size_t operand, const Draw& draw, float low = -1, float high = 1) {
  fill_with(sources, operand, draw, [=](Random& random, size_t) { return random.uniform(low, high); });
}

inline void scale_all(Storage& tensor, float factor) {
  for (float& value : tensor.as<float>()) value *= factor;
}

// Where a special value, such as minus infinity, is put. Successive rows have it in most of their start, in all but
// their last place, throughout, in all but their first place, and here and there.
inline bool is_special_place(size_t row, size_t column, size_t length) {
  const bool here_and_there = column + 1 < length && (column == 0 || Random(row, column).below(4) == 0);
  switch (row % 5) {
    case 0:
      return column < length / 4 * 3 || here_and_there;
    case 1:
      return column + 1 < length;
    case 2:
      return true;
    case 3:
      return column > 0;
    default:
      return here_and_there;
  }
}

inline void normalise_rows(Storage& tensor, size_t length) {
  const auto values = tensor.as<float>();
  for (size_t begin = 0; begin < values.size(); begin += length) {
    const auto row = values.subspan(begin, length);
    double energy = 0;
    for (const double value : row) energy += value * value;
    const double norm = std::max(std::sqrt(energy), 1e-6);
    for (float& value : row) value = static_cast<float>(value / norm);
  }
}

}  // namespace vkb
