#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/device_info.h"
#include "base/plan.h"

namespace vkb {

// Mesa 22's lavapipe stops a shader after 65,535 turns of its loops, which the checks' own loops count towards.
bool may_limit_loop_turns(const DeviceInfo& device);

// A program that also reports accesses out of bounds and races on shared memory, in a check buffer at one more binding.
// Floats and shared memory that it has not set are NaN. It does not depend on the sizes of the buffers, so one pipeline
// serves every shape.
class InstrumentedProgram {
 public:
  struct BoundBuffer {
    std::string name;
    uint64_t data_bytes = 0;
  };

  // Throws an input error for SPIR-V that it cannot read.
  InstrumentedProgram(const Program& plain, const DeviceInfo& device);

  const Program& program() const { return program_; }
  uint64_t check_buffer_bytes() const { return check_buffer_bytes_; }
  // What the check buffer must start with; the rest of it must be zero. Takes the plain program's bindings.
  std::vector<uint32_t> blank_report(std::span<const BoundBuffer> buffers) const;
  // Takes the same words after a run. "reads outside src0: binding 0, byte -4 of 32768"
  std::optional<std::string> finding(std::span<const uint32_t> report, std::span<const BoundBuffer> buffers) const;

 private:
  struct Legend;

  Program program_;
  uint64_t check_buffer_bytes_ = 0;
  std::shared_ptr<const Legend> legend_;
};

}  // namespace vkb
