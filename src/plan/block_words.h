#pragma once

#include "plan/kernel.h"
#include "plan/reflect.h"

// The words of a block, in order: a list as it stands or, where they have names, in the places and the types of the
// shader's members. An address takes two, of which the second is 0. Both throw an input error for what either side
// lacks.
namespace vkb {

std::vector<PushValue> push_words(const Kernel& kernel, const PassRecipe& pass, const Reflection& shader);
std::vector<PushValue> uniform_words(const Binding& given, const Reflection::Resource& block);

}  // namespace vkb
