#pragma once

#include "jobs/engine/guest.h"
#include "output/profile.h"

// The reports of a profiled program, joined.
namespace vkb {

Profile read_profile(const Visit& visit);
// In Chrome's trace event format, which Perfetto opens: a process for each report, and a track for each queue family.
std::string read_trace(const Visit& visit);
// Why a profile has no rows.
std::string why_empty(const Visit& visit, const std::string& program);

SeenDevice device_in(const nlohmann::json& report);
bool is_seen_as(const DeviceInfo& device, const SeenDevice& seen);

}  // namespace vkb
