#pragma once

#include "history/selection.h"
#include "history/series_judge.h"

namespace vkb {

// Where a series went to another level.
struct Step {
  SeriesKey key;
  RunPtr run;  // The first with the new time.
  double before_us = 0;
  double after_us = 0;
  bool gradual = false;
  std::vector<Change> changes = {};
};

// Oldest first.
std::vector<Step> find_steps(const Series& series, double threshold);

// Points that were slower than the level which the series has again.
struct Recovery {
  RunPtr first;
  RunPtr last;
  double worst_us = 0;
};

struct Compared {
  SeriesKey key;
  std::optional<HistoryPoint> before;  // Against history, the last point with the old time.
  std::optional<HistoryPoint> after;
  Judgement judgement = {};
  std::vector<Change> changes = {};
  std::optional<Step> step = {};  // Where a time that moved did so; else the last step of the recent history.
  std::optional<Recovery> recovery = {};

  const HistoryPoint& latest() const { return after ? *after : *before; }
};

// What recent labels had on a device in one cache mode, and the new one lacks.
struct Absence {
  RunPtr last;
  CacheMode cache = CacheMode::Warm;
  size_t cases = 0;
};

struct Comparison {
  std::string old_name;  // Empty for the accepted level.
  std::string new_name;
  double threshold = kDefaultThreshold;
  std::vector<Compared> results = {};  // The worst first.
  std::vector<Absence> absent = {};
  bool fails_inconclusive = false;

  size_t count(Verdict verdict) const;
  bool has_alarm() const;
};

struct CompareSettings {
  double threshold = kDefaultThreshold;
  bool mix_devices = false;
  bool mix_cache = false;
  SeriesFilter filter = {};
};

// Sides that share no device, or no cache mode, are an input error unless they may be mixed. `history` is the new
// one's.
std::vector<Compared> compare_snapshots(History& history, Snapshot before, Snapshot after,
                                        const CompareSettings& settings);

// Each series against its accepted level. Missing is what the label before had, on these devices and cache modes.
std::vector<Compared> compare_with_history(History& history, Snapshot after, const CompareSettings& settings);

// Beside what the results call missing.
std::vector<Absence> absent_from(History& history, const Snapshot& after, const std::vector<Compared>& results,
                                 const SeriesFilter& filter);

// For results that are slower or faster, finds the largest such step in the history between their two points.
void locate_steps(History& history, std::vector<Compared>& results, double threshold);

}  // namespace vkb
