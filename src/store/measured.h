#pragma once

#include "base/outcome.h"
#include "ops/case.h"
#include "plan/planner.h"

namespace vkb {

// A variant and what became of it.
struct Measured {
  KernelPtr kernel;
  Config config;
  Precision precision = Precision::F32;
  Outcome outcome = {};

  bool is(const Measured& other) const {
    return kernel->source_hash == other.kernel->source_hash && config == other.config;
  }
  bool needs_zeroed_scratch(const Case& shape, const DeviceInfo& device) const {
    return !kernel->zeroed.empty() && vkb::needs_zeroed_scratch(Variants(kernel, shape, device), config);
  }
  // "gla_tiled ROWS=4 WG=128"
  std::string label() const { return config.empty() ? kernel->name : kernel->name + " " + to_text(config); }
};

// What was asked of the variants.
struct Question {
  Case shape;
  CacheMode cache = CacheMode::Warm;
  uint64_t seed = 0;
};

}  // namespace vkb
