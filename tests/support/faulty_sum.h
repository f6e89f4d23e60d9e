#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "child.h"
#include "environment.h"

// The test kernel kernels/faulty_sum.toml.
namespace vkb::test {

// The values of its parameter FAULT, in the shader's order.
enum Fault : uint8_t {
  NoFault,
  SkipsWork,
  WritesNothing,
  OverrunsOutput,
  OverrunsScratch,
  ChangesInput,
  ReadsPastInput,
  ReadsUnwrittenScratch,
  FailsOnSecondRun,
  FailsOnLargeValues,
  DropsTail,
  Hangs,
  Crashes,
  DoesNotCompile,
  NoFaultEither,
};

inline constexpr const char* kSmallSum = "SUM_ROWS(ne=[64,6,1,1])";

inline std::string faulty_sum_manifest() { return test_file("kernels/faulty_sum.toml"); }

// Chooses the kernel with these faults, on kSmallSum.
inline Arguments faulty_sum(const std::vector<Fault>& faults = {NoFault}) {
  Arguments arguments{"--kernel", faulty_sum_manifest(), "--case", kSmallSum};
  for (const Fault fault : faults) arguments = arguments + Arguments{"--set", "FAULT=" + std::to_string(fault)};
  return arguments;
}

}  // namespace vkb::test
