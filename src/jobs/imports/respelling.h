#pragma once

#include <set>

#include "store/history.h"

namespace vkb {

// ggml's versions print other keys. A case takes the spelling of a known one that `points` lacks, if the two agree in
// their common keys and the others look like defaults.
Snapshot respelt(Snapshot points, const std::set<std::string>& known);

}  // namespace vkb
