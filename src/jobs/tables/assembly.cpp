#include "jobs/tables/assembly.h"

#include <algorithm>

#include "base/error.h"
#include "base/statistics.h"
#include "jobs/tables/recipes.h"
#include "ops/registry.h"
#include "plan/translation.h"

namespace vkb {
namespace {

using lookup::Entry;
using lookup::Family;

bool is_of(const FailedVariant& failure, const Measured& variant) {
  return failure.source_hash == variant.kernel->source_hash && failure.config == variant.config;
}

// A variant that is wrong at one shape may be wrong at any that was not tried.
bool may_have_range(const Selection& selection, const Measured& variant) {
  return std::ranges::none_of(selection.failures,
                              [&](const FailedVariant& failure) { return is_of(failure, variant); });
}

// The keys that the probes vouch for.
FreeKeys free_keys_of(const std::vector<Case>& probes) {
  const Description& op = find_op(probes.front().op()).description();
  FreeKeys keys;
  if (probes.size() == 1 || !op.has_ranges(probes.front())) return keys;
  for (const std::string& key : op.sizes) keys[key] = {};
  for (const std::string& key : op.scalars) {
    const auto [low, high] = std::ranges::minmax(probes, {}, [&](const Case& probe) { return probe.real(key); });
    if (low.real(key) < high.real(key)) keys[key] = {low.real(key), high.real(key)};
  }
  return keys;
}

// Without free keys, all whole numbers count as axes, so that many such entries share one family and its index.
Family family_of(const Case& shape, const FreeKeys& free_keys) {
  Family family{op_keys(shape.op()), {}, {}, {}, {}};
  const lookup::Slots slots = slots_of(shape);
  uint8_t index = 0;
  for (const SlotName& slot : slot_names(family.op)) {
    const bool is_size = slot.kind == lookup::Key::Kind::Integer || slot.kind == lookup::Key::Kind::List;
    const bool is_free = free_keys.contains(slot.key);
    if (is_size && (is_free || free_keys.empty())) {
      family.axes.push_back(index);
    } else if (!is_free) {
      family.fixed_slots.push_back(index);
      family.fixed_values.push_back(slots[index]);
    }
    ++index;
  }
  return family;
}

class Assembler {
 public:
  Assembler(Database& database, const TableRequest& request) : database_(database), request_(request) {}

  lookup::Contents assemble(const std::vector<Selection>& selections) && {
    lookup::Contents contents;
    for (const Selection& selection : selections) {
      lookup::Section& section =
          contents.sections.emplace_back(lookup::Section{selection.audience, {}, {}, selection.constants});
      for (const std::vector<Pick>& picks : selection.picks) {
        const bool added =
            std::ranges::any_of(picks, [&](const Pick& pick) { return add_pick(section, selection, pick); });
        if (added || selection.audience.kind != lookup::Audience::Kind::Device) continue;
        request_.note(fmt::format("Left out: {} on {}: {}", picks.front().shape.text(),
                                  audience_title(selection.audience), problem_));
      }
      for (const FailedVariant& failure : selection.failures) {
        if (failure.driver != selection.audience.driver_text) continue;
        // A winner that still stands has passed there since.
        const auto won_there = [&](auto& picks) {
          return picks.front().shape.text() == failure.case_text && is_of(failure, picks.front().variant);
        };
        if (std::ranges::none_of(selection.picks, won_there))
          section.failures.push_back({variant_digest(failure.source_hash, failure.config), failure.case_text});
      }
    }
    std::move(recipes_).move_to(contents);
    return contents;
  }

 private:
  // An entry for each device on which it passed every check, since its shaders may compile differently on each.
  bool add_pick(lookup::Section& section, const Selection& selection, const Pick& pick) {
    problem_ =
        fmt::format("it was verified with another shader compiler than {}; export on that device, or run it again",
                    Compiler::version());
    std::vector<std::vector<uint32_t>> added;
    for (const DeviceInfo& device : selection.devices) {
      database_.select(device);
      const auto confirmed = TableRows(database_).confirmed(pick.shape, pick.variant);
      auto range = TableRows(database_).range(pick.shape, pick.variant);
      if (range && range->empty()) range.reset();
      const bool own = selection.audience.kind == lookup::Audience::Kind::Device;
      if (!range && !confirmed && !(own && request_.trust_other_compilers)) continue;
      const Outcome& outcome = own || !confirmed ? pick.variant.outcome : confirmed->outcome;
      if (!range || (confirmed && !may_have_range(selection, pick.variant))) range = VerifiedRange{pick.shape};
      if (!may_have_range(selection, pick.variant)) range->resize(1);
      try {
        const FreeKeys free_keys = free_keys_of(*range);
        Family family = family_of(pick.shape, free_keys);
        Entry entry = entry_of(pick, outcome, *range, family);
        entry.recipes = recipes_of(pick.variant, device, *range, free_keys);
        if (std::ranges::count(added, entry.recipes) > 0) continue;
        added.push_back(entry.recipes);
        find_family(section, std::move(family)).entries.push_back(std::move(entry));
      } catch (const Error& error) {
        problem_ = error.what();
      }
    }
    return !added.empty();
  }

  static Family& find_family(lookup::Section& section, Family wanted) {
    const auto found = std::ranges::find_if(section.families, [&](const Family& family) {
      return std::tie(family.op, family.axes, family.fixed_slots, family.fixed_values) ==
             std::tie(wanted.op, wanted.axes, wanted.fixed_slots, wanted.fixed_values);
    });
    return found == section.families.end() ? section.families.emplace_back(std::move(wanted)) : *found;
  }

  static Entry entry_of(const Pick& pick, const Outcome& outcome, const VerifiedRange& range, const Family& family) {
    Entry entry;
    entry.tuned_case = pick.shape.text();
    entry.won = lookup_class(pick.won);
    entry.median_us = median(outcome.samples_us);
    entry.nmse = outcome.nmse;
    entry.worst_slowdown = pick.worst_slowdown;
    entry.devices = static_cast<uint32_t>(pick.devices);
    for (const Case& probe : range) {
      const lookup::Slots slots = slots_of(probe);
      entry.max_bytes = std::max(entry.max_bytes, tensor_bytes(probe));
      for (size_t axis = 0; axis < family.axes.size(); ++axis) {
        const auto size = static_cast<int32_t>(slots[family.axes[axis]]);
        if (axis == entry.spans.size()) entry.spans.push_back({size, size, size});
        entry.spans[axis].low = std::min(entry.spans[axis].low, size);
        entry.spans[axis].high = std::max(entry.spans[axis].high, size);
      }
    }
    return entry;
  }

  std::vector<uint32_t> recipes_of(const Measured& variant, const DeviceInfo& device, const std::vector<Case>& probes,
                                   const FreeKeys& free_keys) {
    std::vector<uint32_t> indices;
    for (const Case& probe : probes) {
      const Variants variants(variant.kernel, probe, device);
      const Planned planned = make_plan(variants, variant.config, compiler_, &free_keys);
      if (!planned.outcome.ok()) throw input_error("{} cannot be built: {}", variant.label(), planned.outcome.reason);
      const uint32_t index = recipes_.add(planned);
      if (std::ranges::count(indices, index) == 0) indices.push_back(index);
      // What was verified is the planner's plan.
      if (!recipes_.serve(indices, variants, planned.plan))
        throw input_error("a table cannot express its plan at {}", probe.text());
    }
    return indices;
  }

  Database& database_;
  const TableRequest& request_;
  Compiler compiler_;
  Recipes recipes_;
  std::string problem_;
};

}  // namespace

std::vector<RangeRequest> unverified_ranges(Database& database, const TableRequest& request, const DeviceInfo& device) {
  const auto is_here = [&](const DeviceInfo& other) {
    return other.key() == device.key() && other.driver_version == device.driver_version;
  };
  const std::vector<Selection> selections = select_for_table(database, request);
  database.select(device);
  std::vector<RangeRequest> requests;
  for (const Selection& selection : selections) {
    if (std::ranges::none_of(selection.devices, is_here)) continue;
    for (const std::vector<Pick>& picks : selection.picks) {
      const Pick& pick = picks.front();
      if (!TableRows(database).has_range(pick.shape, pick.variant))
        requests.push_back({{pick.shape, request.cache}, pick.variant});
    }
  }
  return requests;
}

lookup::Contents assemble_table(Database& database, const TableRequest& request) {
  return Assembler(database, request).assemble(select_for_table(database, request));
}

lookup::Contents assemble_table(Database& database, const Selection& selection) {
  return Assembler(database, {}).assemble({selection});
}

}  // namespace vkb
