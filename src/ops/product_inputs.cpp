#include "ops/product.h"

#include <algorithm>
#include <cmath>

#include "base/half.h"
#include "ops/fill.h"

namespace vkb {
namespace {

struct ProductKind {
  enum class Activations { Uniform, Constant, PartlyZero, AllZero };

  const char* name;
  std::optional<BlockFormat::Scales> scales = BlockFormat::Scales::Ordinary;  // Nothing: they differ by row.
  // The first column's size, as a power of ten. The others then take all sizes in turn.
  std::optional<int> first_size = {};
  float outlier = 0;  // One activation of each column is so many times that size.
  bool outlier_meets_zero = false;
  Activations activations = Activations::Uniform;
};

constexpr std::array kProductKinds = std::to_array<ProductKind>({
    {"uniform"},
    {"every scale", std::nullopt, -3},
    {"tiny", BlockFormat::Scales::Smallest, -8},
    {"huge", BlockFormat::Scales::Largest, 8},
    {.name = "same sign", .scales = BlockFormat::Scales::Top, .activations = ProductKind::Activations::Constant},
    {"outlier", BlockFormat::Scales::Largest, 0, 1e5F},
    {"unweighted outlier", BlockFormat::Scales::Smallest, 0, 3000, true},
    {.name = "partly zero", .scales = std::nullopt, .activations = ProductKind::Activations::PartlyZero},
    {.name = "zero", .activations = ProductKind::Activations::AllZero},
});

// Longer than any stretch that shares one scale.
bool is_in_zero_stretch(size_t at) { return at / 128 % 2 == 1; }

// The same in every column where the weights are to be zero there.
size_t outlier_place(const ProductKind& kind, const Draw& draw, size_t column, size_t k) {
  return Random(draw.seed, kind.outlier_meets_zero ? 0 : column).below(k);
}

void fill_weights(const ProductKind& kind, const BlockFormat& format, size_t k, const Draw& draw, Tensors& sources) {
  using enum BlockFormat::Scales;
  const size_t length = format.type.block_length;
  const size_t row_blocks = k / length;
  format.fill(sources, 0, draw, [&](size_t block) {
    constexpr std::array by_row{Any, Smallest, Any, Ordinary, Largest};
    // The largest blocks meet zeros, so that the result is made of the others alone.
    if (kind.activations == ProductKind::Activations::PartlyZero && is_in_zero_stretch(block % row_blocks * length))
      return Largest;
    return kind.scales ? *kind.scales : by_row.at(block / row_blocks % by_row.size());
  });

  const auto bytes = sources[0].as<uint8_t>();
  const size_t row_bytes = row_blocks * format.type.block_bytes;
  const size_t outlier = outlier_place(kind, draw, 0, k);
  draw_each(bytes.size() / row_bytes, k, draw, sources.size(), [&](Random& random, size_t row) {
    const auto set_to_zero = [&](size_t at) {
      format.set_to_zero(&bytes[row * row_bytes + at / length * format.type.block_bytes], at % length);
    };
    if (kind.outlier_meets_zero) set_to_zero(outlier);
    if (kind.activations != ProductKind::Activations::PartlyZero) return;
    // One block of most rows, and all of a few.
    const size_t first = random.below(row_blocks) * length;
    const bool whole_row = row % 61 == 1;
    for (size_t at = whole_row ? 0 : first; at < (whole_row ? k : first + length); ++at) {
      if (!format.has_sub_minimums) {
        set_to_zero(at);
      } else if (at % length == 0) {
        std::fill_n(&bytes[row * row_bytes + at / length * format.type.block_bytes], format.type.block_bytes, 0);
      }
    }
  });
}

float column_size(const ProductKind& kind, const Type& type, size_t column) {
  if (!kind.first_size) return 1;
  const float size = std::pow(10.0F, static_cast<float>((*kind.first_size + 8 + 5 * column) % 17) - 8);
  const float largest = (&type == &kF16 ? 6e4F : 1e8F) / std::max(kind.outlier, 1.0F);
  return std::clamp(size, &type == &kF16 ? 1e-4F : 1e-8F, largest);
}

// The first is just under a power of two, where scaled values are largest. None is round, so their sums are inexact.
float constant_of(size_t column) { return 3.9F - std::fmod(static_cast<float>(column % 64) * 0.53F, 1.9F); }

void fill_activations(const ProductKind& kind, const Type& type, size_t k, const Draw& draw, Tensors& sources) {
  using enum ProductKind::Activations;
  draw_each(sources[1].size() / type.block_bytes / k, k, draw, 1, [&](Random& random, size_t column) {
    const float size = column_size(kind, type, column);
    const size_t outlier = kind.outlier > 0 ? outlier_place(kind, draw, column, k) : k;
    for (size_t at = 0; at < k; ++at) {
      float value = at == outlier ? size * kind.outlier : random.uniform(-size, size);
      if (kind.activations == Constant) value = constant_of(column);
      if (kind.activations == AllZero ||
          (kind.activations == PartlyZero && (column % 3 == 1 || is_in_zero_stretch(at))))
        value = 0;
      if (&type == &kF16) {
        sources[1].as<uint16_t>()[column * k + at] = float_to_half(value);
      } else {
        sources[1].as<float>()[column * k + at] = value;
      }
    }
  });
}

}  // namespace

std::vector<InputKind> product_input_kinds() {
  std::vector<InputKind> kinds;
  for (const ProductKind& kind : kProductKinds) kinds.push_back({kind.name, kind.outlier > 0});
  return kinds;
}

void fill_factors(const BlockFormat& format, const Type& activation_type, size_t k, const Draw& draw,
                  Tensors& sources) {
  const auto named = std::ranges::find(kProductKinds, draw.kind, &ProductKind::name);
  const ProductKind& kind = named == kProductKinds.end() ? kProductKinds.front() : *named;
  fill_weights(kind, format, k, draw, sources);
  fill_activations(kind, activation_type, k, draw, sources);
}

}  // namespace vkb
