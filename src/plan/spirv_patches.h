#pragma once

#include "base/plan.h"

// Changes that leave a shader's code as it is. Both throw an input error for what is no SPIR-V.
namespace vkb {

// Moves each of these variables to that binding of set 0.
void renumber_bindings(Program& program, const std::map<uint32_t, uint32_t>& bindings);

// What the compiler worked out from the former size, such as gl_WorkGroupSize or an array's length, stays.
void resize_workgroup(Program& program, const std::array<uint32_t, 3>& size);

}  // namespace vkb
