#pragma once

#include "store/history.h"

// The formats of other people's tools (docs/exports.md). The points must be ok, and have their samples.
namespace vkb {

// A row for each point.
std::string csv_export(const std::vector<Series>& series);
std::string ggml_sql_export(const std::vector<Series>& series);

// The last point of each series. These formats cannot tell devices apart.
std::string gbench_export(const std::vector<Series>& series);
std::string bmf_export(const std::vector<Series>& series);
std::string github_export(const std::vector<Series>& series);

// From all that was measured of one case, oldest first: each variant of each kernel's last version, once.
std::string t4_export(const Question& question, const DeviceInfo& device, const std::vector<Measured>& measured);

// For vkbench's authors: the devices that match, with the winners and failures of the built-in kernels alone.
std::string feedback_export(Database& database, const std::string& device_wish);

}  // namespace vkb
