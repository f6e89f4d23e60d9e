#pragma once

#include <nlohmann/json_fwd.hpp>

#include "base/plan.h"
#include "output/run_report.h"
#include "store/history.h"

// The JSON that users' scripts read (docs/commands.md). Fields may be added, never renamed.
namespace vkb {

inline constexpr int kJsonSchema = 1;

// With its schema, as it is printed.
std::string json_document(nlohmann::json fields);

nlohmann::json device_json(const DeviceInfo& device);
// What all commands say of a result, but for its time, which `run` and `bench` name differently.
nlohmann::json result_json(const HistoryPoint& result);
nlohmann::json variant_json(const Measured& variant);

// `timed` tells a run from a verification, which has neither times nor a winner.
nlohmann::json results_json(const RunReport& report, bool timed);

}  // namespace vkb
