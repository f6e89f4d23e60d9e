#include "ops/blocks.h"

#include <cstring>
#include <stdexcept>

#include "base/half.h"
#include "ops/fill.h"

namespace vkb {

float half_at(const uint8_t* place) { return half_to_float(static_cast<uint16_t>(place[0] | place[1] << 8)); }

void draw_half(uint8_t* place, Scales scales, uint64_t random, float unit) {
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
  std::memcpy(place, &bits, sizeof bits);
}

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
    for (size_t at = 0; length >= sizeof(uint64_t) && at < length; at += sizeof(uint64_t)) {
      const uint64_t word = random.next();
      std::memcpy(block + std::min(at, length - sizeof word), &word, sizeof word);
    }
    adjust(block, scales_of(index), random.next());
  });
}

std::span<const BlockFormat> block_formats() {
  static const std::vector<BlockFormat> formats = [] {
    std::vector<BlockFormat> all = float_formats();
    std::ranges::copy(integer_formats(), std::back_inserter(all));
    return all;
  }();
  return formats;
}

const BlockFormat& block_format(std::string_view name) {
  for (const BlockFormat& format : block_formats()) {
    if (format.type.name == name) return format;
  }
  throw std::invalid_argument("no block format is named " + std::string(name));
}

CaseKey block_format_key(std::string name) {
  std::vector<Value> names;
  for (const BlockFormat& format : block_formats()) names.emplace_back(std::string(format.type.name));
  return CaseKey::one_of(std::move(name), std::move(names));
}

}  // namespace vkb
