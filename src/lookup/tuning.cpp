#include "lookup/tuning.h"

#include <algorithm>

#include "lookup/fault.h"
#include "lookup/nearness.h"

namespace vkb::lookup {
namespace {

constexpr int64_t kClassCount = 3;

bool is_allowed(const Recipe& recipe, uint32_t flags) {
  return recipe.precision <= loosest_class(flags) &&
         (recipe.zeroed == 0 || (flags & VKBENCH_ALLOW_ZEROED_SCRATCH) != 0) &&
         (!recipe.changes_inputs || (flags & VKBENCH_ALLOW_OVERWRITE) != 0);
}

// What a winner's workgroups add to the distance between the two shapes' sizes.
int32_t workgroup_surcharge(const ReadyRecipe& winner, std::span<const uint8_t> axes, const Slots& asked,
                            const Slots& tuned) {
  const int64_t workgroups = winner.workgroups(asked);
  int32_t surcharge = regrouping(workgroups, winner.workgroups(tuned));
  for (const uint8_t axis : axes) {
    if (tuned[axis] != 1 || asked[axis] <= 1) continue;
    Slots at_one = asked;
    at_one[axis] = 1;
    surcharge += looping(workgroups, winner.workgroups(at_one));
  }
  return surcharge;
}

void describe(const StoredFamily& family, const StoredEntry& entry, vkbench_plan& plan) {
  plan.tuned_case = &family.cases[entry.case_offset];
  plan.median_us = entry.median_us;
  plan.nmse = entry.nmse;
  plan.worst_slowdown = entry.worst_slowdown;
  plan.devices = entry.devices;
}

}  // namespace

Tuning::Tuning(const std::vector<std::string>& paths, Device device) : device_(std::move(device)) {
  for (uint32_t table = 0; table < paths.size(); ++table) {
    TableFile& file = files_.emplace_back(paths[table]);
    for (StoredSection& section :
         file.sections([&](const Audience& audience) { return device_.match(audience).has_value(); })) {
      const vkbench_match match = *device_.match(section.audience);
      file.naming_file([&] {
        for (StoredFamily& family : section.families) add(std::move(family), match, table);
      });
      for (Failure& failure : section.failures)
        failures_.emplace(failure.variant, KnownFailure{std::move(failure.case_text), match == VKBENCH_MATCH_EXACT});
    }
  }
  for (OpShelves& op : ops_) std::ranges::stable_sort(op.shelves, {}, &Shelf::match);
}

void Tuning::add(StoredFamily family, vkbench_match match, uint32_t table) {
  CaseReader reader(family.op);
  const auto known =
      std::ranges::find_if(ops_, [&](const OpShelves& op) { return op.readers.front().reads(family.op.name); });
  OpShelves& op = known == ops_.end() ? ops_.emplace_back() : *known;
  const size_t index = std::ranges::find(op.readers, family.op, &CaseReader::op) - op.readers.begin();
  if (index == op.readers.size()) op.readers.push_back(std::move(reader));
  op.shelves.push_back({match, table, index, ShapeIndex(std::move(family), op.readers[index].slot_count())});
}

// A variant that failed anywhere on this device is trusted only at the very shapes where it passed there, unless it has
// been verified under this driver and failed under another.
bool Tuning::is_known_to_fail(const Recipe& recipe, vkbench_match match, bool at_tuned_shape,
                              const Request& request) const {
  const auto [first, last] = failures_.equal_range(recipe.variant);
  return std::any_of(first, last, [&](const auto& entry) {
    if (match == VKBENCH_MATCH_EXACT && !entry.second.under_this_driver) return false;
    return !at_tuned_shape || match > VKBENCH_MATCH_OTHER_DRIVER ||
           request.reader.read(entry.second.case_text.c_str()) == request.slots;
  });
}

std::optional<int64_t> Tuning::take_from(const Shelf& shelf, const Request& request, int64_t limit,
                                         vkbench_plan& plan) const {
  const StoredFamily& family = shelf.index.family();
  const auto surcharge_of = [&](uint32_t entry) {
    const ReadyRecipe& winner = files_[shelf.table].recipe(family.recipes[family.entries[entry].first_recipe], device_);
    return workgroup_surcharge(winner, family.axes, request.slots, shelf.index.with_sizes_of(entry, request.slots));
  };
  ShapeIndex::Rank after;
  while (const auto rank =
             shelf.index.nearest(request.slots, loosest_class(request.flags), std::cref(surcharge_of), after)) {
    const int64_t cost = kClassCount * rank->distance + rank->strictness;
    if (cost >= limit) break;
    after = *rank;
    const StoredEntry& entry = family.entries[rank->entry];
    if (entry.overflows != 0) continue;
    for (const uint32_t index : std::span(family.recipes).subspan(entry.first_recipe, entry.recipe_count)) {
      const ReadyRecipe& ready = files_[shelf.table].recipe(index, device_);
      if (!is_allowed(ready.recipe(), request.flags) ||
          is_known_to_fail(ready.recipe(), shelf.match, rank->distance == 0, request) ||
          !ready.plan(request.slots, entry.max_bytes, plan)) {
        continue;
      }
      describe(family, entry, plan);
      plan.table = shelf.table;
      plan.match = shelf.match == VKBENCH_MATCH_EXACT && rank->distance > 0 ? VKBENCH_MATCH_NEIGHBOUR : shelf.match;
      return cost;
    }
  }
  return std::nullopt;
}

bool Tuning::find(const char* case_text, uint32_t flags, vkbench_plan& plan) const {
  const std::string_view op_name = op_name_of(case_text);
  const auto op =
      std::ranges::find_if(ops_, [&](const OpShelves& known) { return known.readers.front().reads(op_name); });
  if (op == ops_.end()) return false;
  size_t reader = 0;
  Slots slots = op->readers[reader].read(case_text);
  const Shelf* taken = nullptr;
  int64_t cost = INT64_MAX;
  for (const Shelf& shelf : op->shelves) {
    if (taken && shelf.match != taken->match) break;
    if (shelf.match != VKBENCH_MATCH_EXACT && (flags & VKBENCH_ALLOW_UNVERIFIED) == 0) break;
    // A later table overrules an earlier one only with the tuned shape itself.
    const int64_t limit = !taken || shelf.table == taken->table ? cost : cost >= kClassCount ? kClassCount : 0;
    if (limit == 0) break;
    if (shelf.reader != reader) slots = op->readers[reader = shelf.reader].read(case_text);
    if (!shelf.index.includes(slots)) continue;
    if (const auto found = take_from(shelf, {op->readers[reader], slots, flags}, limit, plan)) {
      taken = &shelf;
      cost = *found;
    }
  }
  return taken != nullptr;
}

}  // namespace vkb::lookup
