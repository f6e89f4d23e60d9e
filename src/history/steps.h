#pragma once

#include <span>

#include "store/history.h"

// Change points: where a series moved to another level and stayed there.
namespace vkb {

// The least relative change that counts.
inline constexpr double kDefaultThreshold = 0.03;
inline constexpr size_t kShortestLevel = 3;

// A stretch of a series with no step in it. Each one after the first starts with a step.
struct Level {
  size_t begin = 0;  // Into the points. It is the first point with the new time, except in the first level.
  size_t end = 0;    // The next level's begin: failed points lie inside.
  double time_us = 0;
  double low_us = 0;  // The noise band, in which 95% of the points should lie.
  double high_us = 0;
  double ratio = 1;      // Over the level before.
  bool gradual = false;  // It was reached by drift, so no one point is to blame.
  double noise = 0;      // The deviation of log times that neighbouring points show, in the whole series.
};

// How far runs stray from their level, as a deviation of log times.
struct RunNoise {
  bool is_known() const { return freedom > 0; }

  double deviation = 0;
  double freedom = 0;
};
// From the last 60 of a series' log times.
RunNoise noise_between_runs(std::span<const double> logs);

// A step needs three points on each side. Empty if no point is ok. Takes O(n log n) for each step.
std::vector<Level> find_levels(std::span<const HistoryPoint> points, double threshold = kDefaultThreshold);

}  // namespace vkb
