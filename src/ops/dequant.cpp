#include "ops/blocks.h"

namespace vkb {
namespace {

// Decodes m rows of n values, to f32 or, rounding to nearest, to f16.
Description describe_dequant() {
  CaseKey result_type = CaseKey::one_of("type_dst", {"f32", "f16"});
  result_type.extension = true;
  return {.name = "DEQUANT",
          .keys = {block_format_key("type"), {"n", int64_t{256}}, {"m", int64_t{8}}, result_type},
          .tensors = {{{"n", "m"}, "type"}, {{"n", "m"}, "type_dst"}},
          .sizes = {"n", "m"},
          .rules = {{"n % 16 == 0", "n must be a multiple of 16"}}};
}

class Dequant final : public Op {
 public:
  Dequant() : Op(describe_dequant()) {}

  std::vector<InputKind> input_kinds() const override { return {{"every scale"}}; }

  void fill(const Case& shape, const Draw& draw, Tensors& sources) const override {
    using enum BlockFormat::Scales;
    block_format(shape.word("type")).fill(sources, 0, draw, to_half(shape) ? WithinHalf : WithinFloat);
  }

  Reference reference(const Case& shape, const Tensors& sources, Coverage /*coverage*/) const override {
    return block_format(shape.word("type")).decode_rows(sources[0], signature(shape).dst, [](size_t row) {
      return row;
    });
  }

  Tolerance tolerance(Precision /*precision*/) const override { return {0, 0}; }
  Cost cost(const Case& shape) const override { return {tensor_bytes(shape)}; }
  std::vector<Neighbour> neighbours(const Case& shape) const override {
    return {{shape.with("n", block_format(shape.word("type")).type.longer(shape.integer("n"), 64)).with("m", 7)}};
  }

 private:
  static bool to_half(const Case& shape) { return shape.word("type_dst") == "f16"; }
};

}  // namespace

const Op& dequant() {
  static const Dequant op;
  return op;
}

}  // namespace vkb
