#pragma once

#include <limits>
#include <optional>
#include <string>

#include "base/device_info.h"
#include "plan/variants.h"

namespace vkb {

// How hard to look. A CPU device compiles serially and its times say nothing of a GPU, so it gets less.
struct Effort {
  static Effort for_device(const DeviceInfo& device) {
    return device.is_cpu() ? Effort{.budget = 10, .finalists = 2, .rounds = 7} : Effort{};
  }

  size_t budget = 128;  // Variants per case and precision class.
  size_t finalists = 4;
  size_t rounds = 21;
  // A search that learns ends once so many variants in a row have gained next to nothing.
  std::optional<size_t> stall = {};
};

// For the built-in kernels, whose searches start near their best. Another's may find nothing for long, and then much.
inline constexpr size_t kBuiltinStall = 48;

struct TuneSettings {
  std::vector<KernelPtr> kernels;
  Overrides overrides = {};
  std::optional<Precision> precision = {};  // Nothing: each class that the kernels offer.
  std::string strategy = "auto";
  Effort effort = {};
  bool force = false;
};

inline constexpr double kNoDeadline = std::numeric_limits<double>::infinity();

}  // namespace vkb
