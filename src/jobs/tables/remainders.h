#pragma once

#include <cstdint>
#include <functional>
#include <set>

#include "base/outcome.h"

namespace vkb {

// The multiples of `step`, a power of two, from `low` to `high`.
struct SizeRange {
  int64_t low;
  int64_t high;
  int64_t step;
};

// A few sizes that between them leave every remainder that a loop, a tile or a vector may have to handle. For each
// power of two up to 4,096 as the unit, the count of whole units takes every remainder by 16, 3, 5, 7 and the odd
// factors of the configuration's values; and every tile made of those is filled exactly, just overfilled and just
// underfilled. Remainders that no accepted size leaves are no concern.
std::set<int64_t> telling_sizes(const SizeRange& range, const Config& config,
                                const std::function<bool(int64_t)>& accepts);

}  // namespace vkb
