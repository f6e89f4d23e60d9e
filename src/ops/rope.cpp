#include <numbers>

#include "ops/fill.h"
#include "ops/pointwise.h"

namespace vkb {
namespace {

enum RopeOperand : uint8_t { Heads, Positions, FrequencyFactors };

// Turns pair i of the first n_dims values by its token's position times freq_base^(-2 i / n_dims), over the pair's
// factor if `ff`, times fs. With `ef`, YaRN spares the fast pairs that fs. Pairs are adjacent, or in mode 2 half of
// n_dims apart.
Description describe_rope() {
  const Operand heads{{"ne_a[0]", "ne_a[1]", "ne_a[2]", "ne_a[3]"}};
  return {
      .name = "ROPE",
      .keys = {CaseKey::one_of("type", {"f32"}),
               {"ne_a", IntList{10, 5, 3, 1}},
               {"n_dims", int64_t{10}},
               CaseKey::one_of("mode", {int64_t{0}, int64_t{2}}),
               {"n_ctx", int64_t{512}, 0},
               {"fs", 1.0},
               {"ef", 0.0},
               {"af", 1.0},
               CaseKey::flag("ff"),
               CaseKey::one_of("v", {int64_t{0}}),
               CaseKey::flag("inplace"),
               CaseKey::extra("freq_base", 10000.0),
               CaseKey::extra("n_ctx_orig", int64_t{0}),
               CaseKey::extra("beta_fast", 1.0),
               CaseKey::extra("beta_slow", 1.0)},
      .tensors = {heads, {{"ne_a[2]"}, "i32"}, {.ne = {"n_dims / 2"}, .when = "ff"}, heads},
      .sizes = {"ne_a"},
      .rules = {{"n_dims % 2 == 0 && ne_a[0] % 2 == 0 && n_dims <= ne_a[0]",
                 "n_dims and ne_a[0] must be even, and n_dims at most ne_a[0]"},
                {"freq_base > 1 && fs > 0 && (ef == 0 || min(beta_fast, beta_slow) > 0)",
                 "freq_base must be over 1, and fs and the betas positive"}},
      .in_place = "inplace",
      .param_keys = {"", "n_dims", "mode", "", "n_ctx_orig", "freq_base", "fs", "ef", "af", "beta_fast", "beta_slow"}};
}

// In radians for each position, without the pairs' factors.
std::vector<double> rope_frequencies(const Case& shape) {
  const auto dimensions = static_cast<double>(shape.integer("n_dims"));
  const double base = shape.real("freq_base");
  const auto pair_that_turns = [&](const char* times) {
    return dimensions *
           std::log(static_cast<double>(shape.integer("n_ctx_orig")) / (2 * std::numbers::pi * shape.real(times))) /
           (2 * std::log(base));
  };
  const double low = std::max(0.0, std::floor(pair_that_turns("beta_fast")));
  const double high = std::min(dimensions - 1, std::ceil(pair_that_turns("beta_slow")));
  std::vector<double> frequencies;
  for (int64_t i = 0; 2 * i < shape.integer("n_dims"); ++i) {
    const auto pair = static_cast<double>(i);
    const double spared =
        shape.real("ef") == 0
            ? 0
            : shape.real("ef") * (1 - std::clamp((pair - low) / std::max(0.001, high - low), 0.0, 1.0));
    frequencies.push_back(std::pow(base, -2 * pair / dimensions) * std::lerp(shape.real("fs"), 1.0, spared));
  }
  return frequencies;
}

class Rope final : public Pointwise {
 public:
  Rope() : Pointwise(describe_rope()) {}

  void fill(const Case& shape, const Draw& draw, Tensors& sources) const override {
    Pointwise::fill(shape, draw, sources);
    const uint64_t context = std::max<int64_t>(shape.integer("n_ctx"), 1);
    fill_with<int32_t>(sources, Positions, draw,
                       [&](Random& random, size_t) { return static_cast<int32_t>(random.below(context)); });
    fill_uniform(sources, FrequencyFactors, draw, 0.9F, 8);
  }

 protected:
  Formula formula(const Case& shape, const Tensors& sources) const override {
    const int64_t pairs = shape.integer("n_dims") / 2;
    const double gain = shape.real("af") * (shape.real("ef") == 0 ? 1 : 1 - 0.1 * std::log(shape.real("fs")));
    return [=, &sources, ne = signature(shape).dst.ne, adjacent = shape.integer("mode") == 0,
            frequencies = rope_frequencies(shape)](const Shape& place) {
      const auto read = [&](int64_t column) {
        return element_at(sources[Heads], ne, {column, place[1], place[2], place[3]});
      };
      if (place[0] >= 2 * pairs) return Exact{read(place[0]), 0};
      const int64_t pair = adjacent ? place[0] / 2 : place[0] % pairs;
      const int64_t first = adjacent ? 2 * pair : pair;
      const double x = gain * read(first);
      const double y = gain * read(first + (adjacent ? 1 : pairs));
      const auto factors = sources[FrequencyFactors].as<float>();
      const double angle =
          sources[Positions].as<int32_t>()[place[2]] * frequencies[pair] / (factors.empty() ? 1 : factors[pair]);
      // An angle is an fp32, as in ggml, so its error grows with it.
      const double scale = std::hypot(x, y) * (1 + std::abs(angle) / 512);
      return Exact{
          place[0] == first ? x * std::cos(angle) - y * std::sin(angle) : x * std::sin(angle) + y * std::cos(angle),
          scale};
    };
  }
};

}  // namespace

const Op& rope() {
  static const Rope op;
  return op;
}

}  // namespace vkb
