#pragma once

#include "history/comparison.h"

namespace vkb {

// A series with all that the history's statistics say of it.
struct Trend {
  Series series;
  std::vector<Level> levels = {};
  std::vector<Step> steps = {};  // One for each level after the first.
  // What `compare` says of the latest label. Null for a series that is neither in that label nor in the one before.
  const Compared* compared = nullptr;
};

class Trends {
 public:
  Trends(History& history, double threshold);

  // Oldest first.
  const std::vector<RunPtr>& runs(const std::string& device_key) { return runs_[device_key]; }
  // They refer to this object.
  std::vector<Trend> read(const std::string& device_key);

 private:
  History& history_;
  double threshold_;
  std::map<std::string, std::vector<RunPtr>> runs_;
  std::map<SeriesKey, Compared> compared_;
};

}  // namespace vkb
