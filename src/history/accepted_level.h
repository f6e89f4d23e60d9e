#pragma once

#include "history/steps.h"
#include "history/timing.h"

// What a series' history says of its next point: the level that it has to keep, and how far runs stray from a level.
namespace vkb {

// How many earlier points make up the recent history.
inline constexpr size_t kRecentPoints = 30;

struct RunNoise {
  // With fewer, the spread between runs is too uncertain to beat that between restarts.
  bool is_known() const { return freedom >= 7; }

  double deviation = 0;  // Of log times.
  double freedom = 0;
};

// From the recent points.
RunNoise noise_between_runs(std::span<const HistoryPoint> points, double threshold);

struct AcceptedLevel {
  Moments logs;
  size_t begin = 0;                       // Its first point.
  const HistoryPoint* typical = nullptr;  // Of two, the faster: disturbances only slow a run.
  bool is_best_stretch = false;           // It was picked for being fast, so some of that may be luck.
};

// That of the recent points, unless the series has held a clearly faster one since it began or was last accepted. It
// takes two points to hold a level, but for the first. Nothing if no point has a time.
std::optional<AcceptedLevel> accepted_level(std::span<const HistoryPoint> points, double noise);

}  // namespace vkb
