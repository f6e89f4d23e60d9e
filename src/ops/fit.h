#pragma once

#include "core/case.h"
#include "core/device_info.h"

namespace vkb {

// Throws an input error if the case's tensors are too large for the device, or checking them is for the host.
void require_fit(const Case& shape, const DeviceInfo& device);

}  // namespace vkb
