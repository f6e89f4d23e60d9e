#pragma once

#include "kernel/kernel.h"
#include "kernel/reflect.h"

namespace vkb {

// A pass's push constants in order: its list as it stands or, where they have names, in the order and the types of the
// shader's block. Throws an input error for a name that either side lacks.
std::vector<PushValue> push_constants(const Kernel& kernel, const PassRecipe& pass, const Reflection& shader);

}  // namespace vkb
