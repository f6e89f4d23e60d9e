#pragma once

#include <array>
#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "base/plan.h"

namespace vkb {

// What a SPIR-V module asks of the device and of its caller, once its specialisation constants have their values.
struct Reflection {
  struct Resource {
    uint32_t set = 0;
    uint32_t binding = 0;
    bool is_storage_buffer = false;
    bool readable = true;
    bool writable = true;
    uint64_t float_bytes = 0;  // Of the numbers that it ends in; 0 if those are no floats.
  };

  struct PushMember {
    std::string name;
    std::vector<size_t> words = {};  // The place of each of its numbers. None unless those are of 32 bits.
    bool is_float = false;
    bool is_signed = false;
  };

  std::array<uint64_t, 3> workgroup{1, 1, 1};
  uint64_t shared_bytes = 0;
  uint64_t push_bytes = 0;
  std::vector<PushMember> push_members;
  std::vector<Resource> resources;
  std::set<uint32_t> spec_ids;
  std::set<uint32_t> float_spec_ids;
  std::set<uint32_t> wide_spec_ids;  // Of another size than 32 bits.
  std::set<uint32_t> capabilities;
};

// Throws an input error for anything that is not a compute module with the program's entry point.
Reflection reflect(const Program& program);

}  // namespace vkb
