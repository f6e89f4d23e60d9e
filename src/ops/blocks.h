#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "ops/op.h"

namespace vkb {

// A block format's layout and codec; its twin is in shaders/formats.
struct BlockFormat {
  // Which scales a drawn block gets.
  enum class Scales {
    Ordinary,     // Values of about the size of one.
    WithinHalf,   // All under which every value is within fp16's range.
    WithinFloat,  // The same for fp32's normal range.
    Any,          // All that a quantiser writes, as far as products with them stay within fp32's range.
    Smallest,     // The first few of those above zero.
    Largest,      // The last few.
    Top,          // The very last, and every code the largest.
  };

  Type type;
  void (*decode)(const uint8_t* block, float* values);
  // The block holds random bytes; this replaces those that `scales` speaks of.
  void (*adjust)(uint8_t* block, Scales scales, uint64_t random);
  void (*set_to_zero)(uint8_t* block, size_t index);
  // Then a zero is a difference that fp32 sums leave a little of, and a quantiser writes a block of zeros as zero
  // bytes.
  bool has_sub_minimums = false;

  void decode_row(std::span<const uint8_t> blocks, std::span<float> values) const;
  // The exact reference of an op whose row i is row source_row(i) of `blocks`, decoded.
  Reference decode_rows(const Storage& blocks, const Layout& dst,
                        const std::function<size_t(size_t)>& source_row) const;
  void fill(Tensors& sources, size_t operand, const Draw& draw, Scales scales) const {
    fill(sources, operand, draw, [=](size_t /*block*/) { return scales; });
  }
  void fill(Tensors& sources, size_t operand, const Draw& draw, const std::function<Scales(size_t)>& scales_of) const;
};

using Scales = BlockFormat::Scales;

float half_at(const uint8_t* place);
// Of either sign. `unit` is the scale at which the largest code is 1.
void draw_half(uint8_t* place, Scales scales, uint64_t random, float unit);

std::vector<BlockFormat> float_formats();
std::vector<BlockFormat> integer_formats();
// Both kinds, the default first.
std::span<const BlockFormat> block_formats();
const BlockFormat& block_format(std::string_view name);
// A case key that takes the name of a block format.
CaseKey block_format_key(std::string name);

}  // namespace vkb
