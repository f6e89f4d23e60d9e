#include <numeric>

#include "ops/fill.h"
#include "ops/indices.h"
#include "ops/product.h"

namespace vkb {
namespace {

// Operands experts [k, m, n_mats], activations [k, n_used or with b=1 just 1, n] and expert IDs [n_used, n].
// `add` adds each expert's bias [m, n_mats], and `mul` then multiplies each column by its factor [n_used, n].
Description describe_mul_mat_id() {
  // As in a model, the IDs are the start of each token's ranking of all the experts.
  return {.name = "MUL_MAT_ID",
          .keys = product_keys({{"n_mats", int64_t{8}}, {"n_used", int64_t{2}}, CaseKey::flag("b")},
                               {fusion_key("add", 1), fusion_key("mul", 1)}),
          .tensors = {{{"k", "m", "n_mats"}, "type_a"},
                      {{"k", "b ? 1 : n_used", "n"}, "type_b"},
                      {{"n_used", "n"}, "i32", "n_mats"},
                      {.ne = {"m", "n_mats"}, .when = "add"},
                      {.ne = {"n_used", "n"}, .when = "mul"},
                      {{"m", "n_used", "n"}}},
          .sizes = {"n_mats", "n_used", "m", "n", "k"},
          .rules = {{"n_used <= n_mats", "n_used cannot be more than n_mats"}}};
}

class MulMatId final : public Product {
 public:
  MulMatId() : Product(describe_mul_mat_id()) {}

  std::vector<InputKind> input_kinds() const override {
    std::vector<InputKind> kinds = Product::input_kinds();
    kinds.push_back({"crowded experts"});
    return kinds;
  }

  void fill(const Case& shape, const Draw& draw, Tensors& sources) const override {
    Product::fill(shape, draw, sources);
    fill_addend(sources, 3, draw);
    fill_uniform(sources, 4, draw, 0.25F, 1);
    const size_t used = shape.integer("n_used");
    const size_t experts = shape.integer("n_mats");
    // Crowded: all tokens choose among the last few experts, and the rest are idle.
    std::vector<int32_t> ranking(draw.kind == "crowded experts" ? std::min(used + 1, experts) : experts);
    std::iota(ranking.begin(), ranking.end(), static_cast<int32_t>(experts - ranking.size()));
    Random random(draw.seed, 1);
    const auto ids = sources[2].as<int32_t>();
    for (size_t at = 0; at < ids.size(); ++at) {
      const size_t slot = at % used;
      std::swap(ranking[slot], ranking[slot + random.below(ranking.size() - slot)]);
      ids[at] = ranking[slot];
    }
  }

  void check_inputs(const Case& shape, const Tensors& sources) const override {
    require_indices_below(sources, 2, shape.integer("n_mats"), "experts");
  }

  // Only the experts that some token is expected to choose are read.
  Cost cost(const Case& shape) const override {
    Cost all = Product::cost(shape);
    const double chosen = static_cast<double>(shape.integer("n_used")) / static_cast<double>(shape.integer("n_mats"));
    all.bytes -=
        std::pow(1 - chosen, shape.integer("n")) * static_cast<double>(signature(shape).sources[0].dense_bytes());
    return all;
  }

  std::vector<Neighbour> neighbours(const Case& shape) const override { return resized(shape); }

 private:
  Epilogue epilogue(const Tensors& sources, size_t m, size_t matrix, size_t column, size_t row) const override {
    return {{element_of(sources[3], matrix * m + row)}, sources[4].size() > 0 ? sources[4].as<float>()[column] : 1};
  }

  std::vector<Factors> factors(const Case& shape, const Tensors& sources) const override {
    const size_t sharing = shape.integer("b") != 0 ? shape.integer("n_used") : 1;
    std::vector<Factors> columns;
    for (const int32_t expert : sources[2].as<int32_t>())
      columns.push_back({static_cast<size_t>(expert), columns.size() / sharing});
    return columns;
  }
};

}  // namespace

const Op& mul_mat_id() {
  static const MulMatId op;
  return op;
}

}  // namespace vkb
