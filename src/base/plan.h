#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/outcome.h"
#include "vkbench/lookup.h"

inline auto form_words(const vkbench_form& form) {
  return std::bit_cast<std::array<uint32_t, sizeof form / sizeof(uint32_t)>>(form);
}
inline bool operator==(const vkbench_form& a, const vkbench_form& b) { return form_words(a) == form_words(b); }

namespace vkb {

// VkDescriptorType's numbers.
enum Descriptor : uint32_t {
  kSampler,
  kCombinedImage,
  kSampledImage,
  kStorageImage,
  kUniformBuffer = 6,
  kStorageBuffer
};

inline constexpr vkbench_form kPlainForm{kStorageBuffer, VKBENCH_NO_WORDS, 0, 0, 0, 0, 0, 0, 0};

// All that a compute pipeline is made from.
struct Program {
  std::vector<uint32_t> spirv;
  std::string entry = "main";
  std::map<uint32_t, uint32_t> constants;  // Bit patterns by specialisation ID.
  uint32_t subgroup_size = 0;              // 0: the driver's choice. Otherwise that size, with every subgroup full.
  uint32_t binding_count = 0;
  uint32_t push_bytes = 0;
  bool robust = false;                   // Accesses past a binding's range are harmless.
  std::vector<vkbench_form> forms = {};  // For each binding; empty if all are plain.
  bool asks_lengths = false;             // Of its buffers, which must then be bound without their guards.

  vkbench_form form(size_t binding) const { return forms.empty() ? kPlainForm : forms.at(binding); }
  std::string key() const;
  bool operator==(const Program&) const = default;
};

using Statistics = std::map<std::string, int64_t>;

// What a driver made of a plan.
struct Built {
  Outcome outcome;
  std::vector<Statistics> passes = {};
};

// One dispatch. A barrier separates it from the next.
struct Pass {
  std::string shader;
  Program program;
  std::vector<std::string> bindings;  // Tensors and scratch buffers, as bindings 0, 1, ... of set 0; "" for neither.
  std::vector<uint32_t> push;         // Then the words of the program's forms.
  std::array<uint32_t, 3> groups{1, 1, 1};
  std::map<std::string, std::string> defines = {};  // What the shader was compiled with.

  // Whatever its shader's path and defines are.
  bool operator==(const Pass& other) const {
    return program == other.program && bindings == other.bindings && push == other.push && groups == other.groups;
  }
};

// What one kernel, under one configuration, does for one case on one device.
struct Plan {
  Precision precision = Precision::F32;
  std::map<std::string, uint64_t> scratch;  // Bytes by name.
  std::vector<Pass> passes;
  // Scratch that must be all zero before the first run. Every run leaves it so.
  std::set<std::string> zeroed = {};
  std::string in_place = {};                        // The source that is one buffer with dst; empty for none.
  std::set<std::string> overwritten = {};           // Other sources that a run may change.
  bool instrumented = false;                        // A check of it also looks at its accesses to memory.
  std::map<std::string, std::string> updated = {};  // Sources that are one buffer with a further result, and its name.

  bool operator==(const Plan&) const = default;
};

inline Plan as_instrumented(Plan plan) {
  plan.instrumented = true;
  return plan;
}

}  // namespace vkb
