#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "jobs/tuning/settings.h"
#include "jobs/tuning/workbench.h"

// Results go to standard output, and all else to standard error.
namespace vkb {

void print_result(std::string_view text);
void print_note(std::string_view text);
void print_error(std::string_view text);
// A line that the next one replaces. Shown on a terminal only.
void print_status(std::string_view text);

// "40 s left", "3 min left"
std::string time_left_text(double seconds);
// ", about 40 s left", for work of which this share is done. Empty while nothing tells.
std::string estimate_of_rest(double start, double share_done, double deadline = kNoDeadline);

// Progress on standard error, each line after `prefix`.
Progress console_progress(const std::shared_ptr<std::string>& prefix);

// "Tuning on ...", with a warning if the device is a CPU.
void announce(std::string_view work, const DeviceInfo& device);

}  // namespace vkb
