#pragma once

#include "store/history.h"

// From the names that users give to the points that they mean.
namespace vkb {

// Of each device, the last run and those that share its label and commit: one point in history may take several
// commands. Runs are oldest first, here and below.
std::vector<RunPtr> latest_runs(const std::vector<RunPtr>& runs);

// The last point of each series. One whose variant was ever found wrong carries that failure.
Snapshot snapshot_of(History& history, const std::vector<RunPtr>& runs, bool samples = false);

// By label, else by the start of a run's token or of a git commit. Nothing if the name is none of them.
std::optional<Snapshot> find_snapshot(History& history, const std::string& name, bool samples = false);
// The same, but an unknown name is an input error that suggests the nearest label.
Snapshot named_snapshot(History& history, const std::string& name, bool samples = false);

// The latest runs or, of a device with no history, the winners as they were confirmed or have failed since.
Snapshot latest_snapshot(History& history);
// The stored winners and the series of the latest label, each from `bench` or from tuning, whichever came last.
Snapshot latest_of_each(History& history);

// An empty field lets everything pass.
struct SeriesFilter {
  std::string device = {};  // A part of its key, which ends in its name.
  std::vector<std::string> ops = {};
  std::vector<std::string> cases = {};
  std::optional<Precision> precision = {};
  std::optional<CacheMode> cache = {};

  // The keys that pass. A term that matches none of them is an input error.
  std::set<SeriesKey> select(const std::set<SeriesKey>& keys) const;
  void apply(const std::vector<Snapshot*>& snapshots) const;
  void apply(std::vector<Series>& series) const;
};

}  // namespace vkb
