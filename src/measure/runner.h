#pragma once

#include <functional>

#include <optional>
#include <string>
#include <vector>

#include "base/device_info.h"
#include "base/plan.h"

namespace vkb {

// A case with one draw of its inputs.
struct Problem {
  std::string case_text;
  std::string input_kind;
  uint64_t seed = 0;
  bool sparse = false;  // A large reference may be sampled more thinly.
  bool operator==(const Problem&) const = default;
};

// Successive runs of a check start in so many ways: outputs and scratch at NaN; with the scratch that a run on all-zero
// inputs left, which exposes work kept from one run for the next; and at large values of either sign.
inline constexpr uint32_t kStartCount = 4;

struct CheckRequest {
  // Compare on the device, and read the output back only if that fails. Otherwise the host judges every element.
  bool on_device = false;
  uint32_t repeats = 1;
};

struct TimingRequest {
  CacheMode cache = CacheMode::Warm;
  uint32_t samples = 1;
  double sample_us = 1000;  // How long a sample should last.
  uint32_t batch = 0;       // Runs per sample; 0 to find it from `sample_us`.
  double hopeless_us = 0;   // A first reading above this ends the measurement; 0 for never.
};

// Runs plans on a device. Whatever a plan does, the answer is an Outcome; an exception means that the run cannot go on.
class Runner {
 public:
  virtual ~Runner() = default;

  virtual const DeviceInfo& device() const = 0;
  // Does work that needs only the CPU, during which others may have the device.
  virtual void aside(const std::function<void()>& work) { work(); }
  // Makes the inputs and the reference that the next checks and timings use.
  virtual void load(const Problem& problem) = 0;
  // Creates pipelines ahead of their use, on all cores.
  virtual void prepare(const std::vector<const Plan*>& plans) = 0;
  virtual Outcome check(const Plan& plan, const CheckRequest& request) = 0;
  virtual Outcome time(const Plan& plan, const TimingRequest& request) = 0;
};

}  // namespace vkb
