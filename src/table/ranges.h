#pragma once

#include "store/database.h"
#include "tune/workbench.h"

namespace vkb {

struct RangeRequest {
  Question question;
  Measured variant;
};

// Verifies each variant at the probes around its case, unless the database holds that already, and records the range or
// the failure. A run must have begun.
void verify_ranges(Workbench& bench, Database& database, const std::vector<RangeRequest>& requests);

}  // namespace vkb
