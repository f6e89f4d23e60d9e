#include "base/half.h"
#include "ops/attention.h"
#include "ops/blocks.h"
#include "ops/fill.h"

namespace vkb {
namespace {

// Doubles again and again along the keys, so that a kernel must rescale what it has summed in a smaller unit.
void make_rising(const BlockFormat& format, size_t length, size_t keys, std::span<uint16_t> halves) {
  constexpr size_t keys_of_a_level = 48;
  constexpr size_t levels = 5;
  const size_t block_halves = format.type.block_bytes / 2;
  const size_t row_halves = length / format.type.block_length * block_halves;
  for (size_t at = 0; at < halves.size(); at += block_halves) {
    const size_t level = at / row_halves % keys / keys_of_a_level % levels;
    halves[at] = float_to_half(half_to_float(halves[at]) / static_cast<float>(1U << (levels - 1 - level)));
  }
}

// A block starts with its scale.
void fill_cache(const Case& shape, const Draw& draw, Tensors& sources, size_t operand) {
  const BlockFormat& format = block_format(shape.word(operand == CachedKeys ? "type_K" : "type_V"));
  const Scales scales = draw.kind == "tiny cache"    ? Scales::Smallest
                        : draw.kind == "large cache" ? Scales::Largest
                                                     : Scales::Ordinary;
  format.fill(sources, operand, draw, scales);
  const auto halves = sources[operand].as<uint16_t>();
  if (draw.kind == "rising cache")
    make_rising(format, shape.integer(operand == CachedKeys ? "hsk" : "hsv"), shape.integer("kv"), halves);
  if (!format.type.is_packed() || draw.kind != "huge") return;
  // As a power of two, the scale keeps unequal keys too far apart for rounding to swap them.
  for (size_t at = 0; at < halves.size(); at += format.type.block_bytes / 2) halves[at] &= 0xFC00;
}

// The norm of a typical key.
double key_norm(const BlockFormat& format, const Storage& keys, size_t length) {
  std::vector<float> first(length);
  format.decode_row(keys.as<uint8_t>(), first);
  double energy = 0;
  for (const double value : first) energy += value * value;
  return std::sqrt(energy);
}

void fill_queries(const Case& shape, const Draw& draw, Tensors& sources) {
  const size_t length = shape.integer("hsk");
  const double spread = draw.kind == "huge" ? 0x1p40 : draw.kind == "wide" ? 32 : 1;
  const double wanted = spread / (std::abs(attention_scale(shape)) *
                                  key_norm(block_format(shape.word("type_K")), sources[CachedKeys], length));
  const auto size = static_cast<float>(std::exp2(std::round(std::log2(std::clamp(wanted, 0x1p-60, 0x1p60)))));
  fill_with(sources, Queries, draw, [&](Random& random, size_t i) {
    // With one term, huge scores are equal or far apart. Beside the lowest mask, fp32 has no digits left for any.
    if (draw.kind == "lowest" || (draw.kind == "huge" && i % length != i / length * 7 % length)) return 0.0F;
    return size * random.uniform(-1, 1);
  });
}

// Nothing where it is an ordinary one.
std::optional<float> special_mask(std::string_view kind, size_t row, size_t key, size_t tokens, size_t keys) {
  constexpr size_t edge = 16;
  // A huge score would swallow it in fp32, and not in the reference.
  if (kind == "huge") return 0;
  if (kind == "edge peaks" && (key < edge || key + edge >= keys)) return 12;
  if (kind == "one heavy key" && key > 0) return -11;
  if (kind == "lowest" && is_special_place(row + 2, key, keys)) return -65504;
  // The end of an engine's cache is unused.
  const bool is_hidden = (kind == "causal" && key + tokens > keys * 3 / 4 + row % tokens) ||
                         (kind == "masked" && is_special_place(row, key, keys)) ||
                         (kind == "masked rows" && (row % 3 == 0 || is_special_place(row, key, keys)));
  return is_hidden ? std::optional(-INFINITY) : std::nullopt;
}

}  // namespace

std::vector<InputKind> attention_input_kinds() {
  return {{"uniform"},       {.name = "edge peaks", .shows_edges = true},
          {"wide"},          {"huge"},
          {"tiny cache"},    {"large cache"},
          {"one heavy key"}, {"causal"},
          {"masked"},        {"masked rows"},
          {"lowest"},        {"rising cache"}};
}

void fill_attention(const Case& shape, const Draw& draw, Tensors& sources) {
  fill_cache(shape, draw, sources, CachedKeys);
  fill_cache(shape, draw, sources, CachedValues);
  fill_queries(shape, draw, sources);
  const size_t keys = shape.integer("kv");
  const size_t tokens = shape.integer("nb");
  fill_with<uint16_t>(sources, AttentionMask, draw, [&](Random& random, size_t i) {
    return float_to_half(special_mask(draw.kind, i / keys, i % keys, tokens, keys).value_or(random.uniform(-1, 1)));
  });
  // Some far above every score, and some far below.
  fill_uniform(sources, AttentionSinks, draw, draw.kind == "wide" ? -110 : -1, draw.kind == "wide" ? 110 : 10);
}

}  // namespace vkb
