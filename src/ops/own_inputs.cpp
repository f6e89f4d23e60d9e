#include "ops/own_inputs.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numbers>
#include <utility>

#include "base/half.h"
#include "ops/blocks.h"
#include "ops/fill.h"

namespace vkb {
namespace {

using Distribution = OpDefinition::Tensor::Distribution;

enum class Hardship : uint8_t {
  None,
  Zero,
  Tiny,
  Small,
  Huge,
  Low,
  High,
  Outlier,
  Edges,
  Least,
  Most,
  Special,
  Masking
};

// Past the range of fp32's exponential, on both sides.
constexpr double kFarFromZero = 200;
constexpr float kLowest = std::numeric_limits<float>::lowest();

struct OwnKind {
  std::string name;
  size_t source = 0;
  Hardship hardship = Hardship::None;
  float special = 0;
};

// False only where the bounds are the same for every case, and leave it out.
bool may_hold_zero(const OpDefinition::Tensor& tensor) {
  const auto& [low, high] = tensor.arguments;
  if (tensor.distribution == Distribution::Normal || !low.names().empty() || !high.names().empty()) return true;
  return low.real(Scope()) * high.real(Scope()) <= 0;
}

std::vector<OwnKind> own_kinds(const OpDefinition& op) {
  std::vector<OwnKind> kinds{{op.samples.empty() ? "declared" : "given"}};
  for (size_t source = 0; source < op.sources.size(); ++source) {
    const OpDefinition::Tensor& tensor = op.sources[source];
    const auto add = [&](const std::string& name, Hardship hardship, float special = 0) {
      kinds.push_back({fmt::format("{} src{}", name, source), source, hardship, special});
    };
    if (op.samples_have_results || !tensor.gets_hard_inputs || tensor.distribution == Distribution::Given ||
        tensor.type->is_packed())
      continue;
    if (tensor.type->is_integer()) {
      add("edge", Hardship::Edges);
      add("least", Hardship::Least);
      add("most", Hardship::Most);
      continue;
    }
    if (may_hold_zero(tensor)) {
      add("zero", Hardship::Zero);
      add("tiny", Hardship::Tiny);
      add("small", Hardship::Small);
    }
    add("low", Hardship::Low);
    add("high", Hardship::High);
    if (tensor.distribution == Distribution::Normal) {
      add("huge", Hardship::Huge);
      add("outlier", Hardship::Outlier);
      if (std::ranges::count(tensor.also, -INFINITY) == 0) add("-inf in", Hardship::Special, -INFINITY);
      if (tensor.type == &kF32 && std::ranges::count(tensor.also, kLowest) == 0)
        add("masked", Hardship::Masking, kLowest);
    }
    for (const float value : tensor.also) add(fmt::format("{} in", value), Hardship::Special, value);
  }
  return kinds;
}

OwnKind kind_of(const OpDefinition& op, const Draw& draw) {
  const std::vector<OwnKind> kinds = own_kinds(op);
  return kinds.at(std::ranges::find(kinds, draw.kind, &OwnKind::name) - kinds.begin());
}

// One source's values, as declared or under a hardship.
class SourceValues {
 public:
  SourceValues(const OpDefinition::Tensor& tensor, const Scope& scope, OwnKind kind)
      : kind_(std::move(kind)),
        is_normal_(tensor.distribution == Distribution::Normal),
        is_half_(tensor.type == &kF16),
        first_(tensor.arguments[0].real(scope)),
        second_(tensor.arguments[1].real(scope)),
        length_(tensor.ne[0].integer(scope)) {}

  double operator()(Random& random, size_t index) const {
    const size_t row = index / length_;
    const size_t column = index % length_;
    if (kind_.hardship >= Hardship::Special && is_special_place(row, column, length_)) return kind_.special;
    return is_normal_ ? from_normal(random, row, column) : from_uniform(random, row, column);
  }

 private:
  // Every second row throughout, and some of the others.
  static bool is_zero_place(size_t row, size_t column) { return row % 2 == 0 || column % 3 == 0; }
  double tiny() const { return is_half_ ? 1e-4 : 1e-8; }
  // Where an epsilon beside a sum of squares, or beside its root, begins to count.
  static double small(size_t row) { return std::array{3e-3, 3e-4, 3e-2, 3e-5, 3e-6}.at(row % 5); }

  double from_normal(Random& random, size_t row, size_t column) const {
    const double radius = std::sqrt(-2 * std::log(1 - random.unit()));
    const double standard = radius * std::cos(2 * std::numbers::pi * random.unit());
    const double declared = first_ + second_ * standard;
    switch (kind_.hardship) {
      case Hardship::Zero:
        return is_zero_place(row, column) ? 0 : declared;
      case Hardship::Tiny:
        return standard * tiny();
      case Hardship::Small:
        return standard * std::max(small(row), tiny());
      case Hardship::Huge:
        // Some rows have one sign throughout.
        return (row % 2 == 0 ? standard : (row % 4 == 1 ? -1 : 1) * (1 + std::abs(standard))) * (is_half_ ? 1e3 : 1e8);
      case Hardship::Low:
        return standard - kFarFromZero;
      case Hardship::High:
        return standard + kFarFromZero;
      case Hardship::Outlier:
        if (column != Random(row).below(length_)) return declared;
        return (row % 2 == 0 ? 1 : -1) * (is_half_ ? 3e4 : 1e5 * (std::abs(first_) + std::abs(second_)));
      default:
        return declared;
    }
  }

  double from_uniform(Random& random, size_t row, size_t column) const {
    const auto [low, high] = std::minmax(first_, second_);
    const double fraction = random.unit();
    // A row starts at the very end of the domain.
    const double near_end = column == 0 ? 0 : (high - low) * fraction / 100;
    switch (kind_.hardship) {
      case Hardship::Zero:
        if (is_zero_place(row, column)) return std::clamp(0.0, low, high);
        break;
      case Hardship::Tiny:
        return std::clamp((2 * fraction - 1) * tiny(), low, high);
      case Hardship::Small:
        return std::clamp((2 * fraction - 1) * std::max(small(row), tiny()), low, high);
      case Hardship::Low:
        return low + near_end;
      case Hardship::High:
        return high - near_end;
      default:
        break;
    }
    return first_ + (second_ - first_) * fraction;
  }

  OwnKind kind_;
  bool is_normal_;
  bool is_half_;
  double first_;
  double second_;
  size_t length_;
};

void fill_integers(Tensors& sources, size_t operand, const Draw& draw, const Type& type, IntegerRange range,
                   Hardship hardship) {
  const auto bytes = sources[operand].as<std::byte>();
  draw_each(bytes.size() / type.block_bytes, 1, draw, operand, [&](Random& random, size_t index) {
    const uint64_t step = hardship == Hardship::Edges   ? random.below(2) * range.span
                          : hardship == Hardship::Least ? 0
                          : hardship == Hardship::Most  ? range.span
                          : range.span == UINT64_MAX    ? random.next()
                                                        : random.below(range.span + 1);
    const uint64_t value = range.low + step;
    std::memcpy(&bytes[index * type.block_bytes], &value, type.block_bytes);
  });
}

}  // namespace

IntegerRange integer_range(const OpDefinition::Tensor& tensor, const Scope& scope) {
  const Type& type = *tensor.type;
  const auto low = static_cast<uint64_t>(type.lowest());
  if (tensor.distribution == Distribution::Whole || tensor.distribution == Distribution::Given)
    return {low, type.highest() - low};
  const bool is_limit = tensor.distribution == Distribution::Below;
  const int64_t first = is_limit ? 0 : tensor.arguments[0].integer(scope);
  const int64_t last =
      is_limit ? std::max<int64_t>(tensor.arguments[0].integer(scope), 0) - 1 : tensor.arguments[1].integer(scope);
  if (first < type.lowest() || first > last || std::cmp_greater(last, type.highest())) {
    tensor.arguments[0].fail(fmt::format("{} to {} is no range of {}, which holds {} to {}", first, last, type.name,
                                         type.lowest(), type.highest()));
  }
  return {static_cast<uint64_t>(first), static_cast<uint64_t>(last) - static_cast<uint64_t>(first)};
}

std::vector<InputKind> own_input_kinds(const OpDefinition& op) {
  std::vector<InputKind> kinds;
  for (const OwnKind& kind : own_kinds(op)) kinds.push_back({kind.name, kind.hardship == Hardship::Outlier});
  return kinds;
}

void fill_own_sources(const OpDefinition& op, const Scope& scope, const Draw& draw, Tensors& sources) {
  const OwnKind wanted = kind_of(op, draw);
  for (size_t operand = 0; operand < sources.size(); ++operand) {
    const OpDefinition::Tensor& tensor = op.sources[operand];
    const OwnKind kind = wanted.source == operand ? wanted : OwnKind{};
    if (!op.samples.empty() && kind.hardship == Hardship::None) continue;
    if (tensor.type->is_packed()) {
      block_format(tensor.type->name).fill(sources, operand, draw, BlockFormat::Scales::Ordinary);
    } else if (tensor.type->is_integer()) {
      fill_integers(sources, operand, draw, *tensor.type, integer_range(tensor, scope), kind.hardship);
    } else if (const SourceValues values(tensor, scope, kind); tensor.type == &kF16) {
      fill_with<uint16_t>(sources, operand, draw, [&](Random& random, size_t i) {
        return float_to_half(static_cast<float>(values(random, i)));
      });
    } else if (tensor.type == &kF64) {
      fill_with<double>(sources, operand, draw, values);
    } else {
      fill_with(sources, operand, draw,
                [&](Random& random, size_t i) { return static_cast<float>(values(random, i)); });
    }
  }
}

std::optional<float> special_value(const OpDefinition& op, const Draw& draw) {
  const OwnKind kind = kind_of(op, draw);
  return kind.hardship >= Hardship::Special ? std::optional(kind.special) : std::nullopt;
}

std::optional<Tensors> infinitely_masked(const OpDefinition& op, const Scope& scope, const Draw& draw,
                                         const Tensors& sources) {
  const OwnKind kind = kind_of(op, draw);
  if (kind.hardship != Hardship::Masking) return std::nullopt;
  Tensors masked = copy_of(sources);
  const auto values = masked[kind.source].as<float>();
  const size_t length = op.sources[kind.source].ne[0].integer(scope);
  for (size_t begin = 0; begin < values.size(); begin += length) {
    const auto row = values.subspan(begin, length);
    if (length == 1 || std::ranges::max(row) > kLowest) std::ranges::replace(row, kLowest, -INFINITY);
  }
  return masked;
}

std::optional<Tensors> nearby_sources(const OpDefinition& op, const Draw& draw, const Tensors& sources) {
  constexpr std::array magnifying{Hardship::Huge, Hardship::Low, Hardship::High, Hardship::Outlier};
  if (std::ranges::count(magnifying, kind_of(op, draw).hardship) == 0) return std::nullopt;
  Tensors nearby = copy_of(sources);
  for (size_t operand = 0; operand < nearby.size(); ++operand) {
    // Toward zero, and by up to 16 roundings of a float.
    const auto move = [&]<class T>(std::span<const T> values) {
      fill_with<T>(nearby, operand, {"", ~draw.seed},
                   [&](Random& random, size_t i) { return values[i] * random.uniform(1 - 0x1p-20F, 1); });
    };
    if (op.sources[operand].distribution == Distribution::Given) continue;
    if (op.sources[operand].type == &kF32) move(sources[operand].as<float>());
    if (op.sources[operand].type == &kF64) move(sources[operand].as<double>());
  }
  return nearby;
}

}  // namespace vkb
