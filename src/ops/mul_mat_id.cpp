#include <numeric>

#include "ops/fill.h"
#include "ops/indices.h"
#include "ops/product.h"

namespace vkb {
namespace {

// Operands experts [k, m, n_mats], activations [k, n_used or with b=1 just 1, n] and expert IDs [n_used, n].
class MulMatId final : public Product {
 public:
  std::string name() const override { return "MUL_MAT_ID"; }

  std::vector<CaseKey> keys() const override {
    std::vector<CaseKey> all = type_keys();
    all.insert(all.end(), {{"n_mats", int64_t{8}}, {"n_used", int64_t{2}}, CaseKey::flag("b")});
    for (const CaseKey& key : size_keys()) all.push_back(key);
    return all;
  }

  Signature signature(const Case& shape) const override {
    const int64_t experts = shape.integer("n_mats");
    const int64_t used = shape.integer("n_used");
    const int64_t n = shape.integer("n");
    if (used > experts) throw input_error("n_used cannot be more than n_mats");
    // As in a model, the IDs are the start of each token's ranking of all the experts.
    return {{Layout::dense(weight_type(shape), shape.integer("k"), shape.integer("m"), experts),
             Layout::dense(activation_type(shape), shape.integer("k"), shape.integer("b") != 0 ? 1 : used, n),
             Layout::dense(kI32, used, n).padded(experts - used)},
            Layout::dense(kF32, shape.integer("m"), used, n)};
  }

  std::vector<InputKind> input_kinds() const override {
    std::vector<InputKind> kinds = Product::input_kinds();
    kinds.push_back({"crowded experts"});
    return kinds;
  }

  void fill(const Case& shape, const Draw& draw, Tensors& sources) const override {
    Product::fill(shape, draw, sources);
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
  std::optional<Scaling> scaling(const Case& /*shape*/) const override {
    return Scaling{{"n_mats", "n_used", "m", "n", "k"},
                   {{{"k", "m", "n_mats"}},
                    {{"k", "b ? 1 : n_used", "n"}},
                    {{"n_used", "n", "1"}, "n_mats"},
                    {{"m", "n_used", "n"}}},
                   {"n_used <= n_mats"}};
  }

  std::optional<GgmlCall> ggml_call(const Case& /*shape*/, Precision precision) const override {
    return call_with_precision(30, precision);
  }

 private:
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
