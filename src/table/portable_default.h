#pragma once

#include <optional>
#include <vector>

namespace vkb {

// times[candidate][device]; nothing where the candidate failed or was not tried.
using TimesByDevice = std::vector<std::vector<std::optional<double>>>;

struct RankedDefault {
  size_t candidate = 0;
  double worst_slowdown = 1;  // Against each device's own best candidate.
};

// The candidates that ran on every device, the least worst slowdown first; among equals, the least mean slowdown.
std::vector<RankedDefault> rank_defaults(const TimesByDevice& times);

}  // namespace vkb
