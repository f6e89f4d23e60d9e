#include "history/selection.h"

#include <algorithm>

#include "base/choose_device.h"
#include "base/error.h"
#include "base/text.h"
#include "ops/registry.h"

namespace vkb {
namespace {

// A shorter start of a token or commit is more likely a mistyped label.
constexpr size_t kLeastPrefix = 6;
constexpr size_t kLabelsSuggested = 12;

std::vector<RunPtr> runs_named(const std::vector<RunPtr>& runs, const std::string& name) {
  std::vector<RunPtr> found;
  std::ranges::copy_if(runs, std::back_inserter(found), [&](const RunPtr& run) { return run->label == name; });
  if (!found.empty() || name.size() < kLeastPrefix) return found;
  for (const auto field : {&HistoryRun::token, &HistoryRun::commit}) {
    std::set<std::string> meanings;
    for (const RunPtr& run : runs) {
      const std::string& text = (*run).*field;
      // A commit does not stand for the edits that were made to it.
      const bool dirty = text.ends_with("-dirty") && text != name;
      if (!text.starts_with(name) || dirty) continue;
      meanings.insert(text);
      found.push_back(run);
    }
    if (meanings.size() > 1)
      throw input_error("'{}' is the start of {}", name, join({meanings.begin(), meanings.end()}, " and "));
    if (!found.empty()) break;
  }
  return found;
}

// As vkbench spells it or, if this build cannot read it, as it is.
std::string canonical_case(const std::string& text) {
  try {
    return parse_case(text).text();
  } catch (const Error&) {
    return text;
  }
}

// Keeps the keys that have one of the wanted values.
template <class Value>
void narrow(std::set<SeriesKey>& keys, const char* kind, const std::vector<std::string>& wanted, Value value_of) {
  if (wanted.empty()) return;
  std::set<std::string> present;
  for (const SeriesKey& key : keys) present.insert(value_of(key));
  for (const std::string& name : wanted) {
    if (!present.contains(name))
      throw input_error("among the chosen results: {}", unknown_name(kind, name, {present.begin(), present.end()}));
  }
  std::erase_if(keys, [&](const SeriesKey& key) { return std::ranges::count(wanted, value_of(key)) == 0; });
}

std::vector<std::string> devices_matching(const std::set<SeriesKey>& keys, const std::string& wish) {
  std::set<std::string> devices;
  for (const SeriesKey& key : keys) devices.insert(key.device_key);
  const std::set<std::string> best = keys_matching(devices, wish);
  return best.empty() ? std::vector{wish} : std::vector(best.begin(), best.end());
}

}  // namespace

std::vector<RunPtr> latest_runs(const std::vector<RunPtr>& runs) {
  std::map<std::string, const HistoryRun*> last;
  for (const RunPtr& run : runs) last[run->device_key] = run.get();
  std::vector<RunPtr> found;
  for (const RunPtr& run : runs) {
    const HistoryRun& newest = *last.at(run->device_key);
    if (run->label == newest.label && run->commit == newest.commit) found.push_back(run);
  }
  return found;
}

Snapshot snapshot_of(History& history, const std::vector<RunPtr>& runs, bool samples) {
  std::vector<Series> all = history.series(runs, {.samples = samples});
  Snapshot points;
  for (Series& series : all) points[series.key] = std::move(series.points.back());
  return points;
}

std::optional<Snapshot> find_snapshot(History& history, const std::string& name, bool samples) {
  const std::vector<RunPtr> named = runs_named(history.runs(), name);
  if (!named.empty()) return snapshot_of(history, latest_runs(named), samples);
  Snapshot tuned = name.size() < kLeastPrefix ? Snapshot{} : history.winners(name);
  return tuned.empty() ? std::nullopt : std::optional(std::move(tuned));
}

Snapshot named_snapshot(History& history, const std::string& name, bool samples) {
  if (auto found = find_snapshot(history, name, samples)) return std::move(*found);
  const std::vector<RunPtr> runs = history.runs();
  std::vector<std::string> labels;
  for (auto run = runs.rbegin(); run != runs.rend() && labels.size() < kLabelsSuggested; ++run) {
    if (std::ranges::count(labels, (*run)->label) == 0) labels.push_back((*run)->label);
  }
  if (labels.empty())
    throw input_error("unknown label '{}': the database has no history; `vkbench bench` adds some", name);
  throw input_error("{}", unknown_name("label", name, labels));
}

Snapshot latest_snapshot(History& history) {
  const std::vector<RunPtr> runs = history.runs();
  Snapshot points = history.winners();
  points.merge(history.last_winners());
  std::set<std::string> benched;
  for (const RunPtr& run : runs) benched.insert(run->device_key);
  std::erase_if(points, [&](const auto& entry) { return benched.contains(entry.first.device_key); });
  points.merge(snapshot_of(history, latest_runs(runs)));
  return points;
}

Snapshot latest_of_each(History& history) {
  const std::vector<RunPtr> runs = history.runs();
  Snapshot points = snapshot_of(history, latest_runs(runs), true);
  const Snapshot winners = history.winners();
  SeriesRequest left_out{.samples = true};
  for (const auto& [key, winner] : winners) {
    if (!points.contains(key)) left_out.cases.insert(key.case_text);
  }
  if (!left_out.cases.empty()) {
    for (Series& earlier : history.series(runs, left_out)) {
      if (winners.contains(earlier.key)) points.emplace(earlier.key, std::move(earlier.points.back()));
    }
  }
  for (const auto& [key, winner] : winners) {
    if (!points.contains(key) || points.at(key).run->started < winner.run->started) points[key] = winner;
  }
  return points;
}

std::set<SeriesKey> SeriesFilter::select(const std::set<SeriesKey>& keys) const {
  std::set<SeriesKey> kept = keys;
  if (!device.empty())
    narrow(kept, "device", devices_matching(keys, device), [](const SeriesKey& key) { return key.device_key; });
  std::vector<std::string> spelt;
  for (const std::string& op : ops) {
    const auto same = std::ranges::find_if(kept, [&](const SeriesKey& key) { return lower(key.op()) == lower(op); });
    spelt.push_back(same == kept.end() ? op : same->op());
  }
  narrow(kept, "op", spelt, [](const SeriesKey& key) { return key.op(); });
  spelt.clear();
  std::ranges::transform(cases, std::back_inserter(spelt), canonical_case);
  narrow(kept, "case", spelt, [](const SeriesKey& key) { return key.case_text; });
  if (precision) narrow(kept, "precision", {name_of(*precision)}, [](auto& key) { return name_of(key.precision); });
  if (cache) narrow(kept, "cache mode", {name_of(*cache)}, [](auto& key) { return name_of(key.cache); });
  return kept;
}

void SeriesFilter::apply(const std::vector<Snapshot*>& snapshots) const {
  std::set<SeriesKey> keys;
  for (const Snapshot* snapshot : snapshots) {
    for (const auto& [key, point] : *snapshot) keys.insert(key);
  }
  keys = select(keys);
  for (Snapshot* snapshot : snapshots)
    std::erase_if(*snapshot, [&](auto& entry) { return !keys.contains(entry.first); });
}

void SeriesFilter::apply(std::vector<Series>& series) const {
  std::set<SeriesKey> keys;
  for (const Series& one : series) keys.insert(one.key);
  keys = select(keys);
  std::erase_if(series, [&](const Series& one) { return !keys.contains(one.key); });
}

}  // namespace vkb
