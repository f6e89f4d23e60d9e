#include "lookup/tuning.h"

#include <algorithm>
#include <span>

#include "lookup/fault.h"

namespace vkb::lookup {
namespace {

std::map<std::string, int64_t> properties_of(const vkbench_device& device) {
  std::map<std::string, int64_t> properties;
  for (const auto& [name, value] : std::span(device.properties, device.property_count)) properties[name] = value;
  return properties;
}

void check_bounds(const StoredFamily& family, size_t slot_count) {
  const auto is_slot = [&](uint8_t slot) { return slot < slot_count; };
  require_sound(family.axes.size() <= kMaxSlots && std::ranges::all_of(family.axes, is_slot) &&
                    std::ranges::all_of(family.fixed_slots, is_slot) &&
                    family.fixed_slots.size() == family.fixed_values.size() && !family.entries.empty() &&
                    family.entries.size() >> VKBENCH_ENTRY_BITS == 0 &&
                    family.spans.size() == family.entries.size() * family.axes.size(),
                "a family does not fit its op");
  for (const vkbench_entry& entry : family.entries) {
    require_sound(entry.case_offset < family.cases.size() && entry.recipe_count > 0 &&
                      entry.won < VKBENCH_CLASS_COUNT &&
                      size_t{entry.first_recipe} + entry.recipe_count <= family.recipes.size(),
                  "an entry does not fit its family");
  }
}

// The check of that time let pass products that round unscaled operands to fp16, and a soft-max that loses a huge
// peak when it scales or masks.
bool may_be_wrong_in_format_1(const CaseReader& reader, const int64_t* slots, const vkbench_recipe& recipe) {
  if (reader.reads("MUL_MAT") || reader.reads("MUL_MAT_ID"))
    return std::string_view(recipe.details).find("\"float16\":") != std::string_view::npos;
  return reader.reads("SOFT_MAX") && !(reader.is_default("mask", slots) && reader.is_default("scale", slots));
}

}  // namespace

Tuning::Tuning(const std::vector<std::string>& paths, const vkbench_device& device)
    : device_(device.name, device.driver_info, properties_of(device)) {
  for (uint32_t table = 0; table < paths.size(); ++table) {
    TableFile& file = files_.emplace_back(paths[table]);
    for (StoredSection& section :
         file.sections([&](const Audience& audience) { return device_.match(audience).has_value(); })) {
      const vkbench_match match = *device_.match(section.audience);
      if (match <= VKBENCH_MATCH_OTHER_DRIVER && !(section.families.empty() && section.constants.empty()))
        has_own_entries_ = true;
      std::ranges::move(section.constants, std::back_inserter(constants_));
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
  check_bounds(family, op.readers[index].slot_count());
  op.shelves.push_back({match, table, index, std::move(family)});
}

// A variant that failed anywhere on this device is trusted only at the very shapes where it passed there, unless it has
// been verified under this driver and failed under another.
const vkbench_recipe* Tuning::recipe_unless_failed(vkbench_query* query, uint32_t index, int at_tuned_shape) {
  const Visit& visit = *static_cast<const Visit*>(query->context);
  const ReadyRecipe& ready = visit.file.recipe(index, *query->device);
  if (visit.file.version() == 1 && !(query->flags & VKBENCH_ALLOW_UNVERIFIED) &&
      may_be_wrong_in_format_1(visit.reader, query->slots, ready.view())) {
    vkbench_refuse(query, VKBENCH_NEEDS_NEW_TABLE);
    return nullptr;
  }
  const auto [first, last] = visit.tuning.failures_.equal_range(ready.variant());
  const bool barred = std::any_of(first, last, [&](const auto& entry) {
    if (query->match == VKBENCH_MATCH_EXACT && !entry.second.under_this_driver) return false;
    return at_tuned_shape == 0 || query->match > VKBENCH_MATCH_OTHER_DRIVER ||
           std::ranges::equal(visit.reader.read(entry.second.case_text.c_str()), std::span(query->slots, kMaxSlots));
  });
  return barred ? nullptr : &ready.view();
}

std::optional<vkbench_refusal> Tuning::find(const char* case_text, uint32_t flags, vkbench_plan& plan) const {
  const std::string_view op_name = op_name_of(case_text);
  const auto op =
      std::ranges::find_if(ops_, [&](const OpShelves& known) { return known.readers.front().reads(op_name); });
  if (op == ops_.end()) return VKBENCH_NO_OP;
  // Ops of one name may differ in their keys. Those that lack one of this case's are passed over.
  Slots slots{};
  const auto read = [&](size_t index) {
    try {
      slots = op->readers[index].read(case_text);
      return true;
    } catch (const Fault&) {
      return false;
    }
  };
  size_t reader = 0;
  while (reader < op->readers.size() && !read(reader)) ++reader;
  if (reader == op->readers.size()) op->readers.front().read(case_text);
  vkbench_query query{&device_.described(), slots.data(), flags, &plan, recipe_unless_failed, nullptr, 0,
                      VKBENCH_NO_LIMIT,     VKBENCH_NO_OP};
  const Shelf* taken = nullptr;
  for (const Shelf& shelf : op->shelves) {
    if (taken && shelf.match != taken->match) break;
    if (taken && shelf.table != taken->table) {
      // A later table overrules an earlier one only with the tuned shape itself.
      const int64_t tuned_shapes = (int64_t{shelf.match} << VKBENCH_MATCH_SHIFT) + VKBENCH_CLASS_COUNT;
      if (query.limit < tuned_shapes) break;
      query.limit = tuned_shapes;
    }
    if (shelf.reader != reader && !read(shelf.reader)) continue;
    reader = shelf.reader;
    const Visit visit{*this, files_[shelf.table], op->readers[reader]};
    const vkbench_family family = shelf.family.view();
    query.context = &visit;
    query.match = shelf.match;
    if (vkbench_visit(&family, &query) == 0) continue;
    taken = &shelf;
    plan.table = shelf.table;
  }
  return taken ? std::nullopt : std::optional(query.refusal);
}

}  // namespace vkb::lookup
