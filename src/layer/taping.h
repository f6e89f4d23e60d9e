#pragma once

#include <string_view>

#include "vkbench/launch.h"

namespace vkb::layer {

// What stands between the layer and the driver's function, for the device's Replicas. Null where nothing need, and for
// a command that is newer than the layer.
PFN_vkVoidFunction find_taping(std::string_view name);

}  // namespace vkb::layer
