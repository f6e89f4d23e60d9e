#pragma once

#include <optional>
#include <string>

#include "base/device_info.h"
#include "base/plan.h"
#include "plan/kernel.h"
#include "plan/reflect.h"

namespace vkb {

// The least value of each device property that the pass needs, whatever its group counts.
std::vector<std::pair<std::string, uint64_t>> device_demands(const Pass& pass, const Reflection& shader);

// Why the device cannot run the pass. Drivers accept illegal pipelines in silence, so nothing is left to them.
std::optional<std::string> exceeded_limit(const Pass& pass, const Reflection& shader, const DeviceInfo& device);

}  // namespace vkb
