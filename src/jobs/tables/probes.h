#pragma once

#include "ops/op.h"
#include "plan/compiler.h"
#include "store/database.h"

namespace vkb {

struct Probe : Neighbour {
  Plan plan;
  bool in_range = true;  // Otherwise it tries one size's remainder beside other sizes that are smaller, and cheaper.
};

// The shapes at which a variant must pass before a table serves it around `tuned`, which comes first: the edges of
// each size at up to four times and a quarter, the largest shape, ragged ones, one for each other way in which its
// shaders compile within that range, and enough to leave every remainder. Empty if it has no plan at `tuned`.
// If `along` names keys, only those sizes vary.
std::vector<Probe> range_probes(const Measured& variant, const Case& tuned, const DeviceInfo& device,
                                Compiler& compiler, const std::vector<std::string>& along = {});

}  // namespace vkb
