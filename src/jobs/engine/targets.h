#pragma once

#include "jobs/engine/race.h"

// Which cases `tune` spends its time on.
namespace vkb {

// Those of the profile that vkbench has an op for, the most time first. One stands for all that are near it.
std::vector<Target> observed_targets(const std::vector<ProfileRow>& rows, const DeviceInfo& device,
                                     std::optional<Precision> precision);
// The same at the counts of tokens and lengths of context that the program did not show, so that their ranges leave no
// gap.
std::vector<Target> companion_targets(const std::vector<Target>& observed, const DeviceInfo& device,
                                      const std::vector<int64_t>& token_counts);
// A growing context shows each length once or twice, so the cases that a target stands for get the gain of its race.
void lend_gains(const Target& target, std::vector<Gain>& gains);
// The keys along which its range is verified; none if it needs no range.
std::vector<std::string> range_keys(const Target& target);

}  // namespace vkb
