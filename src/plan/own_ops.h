#pragma once

#include "ops/own_op.h"
#include "plan/kernel.h"

// The ops that this process has met in manifests.
namespace vkb {

// A manifest on disk replaces one that a database kept; among those, the first stays. Two on disk must agree.
void register_own_op(const KernelPtr& kernel, OpDefinition definition);

// The kernel that brought the op, whose default configuration is its baseline. Null for a built-in op.
KernelPtr defining_kernel(const std::string& op);

// False for a stored kernel that was written for another definition of its op.
bool fits_its_op(const Kernel& kernel);

}  // namespace vkb
