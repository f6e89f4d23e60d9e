#pragma once

#include "lookup/contents.h"

// A section as the file has it. Entries lie in a few flat lists, so that thousands are read without allocating for
// each.
namespace vkb::lookup {

static_assert(sizeof(vkbench_entry) == 48 && sizeof(Span) == 12);

struct StoredFamily {
  OpKeys op;
  std::vector<uint8_t> axes;
  std::vector<uint8_t> fixed_slots;
  std::vector<int64_t> fixed_values;
  std::vector<vkbench_entry> entries = {};
  std::vector<Span> spans = {};  // Entry by entry.
  std::vector<uint32_t> recipes = {};
  std::string cases = {};  // Each ends in a zero.

  void fields(auto& visit) { visit(op, axes, fixed_slots, fixed_values, entries, spans, recipes, cases); }
  vkbench_family view() const {
    return {axes.size(),    axes.data(),    fixed_slots.size(), fixed_slots.data(), fixed_values.data(),
            entries.size(), entries.data(), spans.data(),       recipes.data(),     cases.c_str()};
  }
};

struct StoredSection {
  Audience audience = {};
  std::vector<StoredFamily> families = {};
  std::vector<Failure> failures = {};
  std::vector<EngineConstants> constants = {};  // Format 1 lacks them.

  // The audience is a record of its own, so that the sections of other devices need not be read.
  void fields(auto& visit) {
    visit(families, failures);
    if (!visit.at_end()) visit(constants);
  }
};

inline StoredFamily stored_form(const Family& family) {
  StoredFamily stored{family.op, family.axes, family.fixed_slots, family.fixed_values};
  for (const Entry& entry : family.entries) {
    stored.entries.push_back({entry.max_bytes, entry.median_us, entry.nmse, entry.worst_slowdown,
                              static_cast<uint32_t>(stored.cases.size()), static_cast<uint32_t>(stored.recipes.size()),
                              entry.devices, static_cast<uint16_t>(entry.recipes.size()),
                              static_cast<uint8_t>(entry.won), 0});
    stored.spans.insert(stored.spans.end(), entry.spans.begin(), entry.spans.end());
    stored.recipes.insert(stored.recipes.end(), entry.recipes.begin(), entry.recipes.end());
    stored.cases.append(entry.tuned_case).push_back('\0');
  }
  return stored;
}

}  // namespace vkb::lookup
