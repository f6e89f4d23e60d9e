#include "jobs/tables/selection.h"

#include <algorithm>
#include <limits>
#include <tuple>

namespace vkb {

std::vector<RankedDefault> rank_defaults(const TimesByDevice& times) {
  std::vector<double> best(times.empty() ? 0 : times.front().size(), std::numeric_limits<double>::infinity());
  for (const auto& candidate : times) {
    for (size_t device = 0; device < best.size(); ++device)
      best[device] = std::min(best[device], candidate[device].value_or(best[device]));
  }
  std::vector<std::tuple<double, double, size_t>> scores;
  for (size_t candidate = 0; candidate < times.size(); ++candidate) {
    if (std::ranges::any_of(times[candidate], [](auto& time) { return !time; })) continue;
    auto& [worst, sum, index] = scores.emplace_back(1, 0, candidate);
    for (size_t device = 0; device < best.size(); ++device) {
      const double slowdown = *times[candidate][device] / best[device];
      worst = std::max(worst, slowdown);
      sum += slowdown;
    }
  }
  std::ranges::sort(scores);
  std::vector<RankedDefault> ranked;
  for (const auto& [worst, sum, candidate] : scores) ranked.push_back({candidate, worst});
  return ranked;
}

}  // namespace vkb
