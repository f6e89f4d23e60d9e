#include <algorithm>
#include <cmath>

#include "ops/op.h"

namespace vkb {

const Op& mul_mat();
const Op& rms_norm();
const Op& glu();

namespace {

// FIRST_LAST, where the result of one op is a source of another. Its sources are the last op's, with that one absent,
// and then the first's.
struct Fusion {
  const Op& first;
  const char* first_case;         // Without its shape and these keys,
  std::vector<std::string> keys;  // which the fused op has too.
  Description::Rule rule;
  std::vector<Operand> first_sources;

  const Op& last = mul_mat();
  size_t fed = 1;
  std::vector<std::string> fixed = {"type_b", "n",   "bs", "nr",
                                    "per",    "k_v", "o",  "src_overlap"};  // Of the last's keys, at their defaults.
  Description::Rule last_rule = {"k % 16 == 0", "k must be a multiple of 16"};
};

Description describe(const Fusion& fusion) {
  Description op = fusion.last.description();
  const Description& first = fusion.first.description();
  op.name = first.name + "_" + op.name;
  for (const std::string& name : fusion.fixed) {
    CaseKey& key = *std::ranges::find(op.keys, name, &CaseKey::name);
    key.only = {key.fallback};
    key.extension = true;
    std::erase(op.sizes, name);
  }
  for (const std::string& name : fusion.keys) {
    op.keys.push_back(*std::ranges::find(first.keys, name, &CaseKey::name));
    if (std::ranges::count(first.scalars, name) > 0) op.scalars.push_back(name);
  }
  op.tensors[fusion.fed].when = "0";
  op.tensors.insert(op.tensors.end() - 1, fusion.first_sources.begin(), fusion.first_sources.end());
  op.rules.insert(op.rules.end(), {fusion.rule, fusion.last_rule});
  return op;
}

class Fused final : public Op {
 public:
  explicit Fused(Fusion fusion) : Op(describe(fusion)), fusion_(std::move(fusion)) {}

  std::vector<InputKind> input_kinds() const override { return fusion_.last.input_kinds(); }
  Tolerance tolerance(Precision precision) const override { return fusion_.last.tolerance(precision); }
  Cost cost(const Case& shape) const override {
    return {tensor_bytes(shape),
            fusion_.last.cost(last_case(shape)).flops + fusion_.first.cost(first_case(shape)).flops};
  }

  // What is hard for the last op enters the first, whose other sources then keep its signs.
  void fill(const Case& shape, const Draw& draw, Tensors& sources) const override {
    sources = make_inputs(fusion_.last, last_case(shape), draw);
    Tensors before =
        make_inputs(fusion_.first, first_case(shape), {fusion_.first.input_kinds().front().name, draw.seed + 1});
    before[0] = std::exchange(sources[fusion_.fed], {});
    for (size_t i = 0; i < fusion_.first_sources.size(); ++i) {
      if (i > 0 && draw.kind != input_kinds().front().name) {
        for (float& value : before[i].as<float>()) value = std::abs(value);
      }
      sources.push_back(std::move(before[i]));
    }
  }

  Reference reference(const Case& shape, const Tensors& sources, Coverage coverage) const override {
    const size_t own = sources.size() - fusion_.first_sources.size();
    Tensors of_last;
    Tensors of_first;
    for (size_t i = 0; i < sources.size(); ++i) (i < own ? of_last : of_first).push_back(sources[i].shared());
    of_first.resize(fusion_.first.description().tensors.size() - 1);
    of_last[fusion_.fed] = fusion_.first.reference(first_case(shape), of_first, Coverage::Complete).values;
    return fusion_.last.reference(last_case(shape), of_last, coverage);
  }

  std::vector<Neighbour> neighbours(const Case& shape) const override {
    std::vector<Neighbour> all;
    for (const auto& [near, on_all_inputs] : fusion_.last.neighbours(last_case(shape))) {
      const auto is_kept = [&](const std::string& key) { return near.value(key) == shape.value(key); };
      if (std::ranges::all_of(fusion_.fixed, is_kept)) all.push_back({with_last_keys(shape, near), on_all_inputs});
    }
    return all;
  }

 private:
  Case with_last_keys(Case shape, const Case& from) const {
    for (const CaseKey& key : fusion_.last.keys()) shape = shape.with(key.name, from.value(key.name));
    return shape;
  }

  Case last_case(const Case& shape) const {
    return with_last_keys({fusion_.last.name(), fusion_.last.keys(), {}}, shape);
  }

  Case first_case(const Case& shape) const {
    Case first(fusion_.first.name(), fusion_.first.keys(), split_case(fusion_.first_case));
    for (const std::string& key : fusion_.keys) first = first.with(key, shape.value(key));
    const Shape ne = fusion_.first_sources.front().extents(shape.scope());
    return first.with(fusion_.first.description().sizes.front(), IntList(ne.begin(), ne.end()));
  }

  Fusion fusion_;
};

}  // namespace

const Op& rms_norm_mul_mat() {
  static const Fused op(
      {rms_norm(), "RMS_NORM(mul=1)", {"eps"}, {"eps > 0", "eps must be positive"}, {{{"k"}}, {{"k"}}}});
  return op;
}

const Op& glu_mul_mat() {
  static const Fused op({glu(),
                         "GLU(split=1)",
                         {"op"},
                         {"op != 'swiglu_oai'", "op may be any of GLU's but swiglu_oai"},
                         {{{"k"}}, {{"k"}}}});
  return op;
}

}  // namespace vkb
