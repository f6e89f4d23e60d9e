#pragma once

#include "ops/op.h"

namespace vkb {

enum AttentionOperand : uint8_t { Queries, CachedKeys, CachedValues, AttentionMask, AttentionSinks };

// What the products of queries and keys are multiplied by.
double attention_scale(const Case& shape);

std::vector<InputKind> attention_input_kinds();
void fill_attention(const Case& shape, const Draw& draw, Tensors& sources);

}  // namespace vkb
