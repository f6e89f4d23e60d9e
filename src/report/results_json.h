#pragma once

#include <nlohmann/json_fwd.hpp>

#include "core/plan.h"
#include "report/run_report.h"

// The JSON that users' scripts read (docs/commands.md). Fields may be added, never renamed.
namespace vkb {

inline constexpr int kJsonSchema = 1;

nlohmann::json device_json(const DeviceInfo& device);
// With times and an interval if it has samples.
nlohmann::json variant_json(const Measured& variant);

// `timed` tells a run from a verification, which has neither times nor a winner.
nlohmann::json results_json(const RunReport& report, bool timed);

}  // namespace vkb
