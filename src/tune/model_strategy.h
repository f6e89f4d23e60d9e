#pragma once

#include "tune/strategy.h"

namespace vkb {

// Searches each space with a model of its own, and gives most of the budget to the spaces that can still win.
std::unique_ptr<Strategy> make_model_strategy(const std::vector<SearchSpace>& spaces, size_t budget, uint64_t seed);

}  // namespace vkb
