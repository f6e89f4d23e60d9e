#include "ops/blocks.h"

#include <array>
#include <cstring>
#include <stdexcept>

#include "base/half.h"
#include "ops/fill.h"

namespace vkb {
namespace {

// Twice the value of each 4-bit float; the scales below are halved to match.
constexpr std::array<float, 16> kDoubledE2m1{0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12};
constexpr uint8_t kTwoSixes = 0x77;

using Scales = BlockFormat::Scales;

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

void adjust_mxfp4(uint8_t* block, Scales scales, uint64_t random) {
  const auto between = [&](uint64_t low, uint64_t high) {
    return static_cast<uint8_t>(low + random % (high - low + 1));
  };
  block[0] = scales == Scales::Ordinary     ? between(123, 125)
             : scales == Scales::WithinHalf ? between(114, 136)
             : scales == Scales::Any        ? between(47, 207)
             : scales == Scales::Smallest   ? between(47, 49)
             : scales == Scales::Largest    ? between(205, 207)
                                            : between(2, 252);
  if (scales != Scales::Top) return;
  block[0] = 207;
  std::memset(block + 1, kTwoSixes, 16);
}

void zero_mxfp4(uint8_t* block, size_t index) { set_nibble(block[1 + index % 16], index >= 16, 0); }

float half_scale(const uint8_t* block) { return half_to_float(static_cast<uint16_t>(block[0] | block[1] << 8)); }

// Of either sign. `unit` is the scale at which the largest code is 1.
void adjust_half_scale(uint8_t* block, Scales scales, uint64_t random, float unit) {
  constexpr uint64_t infinity = 0x7C00;
  const auto in_octave = [&](int octave) {
    return float_to_half(std::ldexp(unit * (1 + static_cast<float>(random % 1024) / 1024), octave));
  };
  const uint64_t size = scales == Scales::Ordinary     ? in_octave(-1)
                        : scales == Scales::WithinHalf ? in_octave(static_cast<int>(random / 1024 % 17) - 6)
                        : scales == Scales::Smallest   ? 1 + random % 7
                        : scales == Scales::Largest    ? infinity - 1 - random % 1024
                                                       : random % infinity;
  const auto bits = static_cast<uint16_t>(scales == Scales::Top ? infinity - 1 : size | random >> 63 << 15);
  std::memcpy(block, &bits, sizeof bits);
}

void decode_q4_0(const uint8_t* block, float* values) {
  const float scale = half_scale(block);
  for (size_t j = 0; j < 16; ++j) {
    values[j] = static_cast<float>((block[2 + j] & 15) - 8) * scale;
    values[j + 16] = static_cast<float>((block[2 + j] >> 4) - 8) * scale;
  }
}

void adjust_q4_0(uint8_t* block, Scales scales, uint64_t random) {
  adjust_half_scale(block, scales, random, 1.0F / 8);
  if (scales == Scales::Top) std::memset(block + 2, 0, 16);
}

void zero_q4_0(uint8_t* block, size_t index) { set_nibble(block[2 + index % 16], index >= 16, 8); }

void decode_q4_1(const uint8_t* block, float* values) {
  for (size_t j = 0; j < 32; ++j)
    values[j] = static_cast<float>(block[4 + j % 16] >> (j / 16 * 4) & 15) * half_scale(block) + half_scale(block + 2);
}

// As a quantiser would: the values lie around zero, and one code is zero itself.
void adjust_q4_1(uint8_t* block, Scales scales, uint64_t random) {
  adjust_half_scale(block, scales, random, 1.0F / 8);
  const float scale = std::min(std::abs(half_scale(block)), 4096.0F);
  const std::array halves{float_to_half(scale), float_to_half(-scale * static_cast<float>(4 << random % 2))};
  std::memcpy(block, halves.data(), sizeof halves);
  if (scales == Scales::Top) std::memset(block + 4, 0xFF, 16);
}

void zero_q4_1(uint8_t* block, size_t index) {
  const float code = half_scale(block) > 0 ? -half_scale(block + 2) / half_scale(block) : 0;
  set_nibble(block[4 + index % 16], index >= 16, static_cast<unsigned>(code));
}

void decode_q8_0(const uint8_t* block, float* values) {
  const float scale = half_scale(block);
  for (size_t j = 0; j < 32; ++j) values[j] = static_cast<float>(static_cast<int8_t>(block[2 + j])) * scale;
}

void adjust_q8_0(uint8_t* block, Scales scales, uint64_t random) {
  adjust_half_scale(block, scales, random, 1.0F / 128);
  if (scales == Scales::Top) std::memset(block + 2, 127, 32);
}

void zero_q8_0(uint8_t* block, size_t index) { block[2 + index] = 0; }

constexpr std::array kFormats = std::to_array<BlockFormat>({
    {{"nvfp4", 40, 64, 36, "uint8"}, decode_nvfp4, adjust_nvfp4, zero_nvfp4},
    {{"mxfp4", 39, 32, 17, "uint8"}, decode_mxfp4, adjust_mxfp4, zero_mxfp4},
    {{"q4_0", 2, 32, 18, "uint8"}, decode_q4_0, adjust_q4_0, zero_q4_0},
    {{"q4_1", 3, 32, 20, "uint8"}, decode_q4_1, adjust_q4_1, zero_q4_1},
    {{"q8_0", 8, 32, 34, "uint8"}, decode_q8_0, adjust_q8_0, zero_q8_0},
});

}  // namespace

void BlockFormat::decode_row(std::span<const uint8_t> blocks, std::span<float> values) const {
  for (size_t block = 0; block < values.size() / type.block_length; ++block) {
    decode(&blocks[block * type.block_bytes], &values[block * type.block_length]);
  }
}

Reference BlockFormat::decode_rows(const Storage& blocks, const Layout& dst,
                                   const std::function<size_t(size_t)>& source_row) const {
  const size_t length = dst.ne[0];
  const size_t row_bytes = length / type.block_length * type.block_bytes;
  Reference result(dst.elements());
  parallel_ranges(dst.rows(), (1 << 16) / length, [&](size_t begin, size_t end) {
    for (size_t row = begin; row < end; ++row) {
      const auto values = result.values.as<float>().subspan(row * length, length);
      decode_row(blocks.as<uint8_t>().subspan(source_row(row) * row_bytes), values);
      if (dst.type == &kF16) {
        for (float& value : values) value = half_to_float(float_to_half(value));
      }
      std::ranges::fill(result.scales.as<float>().subspan(row * length, length), 0.0F);
    }
  });
  return result;
}

void BlockFormat::fill(Tensors& sources, size_t operand, const Draw& draw,
                       const std::function<Scales(size_t)>& scales_of) const {
  const auto bytes = sources[operand].as<uint8_t>();
  const size_t length = type.block_bytes;
  draw_each(bytes.size() / length, length, draw, operand, [&](Random& random, size_t index) {
    uint8_t* block = &bytes[index * length];
    for (size_t at = 0; at < length; at += sizeof(uint64_t)) {
      const uint64_t word = random.next();
      std::memcpy(block + std::min(at, length - sizeof word), &word, sizeof word);
    }
    adjust(block, scales_of(index), random.next());
  });
}

std::span<const BlockFormat> block_formats() { return kFormats; }

const BlockFormat& block_format(std::string_view name) {
  for (const BlockFormat& format : kFormats) {
    if (format.type.name == name) return format;
  }
  throw std::invalid_argument("no block format is named " + std::string(name));
}

CaseKey block_format_key(std::string name) {
  std::vector<Value> names;
  for (const BlockFormat& format : kFormats) names.emplace_back(std::string(format.type.name));
  return CaseKey::one_of(std::move(name), std::move(names));
}

}  // namespace vkb
