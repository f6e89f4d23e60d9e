#include "jobs/tables/selection.h"

#include <algorithm>

#include "base/error.h"
#include "base/statistics.h"
#include "ops/registry.h"
#include "plan/own_ops.h"
#include "plan/translation.h"

namespace vkb {
namespace {

using AudienceKind = lookup::Audience::Kind;
using VariantKey = std::pair<std::string, Config>;

VariantKey key_of(const Measured& variant) { return {variant.kernel->source_hash, variant.config}; }

Selection own_winners(Database& database, const DeviceInfo& device, const TableRequest& request) {
  database.select(device);
  Selection selection{audience_of(device, AudienceKind::Device),
                      {device},
                      {},
                      TableRows(database).failures(),
                      TableRows(database).engine_constants()};
  std::erase_if(selection.constants, [&](const auto& constants) { return !request.wants_case(constants.case_text); });
  for (const std::string& text : TableRows(database).chosen_cases(request.cache)) {
    if (!request.wants_case(text)) continue;
    Case shape;
    try {
      shape = parse_case(text);
    } catch (const Error& error) {
      request.note(fmt::format("Left out: {}", error.what()));
      continue;
    }
    // An entry answers for the looser classes too.
    const auto add = [&, first = selection.picks.size()](Precision precision, const Measured& variant) {
      const auto has_it = [&](const std::vector<Pick>& picks) { return picks.front().variant.is(variant); };
      if (std::ranges::none_of(std::span(selection.picks).subspan(first), has_it))
        selection.picks.push_back({{shape, precision, variant}});
    };
    std::string problem;
    for (const Precision precision : kPrecisions) {
      if (!serves(precision, request.precision.value_or(precision))) continue;
      const auto choice = database.best({shape, request.cache}, precision);
      if (!choice || choice->driver != device.driver_version) continue;
      if (!fits_its_op(*choice->winner.kernel)) {
        problem = "was tuned for an earlier definition of its op";
      } else if (choice->verification < kVerification) {
        problem = fmt::format("has passed only the weaker check of an earlier vkbench; export on {}", device.name);
      } else {
        add(precision, choice->winner);
        if (choice->plain) add(precision, *choice->plain);
      }
    }
    if (!problem.empty()) request.note(fmt::format("Left out: {} {}", text, problem));
  }
  return selection;
}

std::vector<Pick> ranked_defaults(Database& database, const std::vector<const Selection*>& members,
                                  const Question& question, Precision precision, const std::set<VariantKey>& failed,
                                  bool plain) {
  const DeviceInfo& device = members.front()->devices.front();
  std::map<VariantKey, std::pair<Measured, std::vector<std::optional<double>>>> measured;
  for (size_t i = 0; i < members.size(); ++i) {
    database.select(members[i]->devices.front());
    std::vector<Measured> known = database.known(question, Builds::Any);
    // Last, so that a winner's confirmed time replaces its screening time.
    for (const auto& picks : members[i]->picks) {
      if (picks.front().shape == question.shape) known.push_back(picks.front().variant);
    }
    for (const Measured& variant : known) {
      if (!variant.outcome.ok() || !serves(variant.precision, precision) || !fits_its_op(*variant.kernel)) continue;
      auto& [example, times] = measured[key_of(variant)];
      example = variant;
      times.resize(members.size());
      times[i] = median(variant.outcome.samples_us);
    }
  }
  std::vector<Measured> candidates;
  TimesByDevice times;
  for (const auto& [key, entry] : measured) {
    candidates.push_back(entry.first);
    times.push_back(entry.second);
  }
  std::vector<Pick> picks;
  for (const auto& [candidate, worst_slowdown] : rank_defaults(times)) {
    const Measured& variant = candidates[candidate];
    if (!failed.contains(key_of(variant)) && !(plain && variant.needs_zeroed_scratch(question.shape, device)))
      picks.push_back({question.shape, precision, variant, worst_slowdown, members.size()});
  }
  // One device's default is its winner, which beat the rest in a fairer race than screening.
  if (members.size() == 1) {
    const auto stored = database.best(question, precision);
    const auto own = !stored ? std::nullopt : plain ? stored->plain : stored->winner;
    if (own && std::ranges::any_of(picks, [&](const Pick& pick) { return pick.variant.is(*own); }))
      picks = {{question.shape, precision, *own}};
  }
  return picks;
}

// Of each device, the latest driver under which this was tuned. `group` has a device's drivers latest first.
std::vector<const Selection*> tuned_members(const std::vector<const Selection*>& group, const Case& shape,
                                            Precision precision) {
  const auto answers = [&](const std::vector<Pick>& picks) {
    return picks.front().shape == shape && serves(picks.front().won, precision);
  };
  std::vector<const Selection*> members;
  std::set<std::string> seen;
  for (const Selection* member : group) {
    if (std::ranges::any_of(member->picks, answers) && seen.insert(member->devices.front().key()).second)
      members.push_back(member);
  }
  return members;
}

Selection defaults_of(Database& database, const std::vector<const Selection*>& group, AudienceKind kind,
                      const std::set<VariantKey>& failed, CacheMode cache) {
  Selection selection{audience_of(group.front()->devices.front(), kind), {}};
  std::map<std::pair<std::string, Precision>, Case> questions;
  for (const Selection* member : group) {
    selection.devices.push_back(member->devices.front());
    for (const auto& picks : member->picks)
      questions.emplace(std::pair(picks.front().shape.text(), picks.front().won), picks.front().shape);
  }
  for (const auto& [key, shape] : questions) {
    const std::vector<const Selection*> members = tuned_members(group, shape, key.second);
    // Another architecture's winner is no default: it may be many times slower than the best.
    if (kind == AudienceKind::Vendor && members.size() < 2) continue;
    auto picks = ranked_defaults(database, members, {shape, cache}, key.second, failed, false);
    if (picks.empty()) continue;
    selection.picks.push_back(picks);
    if (!picks.front().variant.needs_zeroed_scratch(shape, members.front()->devices.front())) continue;
    picks = ranked_defaults(database, members, {shape, cache}, key.second, failed, true);
    if (!picks.empty()) selection.picks.push_back(std::move(picks));
  }
  return selection;
}

}  // namespace

std::vector<Selection> select_for_table(Database& database, const TableRequest& request) {
  std::vector<Selection> selections;
  // By vendor. What fails on one of its devices is no default for any.
  std::map<int64_t, std::set<VariantKey>> failed;
  for (const DeviceInfo& device : database.devices()) {
    database.select(device);
    for (const FailedVariant& failure : TableRows(database).failures())
      failed[device.property("vendor_id")].emplace(failure.source_hash, failure.config);
  }
  std::vector<DeviceInfo> devices = TableRows(database).drivers();
  std::erase_if(devices, std::not_fn(request.wants_device));
  // Their winners would stand in for the faster ones of the whole GPU.
  if (!std::ranges::all_of(devices, &DeviceInfo::hides_features))
    std::erase_if(devices, std::mem_fn(&DeviceInfo::hides_features));
  selections.reserve(devices.size());
  for (const DeviceInfo& device : devices) selections.push_back(own_winners(database, device, request));

  std::vector<Selection> defaults;
  for (const AudienceKind kind : {AudienceKind::Architecture, AudienceKind::Vendor}) {
    std::map<std::string, std::vector<const Selection*>> groups;
    for (const Selection& own : selections) {
      if (!own.picks.empty()) groups[audience_title(audience_of(own.devices.front(), kind))].push_back(&own);
    }
    for (const auto& [title, group] : groups) {
      Selection shared = defaults_of(database, group, kind, failed[group.front()->audience.vendor_id], request.cache);
      if (!shared.picks.empty()) defaults.push_back(std::move(shared));
    }
  }
  selections.insert(selections.end(), defaults.begin(), defaults.end());
  return selections;
}

}  // namespace vkb
