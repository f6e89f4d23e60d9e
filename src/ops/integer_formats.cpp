// Formats whose values are scale * sub-scale * code, plus a minimum or less a minimum * sub-minimum. The scale and the
// minimum are fp16, and the rest are whole numbers that lie scattered over the block.
#include <array>
#include <cstring>

#include "base/half.h"
#include "ops/blocks.h"

namespace vkb {
namespace {

struct Bits {
  size_t byte = 0;
  size_t shift = 0;
  size_t count = 0;

  unsigned mask() const { return (1U << count) - 1; }
  unsigned get(const uint8_t* block) const { return block[byte] >> shift & mask(); }
  void put(uint8_t* block, unsigned bits) const {
    block[byte] = static_cast<uint8_t>((block[byte] & ~(mask() << shift)) | (bits & mask()) << shift);
  }
};

// The index-th of a run of numbers in which `width` bytes hold the first `width` in their lowest bits, and the next
// ones above those, before the next `width` bytes follow.
constexpr Bits packed(size_t start, size_t width, size_t bits, size_t index) {
  const size_t run = width * 8 / bits;
  return {start + index / run * width + index % width, index % run / width * bits, bits};
}

// The codes, sub-scales or sub-minimums of a block.
struct Numbers {
  using Place = std::array<Bits, 2>;  // The low bits, then any high ones.
  Place (*place)(size_t index) = nullptr;
  int bias = 0;
  bool is_signed = false;

  bool exist() const { return place != nullptr; }
  int bits() const { return static_cast<int>(place(0)[0].count + place(0)[1].count); }
  int largest() const { return (1 << (bits() - (is_signed ? 1 : 0))) - 1 - bias; }
  int get(const uint8_t* block, size_t index) const {
    const auto [low, high] = place(index);
    const unsigned stored = low.get(block) | high.get(block) << low.count;
    return is_signed ? static_cast<int8_t>(stored) : static_cast<int>(stored) - bias;
  }
  void put(uint8_t* block, size_t index, int number) const {
    const auto [low, high] = place(index);
    low.put(block, number + bias);
    high.put(block, (number + bias) >> low.count);
  }
};

using Place = Numbers::Place;

struct Codec {
  Type type;
  size_t scale_at = 0;
  Numbers codes;
  size_t group = 32;  // Values under one sub-scale.
  Numbers sub_scales = {};
  Numbers sub_minimums = {};
  bool has_minimum = false;  // It follows the scale.
  bool is_nonlinear = false;
};

constexpr std::array<float, 16> kNonlinearCodes{-127, -104, -83, -65, -49, -35, -22, -10,
                                                1,    13,   25,  38,  53,  69,  89,  113};

// Eight scales and eight minimums in twelve bytes. The last four of each have their high bits atop the first four.
template <size_t Which>
Place six_bits(size_t j) {
  const size_t byte = 4 + 4 * Which + j % 4;
  return j < 4 ? Place{Bits{byte, 0, 6}} : Place{Bits{8 + j, 4 * Which, 4}, Bits{byte, 6, 2}};
}

constexpr Codec kQ40{{"q4_0", 2, 32, 18}, 0, {[](size_t i) { return Place{packed(2, 16, 4, i)}; }, 8}};
constexpr Codec kQ41{
    .type = {"q4_1", 3, 32, 20}, .codes = {[](size_t i) { return Place{packed(4, 16, 4, i)}; }}, .has_minimum = true};
constexpr Codec kQ50{
    {"q5_0", 6, 32, 22}, 0, {[](size_t i) { return Place{packed(6, 16, 4, i), packed(2, 1, 1, i)}; }, 16}};
constexpr Codec kQ51{.type = {"q5_1", 7, 32, 24},
                     .codes = {[](size_t i) { return Place{packed(8, 16, 4, i), packed(4, 1, 1, i)}; }},
                     .has_minimum = true};
constexpr Codec kQ80{{"q8_0", 8, 32, 34}, 0, {[](size_t i) { return Place{packed(2, 1, 8, i)}; }, 0, true}};
constexpr Codec kQ2K{{"q2_K", 10, 256, 84},
                     80,
                     {[](size_t i) { return Place{packed(16, 32, 2, i)}; }},
                     16,
                     {[](size_t j) { return Place{Bits{j, 0, 4}}; }},
                     {[](size_t j) { return Place{Bits{j, 4, 4}}; }},
                     true};
constexpr Codec kQ3K{{"q3_K", 11, 256, 110},
                     108,
                     {[](size_t i) { return Place{packed(32, 32, 2, i), packed(0, 32, 1, i)}; }, 4},
                     16,
                     {[](size_t j) { return Place{packed(96, 8, 4, j), packed(104, 4, 2, j)}; }, 32}};
constexpr Codec kQ4K{
    {"q4_K", 12, 256, 144}, 0,   {[](size_t i) { return Place{packed(16, 32, 4, i)}; }}, 32, {six_bits<0>},
    {six_bits<1>},          true};
constexpr Codec kQ5K{{"q5_K", 13, 256, 176},
                     0,
                     {[](size_t i) { return Place{packed(48, 32, 4, i), packed(16, 32, 1, i)}; }},
                     32,
                     {six_bits<0>},
                     {six_bits<1>},
                     true};
constexpr Codec kQ6K{{"q6_K", 14, 256, 210},
                     208,
                     {[](size_t i) { return Place{packed(0, 64, 4, i), packed(128, 32, 2, i)}; }, 32},
                     16,
                     {[](size_t j) { return Place{packed(192, 1, 8, j)}; }, 0, true}};
constexpr Codec kIq4Nl{.type = {"iq4_nl", 20, 32, 18},
                       .codes = {[](size_t i) { return Place{packed(2, 16, 4, i)}; }},
                       .is_nonlinear = true};
constexpr Codec kIq4Xs{.type = {"iq4_xs", 23, 256, 136},
                       .codes = {[](size_t i) { return Place{packed(8, 16, 4, i)}; }},
                       .sub_scales = {[](size_t j) { return Place{packed(4, 1, 4, j), packed(2, 1, 2, j)}; }, 32},
                       .is_nonlinear = true};

template <const Codec& C>
void decode_integers(const uint8_t* block, float* values) {
  const uint8_t* halves = block + C.scale_at;
  for (size_t j = 0; j < C.type.block_length / C.group; ++j) {
    const float scale = half_at(halves) * static_cast<float>(C.sub_scales.exist() ? C.sub_scales.get(block, j) : 1);
    // Adding -0 keeps the sign of a zero.
    const float minimum =
        !C.has_minimum
            ? -0.0F
            : half_at(halves + 2) * static_cast<float>(C.sub_minimums.exist() ? -C.sub_minimums.get(block, j) : 1);
    for (size_t i = j * C.group; i < (j + 1) * C.group; ++i) {
      const int code = C.codes.get(block, i);
      values[i] = (C.is_nonlinear ? kNonlinearCodes[code] : static_cast<float>(code)) * scale + minimum;
    }
  }
}

void put_halves(uint8_t* place, float scale, float minimum) {
  const std::array halves{float_to_half(scale), float_to_half(minimum)};
  std::memcpy(place, halves.data(), sizeof halves);
}

// As a quantiser would, it puts the values around zero.
template <const Codec& C>
void adjust_integers(uint8_t* block, Scales scales, uint64_t random) {
  uint8_t* halves = block + C.scale_at;
  const float middle = C.is_nonlinear ? 128 : static_cast<float>(1 << (C.codes.bits() - 1));
  draw_half(halves, scales, random,
            1 / middle / static_cast<float>(C.sub_scales.exist() ? C.sub_scales.largest() + 1 : 1));
  const float scale = std::abs(half_at(halves));
  if (C.sub_minimums.exist()) {
    put_halves(halves, scale,
               std::min(scale * middle * (0.5F + static_cast<float>(random >> 40 & 255) / 256), 65504.0F));
  } else if (C.has_minimum) {
    const float lesser = std::min(scale, 32768 / middle);
    put_halves(halves, lesser, -lesser * middle / static_cast<float>(1 + random % 2));
  }
  for (size_t i = 0; scales == Scales::Top && i < static_cast<size_t>(C.type.block_length); ++i) {
    C.codes.put(block, i, C.codes.bias > 0 ? -C.codes.bias : C.codes.largest());
    if (C.sub_scales.exist()) C.sub_scales.put(block, i / C.group, C.sub_scales.largest());
  }
}

// Where there is a minimum, the code has to cancel it.
template <const Codec& C>
void zero_integer(uint8_t* block, size_t index) {
  uint8_t* halves = block + C.scale_at;
  int code = 0;
  if (C.sub_minimums.exist()) {
    // No power of two, so that a kernel's roundings of the two do not cancel too. The scale gives up bits to be exact.
    code = C.codes.largest() / 4 * 2 + 1;
    if (halves[1] > 0 || halves[0] > 127) halves[0] &= 0xF0;
    const float scale = std::min(half_at(halves), 4096.0F);
    put_halves(halves, scale, scale * static_cast<float>(code));
    C.sub_minimums.put(block, index / C.group, C.sub_scales.get(block, index / C.group));
  } else if (C.has_minimum && half_at(halves) > 0) {
    code = static_cast<int>(-half_at(halves + 2) / half_at(halves));
  } else if (C.is_nonlinear && C.sub_scales.exist()) {
    C.sub_scales.put(block, index / C.group, 0);
  } else if (C.is_nonlinear) {
    std::memset(halves, 0, 2);
  }
  C.codes.put(block, index, code);
}

template <const Codec&... C>
std::vector<BlockFormat> formats_of() {
  return {{C.type, decode_integers<C>, adjust_integers<C>, zero_integer<C>, C.sub_minimums.exist()}...};
}

}  // namespace

std::vector<BlockFormat> integer_formats() {
  return formats_of<kQ40, kQ41, kQ50, kQ51, kQ80, kQ2K, kQ3K, kQ4K, kQ5K, kQ6K, kIq4Nl, kIq4Xs>();
}

}  // namespace vkb
