#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <string>

namespace vkb::gpu {

// Two vendors pack driverVersion their own way. `driver_id` is a VkDriverId.
inline std::string driver_version_text(int64_t driver_id, uint32_t packed) {
  constexpr int64_t nvidia_proprietary = 4;
  constexpr int64_t intel_windows = 5;
  if (driver_id == nvidia_proprietary) {
    return fmt::format("{}.{}.{:02}", packed >> 22, packed >> 14 & 0xFF, packed >> 6 & 0xFF);
  }
  if (driver_id == intel_windows) return fmt::format("{}.{}", packed >> 14, packed & 0x3FFF);
  return fmt::format("{}.{}.{}", packed >> 22, packed >> 12 & 0x3FF, packed & 0xFFF);
}

}  // namespace vkb::gpu
