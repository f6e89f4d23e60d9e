#pragma once

#include "ops/blocks.h"
#include "ops/product_inputs.h"

namespace vkb {

// What MUL_MAT and MUL_MAT_ID share: src0 is matrices of m rows of k block values, src1 is columns of k activations,
// and each column of the result is one matrix times one of those.
class Product : public Op {
 public:
  std::vector<InputKind> input_kinds() const override { return product_input_kinds(); }
  void fill(const Case& shape, const Draw& draw, Tensors& sources) const override {
    fill_factors(block_format(shape.word("type_a")), activation_type(shape), shape.integer("k"), draw, sources);
  }
  Reference reference(const Case& shape, const Tensors& sources, Coverage coverage) const override;
  Tolerance tolerance(Precision precision) const override;
  Cost cost(const Case& shape) const override;

 protected:
  struct Factors {
    size_t matrix;
    size_t activations;
  };
  // For each column of the result.
  virtual std::vector<Factors> factors(const Case& shape, const Tensors& sources) const = 0;

  static std::vector<CaseKey> type_keys() {
    return {block_format_key("type_a"), CaseKey::one_of("type_b", {"f32", "f16"})};
  }
  static std::vector<CaseKey> size_keys() { return {{"m", int64_t{32}}, {"n", int64_t{1}}, {"k", int64_t{256}}}; }
  static const Type& weight_type(const Case& shape) { return block_format(shape.word("type_a")).type; }
  static const Type& activation_type(const Case& shape) { return shape.word("type_b") == "f16" ? kF16 : kF32; }

  // Few rows: sizes that leave part of a tile over, and whole tiles of longer rows.
  static std::vector<Neighbour> resized(const Case& shape);
  static GgmlCall call_with_precision(int usual_number, Precision precision);
};

}  // namespace vkb
