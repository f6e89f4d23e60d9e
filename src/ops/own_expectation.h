#pragma once

#include "ops/own_op.h"

// How much of what a user's reference gave can be asked of a kernel.
namespace vkb {

// Throws an input error. For ordinary inputs.
void require_representable(const Reference& result, const Type& type, const std::string& name);

// Leaves open what is not finite in the result's type, or nearly so and not simply the input `special`.
void leave_out_unrepresentable(Reference& result, const Type& type, std::optional<float> special);

// Each element is judged against its own size plus the whole result's root mean square, or `least_size` if that is
// more: near zero, a GPU's functions have absolute errors. Returns the size that it took.
double set_error_scales(Reference& result, const OpDefinition::Tensor& tensor, double least_size);

// Rows that a few roundings of the inputs move by more than the tolerance need only be finite: no fp32 kernel can do
// better.
void leave_out_ill_conditioned(Reference& result, const Reference& nearby, const Layout& layout,
                               const Tolerance& tolerance);

}  // namespace vkb
