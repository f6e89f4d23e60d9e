#pragma once

#include "lookup/contents.h"

// A section as the file has it. Entries lie in a few flat lists, so that thousands are read without allocating for
// each.
namespace vkb::lookup {

// An Entry without its lists. It has no padding, and is stored as its bytes.
struct StoredEntry {
  static constexpr bool kStoredAsBytes = true;

  int64_t max_bytes = 0;
  double median_us = 0;
  double nmse = 0;
  double worst_slowdown = 1;
  uint32_t case_offset = 0;   // In StoredFamily::cases.
  uint32_t first_recipe = 0;  // In StoredFamily::recipes.
  uint32_t devices = 1;
  uint16_t recipe_count = 0;
  PrecisionClass won = PrecisionClass::F32;
  uint8_t overflows = 0;  // Set only in format 1. Such an entry is never served.
};
static_assert(sizeof(StoredEntry) == 48 && sizeof(Span) == 12);

struct StoredFamily {
  OpKeys op;
  std::vector<uint8_t> axes;
  std::vector<uint8_t> fixed_slots;
  std::vector<int64_t> fixed_values;
  std::vector<StoredEntry> entries = {};
  std::vector<Span> spans = {};  // Entry by entry.
  std::vector<uint32_t> recipes = {};
  std::string cases = {};  // Each ends in a zero.

  void fields(auto& visit) { visit(op, axes, fixed_slots, fixed_values, entries, spans, recipes, cases); }
};

struct StoredSection {
  Audience audience = {};
  std::vector<StoredFamily> families = {};
  std::vector<Failure> failures = {};

  // The audience is a record of its own, so that the sections of other devices need not be read.
  void fields(auto& visit) { visit(families, failures); }
};

inline StoredFamily stored_form(const Family& family) {
  StoredFamily stored{family.op, family.axes, family.fixed_slots, family.fixed_values};
  for (const Entry& entry : family.entries) {
    stored.entries.push_back({entry.max_bytes, entry.median_us, entry.nmse, entry.worst_slowdown,
                              static_cast<uint32_t>(stored.cases.size()), static_cast<uint32_t>(stored.recipes.size()),
                              entry.devices, static_cast<uint16_t>(entry.recipes.size()), entry.won});
    stored.spans.insert(stored.spans.end(), entry.spans.begin(), entry.spans.end());
    stored.recipes.insert(stored.recipes.end(), entry.recipes.begin(), entry.recipes.end());
    stored.cases.append(entry.tuned_case).push_back('\0');
  }
  return stored;
}

}  // namespace vkb::lookup
