#pragma once

#include <string>

#include <nlohmann/json_fwd.hpp>
#include "output/results_text.h"
#include "output/workload_savings.h"

// Markdown, to follow a command's other output. Each is empty for a workload that no file gave.
namespace vkb {

// The files, what was left out of them, and the notes.
std::string workload_text(const Workload& workload);
// The same, with every case that was read.
std::string workload_listing(const Workload& workload);
std::string savings_text(const Workload& workload, const Savings& savings, const RunReport& report);

// A command's JSON with the field "workload" added (docs/workloads.md), unless no file gave the workload.
nlohmann::json with_workload(nlohmann::json document, const Workload& workload,
                             const std::optional<Savings>& savings = {});

}  // namespace vkb
