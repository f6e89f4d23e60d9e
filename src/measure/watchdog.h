#pragma once

#include <functional>

#include "measure/workspace.h"

// Drivers reset a GPU whose work does not end soon, which may take the desktop with it.
namespace vkb {

// What one run of a plan may take, so that two of them and the checks fit well. Infinite for a CPU.
double longest_run_seconds(const DeviceInfo& device);

// The seconds that all of a dispatch would take, or an estimate if that is over the limit. `run` times so many of its
// workgroups, and is not asked for more than seem to fit the limit.
double estimate_seconds(uint64_t groups, double limit, const std::function<double(uint64_t groups)>& run);

// Whether fewer workgroups might each do more, so that a part of them takes longer than all. Built-in shaders that only
// number them by their count do so through an include.
bool may_share_out_work(const Pass& pass);

// Likewise for a whole plan. It runs parts of it, each after `prepare`, which leaves its buffers in any state.
double estimate_seconds(gpu::Device& device, Workspace& workspace, const Plan& plan, double limit,
                        const std::function<void(gpu::Commands&)>& prepare = {});

Outcome too_long(double seconds);

}  // namespace vkb
