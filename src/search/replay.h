#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "search/recorded_space.h"

namespace vkb {

struct ReplayOptions {
  std::string strategy = "auto";
  size_t budget = 100;  // Configurations tried in each search, failed ones too.
  size_t seeds = 20;
  uint64_t first_seed = 0;
  size_t batch = 4;  // Configurations proposed before any of them is observed.
};

struct ReplayResult {
  // For each seed, the best time in the recording over the best time found; 0 if all that was tried failed.
  std::vector<double> fractions;
  double mean_fraction = 0;
  double best_time = 0;
  size_t configurations = 0;  // Distinct ones. Of a repeated configuration the last entry counts.
};

// Runs one search for each seed, looking times up instead of measuring them. It is an input error if the budget, seeds
// or batch is zero, or if no configuration has a time.
ReplayResult replay(const Recording& recording, const ReplayOptions& options);

}  // namespace vkb
