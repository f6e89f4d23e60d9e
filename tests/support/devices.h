#pragma once

#include <memory>

#include "measure/worker.h"

namespace vkb::test {

// A worker on lavapipe, under the variables that are set now.
std::unique_ptr<Worker> open_lavapipe();

// A GPU with the limits that Vulkan guarantees and no optional feature, for tests that run nothing.
DeviceInfo minimal_gpu();

DeviceInfo with_subgroups_of(int64_t lanes, DeviceInfo device);

}  // namespace vkb::test
