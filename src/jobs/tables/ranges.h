#pragma once

#include "jobs/tuning/lanes.h"
#include "jobs/tuning/settings.h"
#include "jobs/tuning/workbench.h"
#include "store/database.h"

namespace vkb {

struct RangeRequest {
  Question question;
  Measured variant;
  std::vector<std::string> along = {};  // The keys that the range spans; none for all the op's sizes.
};

// Verifies each variant at the probes around its case, unless the database holds that already, and records the range or
// the failure. A run must have begun. None is started after the deadline.
void verify_ranges(Workbench& bench, Database& database, const std::vector<RangeRequest>& requests,
                   double deadline = kNoDeadline);
void verify_ranges(Lanes& lanes, Database& database, const std::vector<RangeRequest>& requests,
                   double deadline = kNoDeadline);

}  // namespace vkb
