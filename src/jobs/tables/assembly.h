#pragma once

#include "jobs/tables/ranges.h"
#include "jobs/tables/selection.h"

namespace vkb {

// The variants of a table whose ranges this device could verify, and has not yet.
std::vector<RangeRequest> unverified_ranges(Database& database, const TableRequest& request, const DeviceInfo& device);

// Needs no device. A winner without a verified range is served at its tuned shape only.
lookup::Contents assemble_table(Database& database, const TableRequest& request);
// Of variants that need not be winners.
lookup::Contents assemble_table(Database& database, const Selection& selection);

}  // namespace vkb
