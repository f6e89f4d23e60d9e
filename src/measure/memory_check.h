#pragma once

#include "measure/workspace.h"

namespace vkb {

// The same plan with instrumented programs, so that Pipelines::prepare can create them ahead, in parallel. A plan that
// cannot be instrumented comes back as it is.
Plan instrumented(const Plan& plan, const DeviceInfo& device);

// Runs instrumented(plan) once on the workspace's loaded inputs, from reset buffers. Wrong if it leaves a buffer or an
// array, or races on shared memory; Skipped if it cannot be instrumented or the driver then refuses it, or if it would
// take more than `limit` seconds.
Outcome check_memory(gpu::Device& device, Pipelines& pipelines, Workspace& workspace, const Plan& plan,
                     std::optional<double> limit = {});

}  // namespace vkb
