#pragma once

#include <string_view>

#include "layer/device.h"

namespace vkb::layer {

// By a device, or any of its queues and command buffers.
Device& device_of(const void* handle);

// Null for a function that the layer passes on untouched.
PFN_vkVoidFunction find_intercept(std::string_view name);

}  // namespace vkb::layer
