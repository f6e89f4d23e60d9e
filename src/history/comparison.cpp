#include "history/comparison.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "base/error.h"
#include "base/text.h"

namespace vkb {
namespace {

// Of one device. It bounds the work where a label takes many commands, or all runs have one label.
constexpr size_t kMostRecentRuns = 10 * kRecentPoints;

template <class Value>
std::set<std::string> values_in(const Snapshot& points, Value value_of) {
  std::set<std::string> values;
  for (const auto& [key, point] : points) values.insert(value_of(key));
  return values;
}

std::string device_of(const SeriesKey& key) { return key.device_key; }
std::string cache_of(const SeriesKey& key) { return name_of(key.cache); }

template <class Value>
void check_mixing(const Snapshot& before, const Snapshot& after, Value value_of, bool allowed, const char* kind,
                  const char* option) {
  const auto was = values_in(before, value_of);
  const auto is = values_in(after, value_of);
  if (was.empty() || is.empty()) return;
  const std::string sides = fmt::format("the old side has {}, and the new {}", join({was.begin(), was.end()}, " and "),
                                        join({is.begin(), is.end()}, " and "));
  if (allowed && (was.size() > 1 || is.size() > 1))
    throw input_error("{} needs one {} on each side; {}. A run's token names one", option, kind, sides);
  if (!allowed && std::ranges::none_of(was, [&](const std::string& value) { return is.contains(value); }))
    throw input_error("the sides share no {}: {}. {} compares them anyway", kind, sides, option);
}

const HistoryPoint* pointer(const std::optional<HistoryPoint>& point) { return point ? &*point : nullptr; }

Gate gate_for(const std::vector<Compared>& results, double threshold) {
  const auto is_timed = [](const Compared& result) { return result.before && result.after && result.after->ok(); };
  return {threshold, static_cast<size_t>(std::ranges::count_if(results, is_timed))};
}

void finish(std::vector<Compared>& results) {
  for (Compared& result : results) {
    if (!result.before || !result.after) continue;
    for (Change& change : changes_between(*result.before, *result.after)) result.changes.push_back(std::move(change));
  }
  std::ranges::stable_sort(results, {}, [](const Compared& result) {
    const Judgement& judgement = result.judgement;
    const bool moved = judgement.verdict == Verdict::Slower || judgement.verdict == Verdict::Faster;
    return std::pair(judgement.verdict, moved ? -std::abs(std::log(judgement.ratio->value)) : 0);
  });
}

// Of a time that moved, the last point that still had the old one: what changed since then may be the cause.
const HistoryPoint* last_before_change(const Series& series, const Judgement& judgement) {
  if (judgement.verdict != Verdict::Slower && judgement.verdict != Verdict::Faster) return nullptr;
  for (const HistoryPoint& point : std::views::reverse(series.points)) {
    if (point.ok() && std::log(point.timing.time_us / judgement.old_us) / std::log(judgement.ratio->value) < 0.5)
      return &point;
  }
  return nullptr;
}

// The runs of the snapshot's devices that came before it, as far back as a judgement looks.
std::vector<RunPtr> recent_runs(const std::vector<RunPtr>& runs, const Snapshot& after) {
  std::set<std::string> own;
  for (const auto& [key, point] : after) own.insert(point.run->token);
  struct Seen {
    std::set<std::pair<std::string, std::string>> labels;
    size_t runs = 0;
  };
  std::map<std::string, Seen> by_device;
  std::vector<RunPtr> recent;
  for (const RunPtr& next : std::views::reverse(runs)) {
    const HistoryRun& run = *next;
    if (own.contains(run.token)) {
      by_device.try_emplace(run.device_key);
    } else if (const auto found = by_device.find(run.device_key); found != by_device.end()) {
      Seen& seen = found->second;
      if (seen.labels.size() > kRecentPoints || ++seen.runs > kMostRecentRuns) continue;
      seen.labels.emplace(run.label, run.commit);
      recent.push_back(next);
    }
  }
  std::ranges::reverse(recent);
  return recent;
}

}  // namespace

size_t Comparison::count(Verdict verdict) const {
  return std::ranges::count(results, verdict, [](const Compared& result) { return result.judgement.verdict; });
}

bool Comparison::has_alarm() const {
  return std::ranges::any_of(results, [](const Compared& result) { return is_alarm(result.judgement.verdict); });
}

std::vector<Step> find_steps(const Series& series, double threshold) {
  const std::vector<Level> levels = find_levels(series.points, threshold);
  std::vector<Step> steps;
  for (size_t i = 1; i < levels.size(); ++i) {
    const HistoryPoint& first = series.points[levels[i].begin];
    size_t last = levels[i].begin - 1;
    while (!series.points[last].ok()) --last;
    steps.push_back({series.key, first.run, levels[i - 1].time_us, levels[i].time_us, levels[i].gradual,
                     changes_between(series.points[last], first)});
  }
  return steps;
}

std::vector<Compared> compare_snapshots(Snapshot before, Snapshot after, const CompareSettings& settings) {
  settings.filter.apply({&before, &after});
  check_mixing(before, after, device_of, settings.mix_devices, "device", "--mix-devices");
  check_mixing(before, after, cache_of, settings.mix_cache, "cache mode", "--mix-cache");
  std::map<SeriesKey, Compared> paired;
  const auto pair_of = [&](SeriesKey key) -> Compared& {
    if (settings.mix_devices) key.device_key.clear();
    if (settings.mix_cache) key.cache = CacheMode::Warm;
    return paired[key];
  };
  for (auto& [key, point] : before) pair_of(key) = {key, std::move(point), std::nullopt};
  for (auto& [key, point] : after) {
    Compared& result = pair_of(key);
    if (result.before && result.key.cache != key.cache)
      result.changes.push_back({"cache", cache_of(result.key), cache_of(key)});
    result.key = key;
    result.after = std::move(point);
  }

  std::vector<Compared> results;
  for (auto& [key, result] : paired) results.push_back(std::move(result));
  const Gate gate = gate_for(results, settings.threshold);
  for (Compared& result : results) result.judgement = judge(pointer(result.before), pointer(result.after), gate);
  finish(results);
  return results;
}

std::vector<Compared> compare_with_history(History& history, Snapshot after, const CompareSettings& settings) {
  const std::vector<RunPtr> recent = recent_runs(history.runs(), after);
  Snapshot expected = snapshot_of(history, latest_runs(recent));
  const auto caches = values_in(after, cache_of);
  std::erase_if(expected, [&](const auto& entry) { return !caches.contains(cache_of(entry.first)); });
  settings.filter.apply({&expected, &after});

  std::vector<Series> recent_series = history.series(recent);
  std::map<SeriesKey, Series> earlier;
  for (Series& series : recent_series) earlier[series.key] = std::move(series);
  std::vector<Compared> results;
  for (auto& [key, point] : expected) {
    if (!after.contains(key)) results.push_back({key, std::move(point), std::nullopt});
  }
  for (auto& [key, point] : after) {
    const auto& points = earlier[key].points;
    results.push_back({key, points.empty() ? std::nullopt : std::optional(points.back()), std::move(point)});
  }

  const Gate gate = gate_for(results, settings.threshold);
  for (Compared& result : results) {
    Series& series = earlier[result.key];
    result.judgement = judge_against_history(series.points, pointer(result.after), gate);
    if (!result.after || series.points.empty()) continue;
    if (const HistoryPoint* cause = last_before_change(series, result.judgement)) result.before = *cause;
    series.points.push_back(*result.after);
    if (const auto steps = find_steps(series, settings.threshold); !steps.empty()) result.step = steps.back();
  }
  finish(results);
  return results;
}

void locate_steps(History& history, std::vector<Compared>& results, double threshold) {
  std::map<SeriesKey, Compared*> moved;
  SeriesRequest request;
  std::set<std::string> devices;
  std::string first;
  std::string last;
  for (Compared& result : results) {
    if (result.judgement.verdict != Verdict::Slower && result.judgement.verdict != Verdict::Faster) continue;
    moved[result.key] = &result;
    request.cases.insert(result.key.case_text);
    devices.insert(result.key.device_key);
    if (first.empty() || result.before->run->started < first) first = result.before->run->started;
    last = std::max(last, result.after->run->started);
  }
  if (moved.empty()) return;

  std::vector<RunPtr> runs = history.runs();
  std::erase_if(runs, [&](const RunPtr& run) { return !devices.contains(run->device_key); });
  // A step at either end shows only with points beyond it.
  const auto started = [](const RunPtr& run) { return run->started; };
  const auto margin = static_cast<ptrdiff_t>(kRecentPoints * devices.size());
  const auto end = std::ranges::upper_bound(runs, last, {}, started);
  runs.erase(end + std::min(margin, runs.end() - end), runs.end());
  const auto begin = std::ranges::lower_bound(runs, first, {}, started);
  runs.erase(runs.begin(), begin - std::min(margin, begin - runs.begin()));

  for (const Series& series : history.series(runs, request)) {
    if (!moved.contains(series.key)) continue;
    Compared& result = *moved.at(series.key);
    const double direction = result.judgement.verdict == Verdict::Slower ? 1 : -1;
    double largest = 0;
    for (Step& step : find_steps(series, threshold)) {
      const double size = direction * std::log(step.after_us / step.before_us);
      const bool between =
          step.run->started > result.before->run->started && step.run->started <= result.after->run->started;
      if (!between || size <= largest) continue;
      largest = size;
      result.step = std::move(step);
    }
  }
}

}  // namespace vkb
