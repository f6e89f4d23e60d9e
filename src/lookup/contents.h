#pragma once

#include <array>
#include <string>
#include <vector>

#include "lookup/formula.h"
#include "runtime/choosing.h"

// What a tuning table holds; src/runtime says what it means. Each fields() lists a record's parts in the order of the
// file, which never changes within a format version.
namespace vkb::lookup {

inline constexpr int64_t kApplicationId = 0x766B6274;  // "vkbt"
inline constexpr int64_t kFormatVersion = 2;

// The strictest first. Format 1 has only the first two.
enum class PrecisionClass : uint8_t { F32, F16, I8 };

inline constexpr size_t kMaxSteps = VKBENCH_MAX_STEPS;
inline constexpr size_t kMaxSlots = VKBENCH_MAX_SLOTS;
using Slots = std::array<int64_t, kMaxSlots>;

// A key of an op's cases. It takes one slot for each element of its default.
struct Key {
  enum class Kind : uint8_t { Integer, List, Real, Word };

  std::string name;
  Kind kind = Kind::Integer;
  std::vector<int64_t> fallback;  // A real as its bits, a word as word_code().

  void fields(auto& visit) { visit(name, kind, fallback); }
  bool operator==(const Key&) const = default;
};

struct OpKeys {
  std::string name;
  std::vector<Key> keys;

  void fields(auto& visit) { visit(name, keys); }
  bool operator==(const OpKeys&) const = default;
};

// A pass whose numbers are indices of its recipe's values.
struct PassFormula {
  uint32_t module = 0;  // An index of Contents::modules.
  std::string entry;
  uint32_t subgroup_size = 0;
  std::vector<uint32_t> binding_kinds;
  std::vector<uint32_t> binding_indices;
  std::vector<uint32_t> constant_ids;
  std::vector<uint16_t> constants;
  std::vector<uint16_t> push;
  std::array<uint16_t, 3> groups{};

  void fields(auto& visit) {
    visit(module, entry, subgroup_size, binding_kinds, binding_indices, constant_ids, constants, push, groups[0],
          groups[1], groups[2]);
  }
};

struct PassForms {
  uint32_t push_bytes = 0;
  std::vector<vkbench_form> forms;  // Empty for a plain pass.

  void fields(auto& visit) { visit(push_bytes, forms); }
};

struct Recipe {
  std::string kernel;
  std::string config;
  std::string details;
  uint64_t variant = 0;  // A digest of the kernel's sources and the configuration.
  PrecisionClass precision = PrecisionClass::F32;
  bool weakly_verified = false;
  bool changes_inputs = false;  // Unasked, as opposed to a case that is in place.
  int32_t in_place = -1;
  uint32_t overwritten = 0;

  std::vector<int64_t> numbers;
  std::vector<std::string> properties;
  std::vector<Step> steps;
  uint32_t device_steps = 0;     // So many come first that do not depend on the case.
  std::vector<uint16_t> guards;  // Values that must not be zero.
  uint16_t total_bytes = 0;      // Of the sources and the result together.
  std::vector<uint16_t> scratch;
  uint32_t zeroed = 0;  // A bit for each scratch buffer.
  std::vector<PassFormula> passes;
  std::vector<uint16_t> tensors;  // The bytes of each source, then of the result. Format 1 lacks them.
  std::vector<PassForms> forms;   // For each pass, unless all are plain.

  void fields(auto& visit) {
    visit(kernel, config, details, variant, precision, weakly_verified, changes_inputs, in_place, overwritten, numbers,
          properties, steps, device_steps, guards, total_bytes, scratch, zeroed, passes);
    if (!visit.at_end()) visit(tensors);
    if (!visit.at_end()) visit(forms);
  }
};

using Span = vkbench_span;

struct Entry {
  std::string tuned_case;
  std::vector<Span> spans;  // For each axis of its family.
  int64_t max_bytes = 0;
  PrecisionClass won = PrecisionClass::F32;  // A stricter variant may win a looser class.
  double median_us = 0;
  double nmse = 0;
  double worst_slowdown = 1;
  uint32_t devices = 1;
  std::vector<uint32_t> recipes;  // Indices of Contents::recipes, the tuned shape's first. At most one admits a shape.
};

struct Family {
  OpKeys op;
  std::vector<uint8_t> axes;         // The slots that ranges span.
  std::vector<uint8_t> fixed_slots;  // A slot that is in neither list may hold anything.
  std::vector<int64_t> fixed_values;
  std::vector<Entry> entries;
};

struct Failure {
  uint64_t variant = 0;
  std::string case_text;

  void fields(auto& visit) { visit(variant, case_text); }
};

// Specialisation constants with which an engine's own shader beat itself at a case. Only the layer reads them.
struct EngineConstants {
  uint64_t digest = 0;  // Of the shader as the engine made it.
  std::string case_text;
  std::vector<std::string> names = {};
  std::vector<int64_t> values = {};

  void fields(auto& visit) { visit(digest, case_text, names, values); }
};

struct Audience {
  enum class Kind : uint8_t { Device, Architecture, Vendor };

  Kind kind = Kind::Device;
  int64_t vendor_id = 0;
  int64_t driver_id = 0;
  std::string architecture = {};  // Not of a vendor.
  std::string description = {};   // JSON of a device that was measured; the library does not read it.
  // Of a device only.
  int64_t device_id = 0;
  std::string name = {};
  int64_t driver_version = 0;
  std::string driver_text = {};  // It ends in Vulkan's driverInfo.

  void fields(auto& visit) {
    visit(kind, vendor_id, driver_id, architecture, description, device_id, name, driver_version, driver_text);
  }
  vkbench_audience view() const {
    const vkbench_match best = kind == Kind::Vendor         ? VKBENCH_MATCH_VENDOR
                               : kind == Kind::Architecture ? VKBENCH_MATCH_ARCHITECTURE
                                                            : VKBENCH_MATCH_EXACT;
    return {best,      vendor_id,    driver_id,      architecture.c_str(),
            device_id, name.c_str(), driver_version, driver_text.c_str()};
  }
};

struct Section {
  Audience audience;
  std::vector<Family> families = {};
  std::vector<Failure> failures = {};
  std::vector<EngineConstants> constants = {};
};

struct Module {
  std::vector<uint32_t> spirv;

  void fields(auto& visit) { visit(spirv); }
};

struct Contents {
  std::vector<Section> sections;  // Of one device, the newest driver first.
  std::vector<Recipe> recipes;
  std::vector<Module> modules;
};

}  // namespace vkb::lookup
