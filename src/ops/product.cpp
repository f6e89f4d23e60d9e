#include "ops/product.h"

#include <array>
#include <bit>
#include <numeric>

#include "base/half.h"
#include "ops/fill.h"

namespace vkb {
namespace {

// Of the diagonals that are computed. It reaches every row and every column whatever it is, and a tile whose rows and
// columns add up to more than it always holds an element.
size_t sample_spacing(Coverage coverage, double multiplications) {
  if (coverage == Coverage::Complete) return 1;
  const bool sparse = coverage == Coverage::Sparse;
  return std::min<size_t>(static_cast<size_t>(multiplications / (sparse ? 0x1p26 : 0x1p30)) | 1, sparse ? 251 : 61);
}

struct Dot {
  double sum;
  double squares;
};

// In lanes, so that the compiler may use vectors.
Dot dot(std::span<const float> a, std::span<const float> b) {
  constexpr size_t lanes = 8;
  std::array<double, lanes> sums{};
  std::array<double, lanes> squares{};
  const auto add = [&](size_t at, size_t count) {
    for (size_t lane = 0; lane < count; ++lane) {
      const double term = double{a[at + lane]} * b[at + lane];
      sums[lane] += term;
      squares[lane] += term * term;
    }
  };
  for (size_t at = 0; at + lanes <= a.size(); at += lanes) add(at, lanes);
  add(a.size() / lanes * lanes, a.size() % lanes);
  return {std::reduce(sums.begin(), sums.end()), std::reduce(squares.begin(), squares.end())};
}

std::vector<float> widened(const Storage& halves) {
  std::vector<float> values(halves.as<uint16_t>().size());
  std::ranges::transform(halves.as<uint16_t>(), values.begin(), half_to_float);
  return values;
}

// Each column is judged alone, or with as few of the next as make the NMSE steady. Its floor is what the squared sums
// come to on average, since a few of them may all be near zero.
std::vector<Part> column_parts(const Reference& result, size_t m) {
  constexpr size_t least_samples = 16;
  const auto values = result.values.as<float>();
  const auto scales = result.scales.as<float>();
  std::vector<std::pair<size_t, double>> columns(values.size() / m);
  parallel_ranges(columns.size(), (1 << 16) / m, [&](size_t begin, size_t end) {
    for (size_t i = begin * m; i < end * m; ++i) {
      if (scales[i] == Reference::kNotSampled) continue;
      const double root_of_squares = double{scales[i]} - std::abs(values[i]);
      ++columns[i / m].first;
      columns[i / m].second += root_of_squares * root_of_squares;
    }
  });
  size_t left = 0;
  for (const auto& [samples, energy] : columns) left += samples;
  std::vector<Part> parts;
  for (size_t column = 0, samples = 0; column < columns.size(); left -= columns[column++].first) {
    if (parts.empty() || (samples >= least_samples && left >= least_samples)) {
      parts.push_back({fmt::format("column {}", column), column * m});
      samples = 0;
    }
    samples += columns[column].first;
    parts.back().end = (column + 1) * m;
    parts.back().least_energy += columns[column].second;
  }
  return parts;
}

}  // namespace

// A sample is a set of evenly spaced diagonals, which reaches every row, every column and every tile of some size.
Reference Product::reference(const Case& shape, const Tensors& sources, Coverage coverage) const {
  const BlockFormat& format = block_format(shape.word("type_a"));
  const Layout weights = signature(shape).sources[0];
  const size_t k = weights.ne[0];
  const size_t m = weights.ne[1];
  const bool half_activations = &activation_type(shape) == &kF16;
  const std::vector<float> wide = half_activations ? widened(sources[1]) : std::vector<float>();
  const auto activations = half_activations ? std::span(wide) : sources[1].as<float>();

  const std::vector<Factors> columns = factors(shape, sources);
  std::vector<std::vector<size_t>> columns_of(weights.rows() / m);
  for (size_t column = 0; column < columns.size(); ++column) columns_of[columns[column].matrix].push_back(column);
  const size_t spacing = sample_spacing(coverage, static_cast<double>(m * columns.size()) * static_cast<double>(k));
  // Other inputs, other diagonals.
  const size_t shift = std::bit_cast<uint32_t>(activations[0]) >> 8;

  Reference result(m * columns.size());
  std::ranges::fill(result.values.as<float>(), 0.0F);
  std::ranges::fill(result.scales.as<float>(), Reference::kNotSampled);
  parallel_ranges(weights.rows(), 16, [&](size_t begin, size_t end) {
    std::vector<float> decoded(k);
    for (size_t row = begin; row < end; ++row) {
      const std::vector<size_t>& own = columns_of[row / m];
      if (own.empty()) continue;
      format.decode_row(sources[0].as<uint8_t>().subspan(row * weights.row_bytes()), decoded);
      const size_t step = std::min(spacing, std::min(own.size(), m));
      for (size_t i = (row + shift) % step; i < own.size(); i += step) {
        auto [sum, squares] = dot(decoded, activations.subspan(columns[own[i]].activations * k, k));
        const auto [addends, factor] = epilogue(sources, m, row / m, own[i], row % m);
        for (const double addend : addends) {
          sum += addend;
          squares += addend * addend;
        }
        result.values.as<float>()[own[i] * m + row % m] = static_cast<float>(sum * factor);
        result.scales.as<float>()[own[i] * m + row % m] =
            static_cast<float>((std::abs(sum) + std::sqrt(squares)) * std::abs(factor));
      }
    }
  });
  result.parts = column_parts(result, m);
  return result;
}

Tolerance Product::tolerance(Precision precision) const {
  return precision == Precision::F32 ? Tolerance{1e-6, 3e-3} : Op::tolerance(precision);
}

Cost Product::cost(const Case& shape) const {
  return {tensor_bytes(shape),
          2.0 * static_cast<double>(signature(shape).dst.elements()) * static_cast<double>(shape.integer("k")), true};
}

std::vector<Neighbour> Product::resized(const Case& shape) {
  const int64_t m = std::min<int64_t>(shape.integer("m"), 256);
  const int64_t n = std::min<int64_t>(shape.integer("n"), 256);
  const int64_t k = shape.integer("k");
  const Type& type = block_format(shape.word("type_a")).type;
  std::vector<Neighbour> all{{shape.with("m", m + 4).with("n", n > 8 ? n + 3 : n)},
                             {shape.with("m", m + 1).with("n", n > 2 ? n - 1 : n).with("k", type.longer(k, 64))}};
  // For kernels that need whole tiles.
  for (const int64_t blocks : {int64_t{1}, std::max<int64_t>(3, 192 / type.block_length)}) {
    const int64_t longer = type.longer(k, std::max<int64_t>(16, blocks * type.block_length));
    if (longer != k + 64) all.push_back({shape.with("m", m).with("n", n).with("k", longer), false});
  }
  return all;
}

std::vector<int32_t> Product::ggml_params(const Case& /*shape*/, Precision precision) const {
  return precision == Precision::F32 ? std::vector{kGgmlPrecisionF32} : std::vector<int32_t>{};
}

void Product::fill_addend(Tensors& sources, size_t operand, const Draw& draw) {
  const float size = draw.kind == "uniform" || draw.kind == "zero" || draw.kind == "crowded experts" ? 4 : 0;
  fill_uniform(sources, operand, draw, -size, size);
}

std::vector<CaseKey> product_keys(std::vector<CaseKey> before, const std::vector<CaseKey>& after) {
  before.insert(before.begin(), {block_format_key("type_a"), CaseKey::one_of("type_b", {"f32", "f16"})});
  before.insert(before.end(), {{"m", int64_t{32}}, {"n", int64_t{1}}, {"k", int64_t{256}}});
  before.insert(before.end(), after.begin(), after.end());
  return before;
}

}  // namespace vkb
