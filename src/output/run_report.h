#pragma once

#include <vector>

#include <optional>
#include "base/device_info.h"
#include "base/plan.h"
#include "store/tuned.h"

namespace vkb {

// Above this reading of the canary, a report says that the GPU was throttled or shared.
inline constexpr double kSlowCanary = 1.05;

struct RunReport {
  DeviceInfo device;
  CacheMode cache = CacheMode::Warm;
  Ceilings ceilings = {};
  std::vector<CaseResult> results = {};
  std::vector<Advice> advice = {};
  bool is_series = false;  // The cases come from a range, so where the winner changes is worth saying.
  size_t top = 0;          // How many variants of each result to list.
};

// How fast a result is against the ceiling that limits its case.
struct Throughput {
  double bytes_per_s = 0;
  double flops = 0;
  bool compute_bound = false;
  double share = 0;  // 0 where the ceiling was not measured.
};
Throughput throughput(const Case& shape, double time_us, const Ceilings& ceilings);

// "84%", or why the ceiling does not hold.
std::string ceiling_text(const Throughput& rate);

// The most that any pass takes.
struct RegisterUse {
  int64_t registers = 0;
  int64_t spilled = 0;  // In the driver's own unit: bytes on NVIDIA, registers on AMD, instructions on Intel.
  std::optional<int64_t> occupancy = {};  // The least of the passes: subgroups or, on Apple, threads that a core holds.
};

// Every driver names its statistics differently. Nothing if none of them counts registers.
std::optional<RegisterUse> register_use(const std::vector<Statistics>& passes);

}  // namespace vkb
