#pragma once

#include "base/device_info.h"
#include "store/sqlite.h"

// A device's key holds its name and IDs, which an update of the system may change.
namespace vkb {

// Gives a device of this machine the runs that it has under former keys. A read-only database stays as it is.
void adopt_former_keys(sql::Connection& connection, const DeviceInfo& device);

// Gives each device that has several keys its latest.
void unify_keys(sql::Connection& connection);

}  // namespace vkb
