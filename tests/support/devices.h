#pragma once

#include <memory>

#include "measure/worker.h"

namespace vkb::test {

// A worker on lavapipe, under the variables that are set now.
std::unique_ptr<Worker> open_lavapipe();

// GLSL's. Debian 12's compiler knows neither integer dot products nor cooperative matrices.
bool compiles(const std::string& declarations);
inline bool compiles_integer_dots() { return compiles("#extension GL_EXT_integer_dot_product : require\n"); }
inline bool compiles_matrices() { return compiles("#extension GL_KHR_cooperative_matrix : require\n"); }

// A GPU with the limits that Vulkan guarantees and no optional feature, for tests that run nothing.
DeviceInfo minimal_gpu();

DeviceInfo with_subgroups_of(int64_t lanes, DeviceInfo device);

}  // namespace vkb::test
