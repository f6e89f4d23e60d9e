#pragma once

#include "tune/strategy.h"

namespace vkb {

// Takes turns among the spaces and draws uniformly from each, until every allowed point is used.
std::unique_ptr<Strategy> make_random_strategy(std::vector<SearchSpace> spaces, uint64_t seed);

}  // namespace vkb
