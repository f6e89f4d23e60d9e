#pragma once

#include "table/ranges.h"
#include "table/selection.h"

namespace vkb {

// The variants of a table whose ranges this device could verify, and has not yet.
std::vector<RangeRequest> unverified_ranges(Database& database, const TableRequest& request, const DeviceInfo& device);

// Needs no device. A winner without a verified range is served at its tuned shape only.
lookup::Contents assemble_table(Database& database, const TableRequest& request);

}  // namespace vkb
