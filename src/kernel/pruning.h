#pragma once

#include <optional>
#include <string>

#include "core/device_info.h"
#include "core/plan.h"
#include "kernel/reflect.h"

namespace vkb {

// The least value of each device property that the pass needs, whatever its group counts.
std::vector<std::pair<std::string, uint64_t>> device_demands(const Pass& pass, const Reflection& shader);

// Why the device cannot run the pass. Drivers accept illegal pipelines in silence, so nothing is left to them.
std::optional<std::string> exceeded_limit(const Pass& pass, const Reflection& shader, const DeviceInfo& device);

// Where the manifest and the shader disagree on bindings or push constants.
std::optional<std::string> interface_mismatch(const Pass& pass, const Reflection& shader);

}  // namespace vkb
