#include <cmath>

#include "ops/pointwise.h"

namespace vkb {
namespace {

// The sum or the product of a and b, which is repeated `nr` times.
Description describe_binary(std::string name) {
  const Operand whole{{"ne[0] * nr[0]", "ne[1] * nr[1]", "ne[2] * nr[2]", "ne[3] * nr[3]"}};
  return {.name = std::move(name),
          .keys = {CaseKey::one_of("type", {"f32"}),
                   {"ne", IntList{10, 10, 1, 1}},
                   {"nr", IntList{1, 1, 1, 1}},
                   CaseKey::one_of("nf", {int64_t{1}}),
                   CaseKey::one_of("perm1", {int64_t{0}}),
                   CaseKey::one_of("src_overlap", {int64_t{0}}),
                   fusion_key("inplace", 1)},
          .tensors = {whole, {{"ne[0]", "ne[1]", "ne[2]", "ne[3]"}}, whole},
          .sizes = {"ne", "nr"},
          .in_place = "inplace"};
}

class Binary final : public Pointwise {
 public:
  explicit Binary(std::string name) : Pointwise(describe_binary(std::move(name))) {}

  Tolerance tolerance(Precision precision) const override {
    return precision == Precision::F32 ? Tolerance{1e-7, 1e-6} : Op::tolerance(precision);
  }

  std::vector<Neighbour> neighbours(const Case& shape) const override {
    IntList repeats = shape.list("nr");
    for (int64_t& count : repeats) count = std::min<int64_t>(count, 4 + count % 4);
    return Pointwise::neighbours(shape.with("nr", repeats));
  }

 protected:
  Formula formula(const Case& shape, const Tensors& sources) const override {
    return [&sources, tensors = signature(shape), adds = name() == "ADD"](const Shape& place) {
      const double a = element_at(sources[0], tensors.sources[0].ne, place);
      const double b = element_at(sources[1], tensors.sources[1].ne, place);
      return adds ? Exact{a + b, std::abs(a) + std::abs(b)} : Exact{a * b, std::abs(a * b)};
    };
  }
};

}  // namespace

const Op& addition() {
  static const Binary op("ADD");
  return op;
}

const Op& multiplication() {
  static const Binary op("MUL");
  return op;
}

}  // namespace vkb
