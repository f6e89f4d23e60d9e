#pragma once

#include <optional>

#include "core/plan.h"

namespace vkb {

// The most that any pass takes.
struct RegisterUse {
  int64_t registers = 0;
  int64_t spilled = 0;  // In the driver's own unit: bytes on NVIDIA, registers on AMD, instructions on Intel.
};

// Every driver names its statistics differently. Nothing if none of them counts registers.
std::optional<RegisterUse> register_use(const std::vector<Statistics>& passes);

}  // namespace vkb
