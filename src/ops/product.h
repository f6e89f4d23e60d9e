#pragma once

#include "ops/blocks.h"

namespace vkb {

std::vector<InputKind> product_input_kinds();

// src0 as rows of k weights, and src1 as columns of k activations. Another op's kind gets ordinary ones.
void fill_factors(const BlockFormat& format, const Type& activation_type, size_t k, const Draw& draw, Tensors& sources);

// The types, `before`, the sizes m, n and k, and `after`.
std::vector<CaseKey> product_keys(std::vector<CaseKey> before, const std::vector<CaseKey>& after);

// What MUL_MAT and MUL_MAT_ID share: src0 is matrices of m rows of k block values, src1 is columns of k activations,
// and each column of the result is one matrix times one of those.
class Product : public Op {
 public:
  using Op::Op;

  std::vector<InputKind> input_kinds() const override { return product_input_kinds(); }
  void fill(const Case& shape, const Draw& draw, Tensors& sources) const override {
    fill_factors(block_format(shape.word("type_a")), activation_type(shape), shape.integer("k"), draw, sources);
  }
  Reference reference(const Case& shape, const Tensors& sources, Coverage coverage) const override;
  Tolerance tolerance(Precision precision) const override;
  Cost cost(const Case& shape) const override;
  std::vector<int32_t> ggml_params(const Case& shape, Precision precision) const override;

 protected:
  struct Factors {
    size_t matrix;
    size_t activations;
  };
  // For each column of the result.
  virtual std::vector<Factors> factors(const Case& shape, const Tensors& sources) const = 0;

  // What a fused case does to an element of the product: it adds, and then multiplies.
  struct Epilogue {
    std::array<double, 2> addends{};
    double factor = 1;
  };
  virtual Epilogue epilogue(const Tensors& sources, size_t m, size_t matrix, size_t column, size_t row) const = 0;
  // Zero for a source that the case lacks.
  static double element_of(const Storage& source, size_t index) {
    return source.size() > 0 ? source.as<float>()[index] : 0;
  }
  // Zero beside hard factors, whose errors it would hide.
  static void fill_addend(Tensors& sources, size_t operand, const Draw& draw);

  static const Type& activation_type(const Case& shape) { return shape.word("type_b") == "f16" ? kF16 : kF32; }

  // Few rows: sizes that leave part of a tile over, and whole tiles of longer rows.
  static std::vector<Neighbour> resized(const Case& shape);
};

}  // namespace vkb
