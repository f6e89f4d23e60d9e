// Formats whose codes are floats: of 4 bits under a scale, or plain.
#include <array>
#include <cstring>

#include "base/half.h"
#include "ops/blocks.h"

namespace vkb {
namespace {

// Twice the value of each 4-bit float; the scales below are halved to match.
constexpr std::array<float, 16> kDoubledE2m1{0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12};
constexpr uint8_t kTwoSixes = 0x77;

void set_nibble(uint8_t& byte, bool high, unsigned code) {
  byte = static_cast<uint8_t>(high ? (byte & 0x0F) | code << 4 : (byte & 0xF0) | code);
}

float nvfp4_scale(unsigned byte) {
  const int exponent = static_cast<int>(byte >> 3 & 15);
  const auto mantissa = static_cast<float>(byte & 7);
  if (byte == 0x7F) return 0;
  return exponent == 0 ? std::ldexp(mantissa, -9) : std::ldexp(1 + mantissa / 8, exponent - 7);
}

void decode_nvfp4(const uint8_t* block, float* values) {
  static const auto halved_scales = [] {
    std::array<float, 256> table{};
    for (unsigned byte = 0; byte < table.size(); ++byte) table[byte] = nvfp4_scale(byte) / 2;
    return table;
  }();
  for (size_t sub = 0; sub < 4; ++sub) {
    const float scale = halved_scales[block[sub]];
    for (size_t j = 0; j < 8; ++j) {
      const uint8_t codes = block[4 + 8 * sub + j];
      values[16 * sub + j] = kDoubledE2m1[codes & 15] * scale;
      values[16 * sub + 8 + j] = kDoubledE2m1[codes >> 4] * scale;
    }
  }
}

void adjust_nvfp4(uint8_t* block, Scales scales, uint64_t random) {
  // Zero, both sides of the denormals' edge and the two largest bytes, often enough to show in a few blocks.
  constexpr std::array<uint8_t, 6> special{0, 1, 7, 8, 0x7E, 0x7F};
  if (scales != Scales::Ordinary && random % 2 == 0) block[random / 2 % 4] = special.at(random / 8 % special.size());
  if (scales == Scales::Top) std::memset(block + 4, kTwoSixes, 32);
  for (size_t sub = 0; sub < 4; ++sub) {
    if (scales == Scales::Ordinary) block[sub] = static_cast<uint8_t>(0x18 + block[sub] % 16);
    // No quantiser sets the top bit, and ggml's shaders read past a table if it is set.
    if (scales == Scales::Any) block[sub] &= 0x7F;
    if (scales == Scales::Smallest) block[sub] = static_cast<uint8_t>(1 + block[sub] % 2);
    if (scales == Scales::Largest) block[sub] = static_cast<uint8_t>(0x7E - block[sub] % 4);
    if (scales == Scales::Top) block[sub] = 0x7E;
  }
}

void zero_nvfp4(uint8_t* block, size_t index) { set_nibble(block[4 + index / 16 * 8 + index % 8], index % 16 >= 8, 0); }

void decode_mxfp4(const uint8_t* block, float* values) {
  const float scale = std::ldexp(1.0F, block[0] - 128);
  for (size_t j = 0; j < 16; ++j) {
    values[j] = kDoubledE2m1[block[1 + j] & 15] * scale;
    values[j + 16] = kDoubledE2m1[block[1 + j] >> 4] * scale;
  }
}

// As fp32 has it.
uint8_t drawn_exponent(Scales scales, uint64_t random) {
  const auto between = [&](uint64_t low, uint64_t high) {
    return static_cast<uint8_t>(low + random % (high - low + 1));
  };
  return scales == Scales::Ordinary     ? between(123, 125)
         : scales == Scales::WithinHalf ? between(114, 136)
         : scales == Scales::Top        ? between(207, 207)
         : scales == Scales::Any        ? between(47, 207)
         : scales == Scales::Smallest   ? between(47, 49)
         : scales == Scales::Largest    ? between(205, 207)
                                        : between(2, 252);
}

void adjust_mxfp4(uint8_t* block, Scales scales, uint64_t random) {
  block[0] = drawn_exponent(scales, random);
  if (scales == Scales::Top) std::memset(block + 1, kTwoSixes, 16);
}

void zero_mxfp4(uint8_t* block, size_t index) { set_nibble(block[1 + index % 16], index >= 16, 0); }

void decode_f16(const uint8_t* block, float* values) { *values = half_at(block); }

void adjust_f16(uint8_t* block, Scales scales, uint64_t random) { draw_half(block, scales, random, 1); }

// BF16 is the upper half of an fp32.
template <size_t Bytes>
void decode_float(const uint8_t* block, float* values) {
  *values = 0;
  std::memcpy(reinterpret_cast<uint8_t*>(values) + sizeof(float) - Bytes, block, Bytes);
}

template <size_t Bytes>
void adjust_float(uint8_t* block, Scales scales, uint64_t random) {
  const uint32_t rest = scales == Scales::Top ? 0x3FFFFFU : static_cast<uint32_t>(random >> 32) & 0x807FFFFFU;
  const uint32_t bits = (rest | uint32_t{drawn_exponent(scales, random)} << 23) >> (32 - 8 * Bytes);
  std::memcpy(block, &bits, Bytes);
}

template <size_t Bytes>
void zero_float(uint8_t* block, size_t /*index*/) {
  std::memset(block, 0, Bytes);
}

}  // namespace

std::vector<BlockFormat> float_formats() {
  return {{{"nvfp4", 40, 64, 36}, decode_nvfp4, adjust_nvfp4, zero_nvfp4},
          {{"mxfp4", 39, 32, 17}, decode_mxfp4, adjust_mxfp4, zero_mxfp4},
          {kF16, decode_f16, adjust_f16, zero_float<2>},
          {{"bf16", 30, 1, 2}, decode_float<2>, adjust_float<2>, zero_float<2>},
          {kF32, decode_float<4>, adjust_float<4>, zero_float<4>}};
}

}  // namespace vkb
