#pragma once

#include "history/steps.h"
#include "jobs/tuning/subjects.h"
#include "jobs/tuning/workbench.h"

namespace vkb {

// Enough for a 5% slowdown to stand out among 100 cases whose processes differ by 1%, with two outliers to spare, and
// for the U test of Google Benchmark's compare.py.
inline constexpr size_t kDefaultRestarts = 9;

struct BenchSettings {
  CacheMode cache = CacheMode::Warm;
  uint64_t seed = 1;
  size_t restarts = kDefaultRestarts;
  // Until then, further restarts visit the cases that are too uncertain for a verdict at this threshold.
  double deadline = 0;
  double threshold = kDefaultThreshold;
  std::function<void()> restart_worker = {};
  // Called at once for a variant that fails here, so that an interruption cannot lose the finding.
  std::function<void(const Question&, const Measured&)> on_failure = {};
};

// Visits all subjects in each of several worker processes. The first checks them in full,
// and each later one checks on the device before it times. A variant that ever fails has no time.
Snapshot measure_subjects(Workbench& bench, const std::vector<Subject>& subjects, const BenchSettings& settings);

// The commit of the work tree around the current folder, with "-dirty" after it if files were changed; else empty.
std::string current_git_commit();

}  // namespace vkb
