#include "output/dashboard/trend.h"

namespace vkb {

Trends::Trends(History& history, double threshold) : history_(history), threshold_(threshold) {
  const std::vector<RunPtr> all = history.runs();
  for (const RunPtr& run : all) runs_[run->device_key].push_back(run);
  if (runs_.empty()) return;
  // All devices at once, as `compare` does it: the intervals depend on how many cases are judged together.
  for (const Compared& result : compare_with_history(history, snapshot_of(history, latest_runs(all)), {threshold}))
    compared_.emplace(result.key, result);
}

std::vector<Trend> Trends::read(const std::string& device_key) {
  std::vector<Trend> trends;
  for (Series& series : history_.series(runs(device_key))) {
    Trend& trend = trends.emplace_back(Trend{std::move(series)});
    trend.levels = find_levels(trend.series.points, threshold_);
    if (trend.levels.size() > 1) trend.steps = find_steps(trend.series, threshold_);
    if (const auto found = compared_.find(trend.series.key); found != compared_.end()) trend.compared = &found->second;
  }
  return trends;
}

}  // namespace vkb
