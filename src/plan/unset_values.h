#pragma once

#include "plan/spirv_editor.h"

namespace vkb::spirv {

// Makes the floats that a program has not set NaN, in its functions' variables. Drivers often give zero there,
// so a sum that was never started would look right.
void poison_unset_values(Editor& editor);

}  // namespace vkb::spirv
