#pragma once

#include "history/verdict.h"

namespace vkb {

// A series with all that the history's statistics say of it.
struct Trend {
  Series series;
  std::vector<Level> levels;
  // Of the device's latest run against the recent history. Nothing for a series that this run was not expected to have.
  std::optional<Judgement> judgement;
  std::string judged_label;
  std::string judged_commit;
};

// `runs` are one device's, oldest first.
std::vector<Trend> read_trends(History& history, const std::vector<RunPtr>& runs, double threshold);

// What else changed between a point and the one before it: "driver 1.0 → 1.1".
std::vector<std::string> changes_at(const Series& series, size_t point);

}  // namespace vkb
