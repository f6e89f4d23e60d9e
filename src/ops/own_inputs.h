#pragma once

#include "ops/own_op.h"

// The inputs of a user's op: those that it declares, and hard ones within the same domains, one source at a time.
namespace vkb {

std::vector<InputKind> own_input_kinds(const OpDefinition& op);

// Of inputs that a folder gave, it replaces only the source that the draw makes hard.
void fill_own_sources(const OpDefinition& op, const Scope& scope, const Draw& draw, Tensors& sources);

// The same inputs a few roundings away, for a kind on which the op may be ill-conditioned.
std::optional<Tensors> nearby_sources(const OpDefinition& op, const Draw& draw, const Tensors& sources);

struct IntegerRange {
  uint64_t low = 0;   // As Element::bits.
  uint64_t span = 0;  // From there to the highest value.
};
IntegerRange integer_range(const OpDefinition::Tensor& tensor, const Scope& scope);

// What this kind of input has in its special places, if anything.
std::optional<float> special_value(const OpDefinition& op, const Draw& draw);
// For the kind that masks with the lowest float: the same with minus infinity, but for rows that are masked throughout.
std::optional<Tensors> infinitely_masked(const OpDefinition& op, const Scope& scope, const Draw& draw,
                                         const Tensors& sources);

}  // namespace vkb
