#pragma once

#include <nlohmann/json_fwd.hpp>

#include "report/workload_savings.h"

namespace vkb {

// A command's JSON with the field "workload" added (docs/workloads.md), unless no file gave the workload.
nlohmann::json with_workload(nlohmann::json document, const Workload& workload,
                             const std::optional<Savings>& savings = {});

}  // namespace vkb
