#pragma once

#include <cstdint>
#include <optional>

namespace vkb::gpu {

// Nothing for stamps that cannot be true: unwritten, equal, or running backwards.
inline std::optional<double> elapsed_us(uint64_t begin, uint64_t end, uint32_t valid_bits, double period_ns) {
  if (valid_bits == 0) return std::nullopt;
  const uint64_t mask = valid_bits >= 64 ? ~uint64_t{0} : (uint64_t{1} << valid_bits) - 1;
  const uint64_t ticks = (end - begin) & mask;
  if ((begin & mask) == 0 || (end & mask) == 0 || ticks == 0 || ticks > mask / 2 || period_ns <= 0) return std::nullopt;
  return static_cast<double>(ticks) * period_ns / 1000;
}

}  // namespace vkb::gpu
