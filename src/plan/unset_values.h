#pragma once

#include "plan/spirv_accesses.h"
#include "plan/spirv_editor.h"

// Drivers often give zero where a program has set nothing, so a sum that was never started would look right.
namespace vkb::spirv {

// Makes the floats that a program has not set NaN, in its functions' variables.
void poison_unset_values(Editor& editor);

// Sets every bit of the shared memory that `accesses` use, which is NaN as any float. Every invocation must run it.
void poison_shared_memory(Editor& editor, Code& code, const std::vector<Access>& accesses);

}  // namespace vkb::spirv
