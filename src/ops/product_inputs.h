#pragma once

#include "ops/blocks.h"

// The inputs on which a product must keep the promise of its precision class.
namespace vkb {

std::vector<InputKind> product_input_kinds();

// src0 as rows of k weights, and src1 as columns of k activations. Another op's kind gets ordinary ones.
void fill_factors(const BlockFormat& format, const Type& activation_type, size_t k, const Draw& draw, Tensors& sources);

}  // namespace vkb
