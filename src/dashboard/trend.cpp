#include "dashboard/trend.h"

#include <algorithm>

namespace vkb {

std::vector<Trend> read_trends(History& history, const std::vector<RunPtr>& runs, double threshold) {
  std::vector<Trend> trends;
  std::vector<Series> all = history.series(runs);
  const Gate gate{threshold, all.size()};
  for (Series& series : all) {
    Trend trend{std::move(series), {}, {}, runs.back()->label, runs.back()->commit};
    const std::span<const HistoryPoint> points = trend.series.points;
    trend.levels = find_levels(points, threshold);
    const bool present = points.back().run == runs.back();
    trend.judgement =
        judge_against_history(points.first(points.size() - present), present ? &points.back() : nullptr, gate);
    trends.push_back(std::move(trend));
  }
  return trends;
}

std::vector<std::string> changes_at(const Series& series, size_t point) {
  std::vector<std::string> texts;
  if (point == 0) return texts;
  for (const Change& change : changes_between(series.points[point - 1], series.points[point]))
    texts.push_back(change.text());
  return texts;
}

}  // namespace vkb
