#include "history/comparison.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "base/choose_device.h"
#include "base/error.h"
#include "base/text.h"

namespace vkb {
namespace {

// So long does a mended slowdown count as news.
constexpr size_t kRecoveryPoints = 7;
// Of the threshold: a point that rose by less is not to blame for passing it.
constexpr double kLeastJump = 0.75;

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

// Finds the last point that still had the old time, and the first that had not: what changed there may be the cause.
void find_onset(Compared& result, std::span<const HistoryPoint> earlier, const HistoryPoint* first, double threshold) {
  const Judgement& judgement = result.judgement;
  const double shift = std::log(judgement.ratio->value);
  const auto way_from = [&](double time_us, const HistoryPoint& point) {
    return std::log(point.timing.time_us / time_us) * (shift > 0 ? 1 : -1);
  };
  const double reach = std::min(std::abs(shift) / 2, std::log1p(judgement.detectable));
  if (first != &*result.after) earlier = earlier.first(first - earlier.data());
  for (const HistoryPoint& point : std::views::reverse(earlier)) {
    if (!point.ok()) continue;
    if (way_from(judgement.old_us, point) >= reach) {
      first = &point;
      continue;
    }
    const bool gradual = way_from(point.timing.time_us, *first) < kLeastJump * std::log1p(threshold);
    result.step = {result.key,       first->run,
                   judgement.old_us, (gradual ? *result.after : *first).timing.time_us,
                   gradual,          gradual ? std::vector<Change>{} : changes_between(point, *first)};
    result.before = point;
    return;
  }
}

void explain(Compared& result, const Series& series, const SeriesJudge& judge, double threshold) {
  const Judgement& judgement = result.judgement;
  const auto& slowdown = judge.slowdown();
  if (has_moved(judgement)) {
    const bool goes_on = slowdown && slowdown->points_since == 0 && judgement.ratio->value > 1;
    find_onset(result, series.points, goes_on ? slowdown->first : &*result.after, threshold);
  } else if (slowdown && slowdown->points_since < kRecoveryPoints && judgement.ratio &&
             judgement.ratio->value <= 1 + threshold) {
    result.recovery = {slowdown->first->run, slowdown->last->run, slowdown->worst_us};
  } else {
    const auto recent = std::span(series.points).last(std::min(series.points.size(), kRecentPoints));
    Series looked_at{series.key, {recent.begin(), recent.end()}};
    looked_at.points.push_back(*result.after);
    if (const auto steps = find_steps(looked_at, threshold); !steps.empty()) result.step = steps.back();
  }
}

// The runs of the snapshot's devices that came before it.
std::vector<RunPtr> earlier_runs(const std::vector<RunPtr>& runs, const Snapshot& after) {
  std::set<std::string> own;
  for (const auto& [key, point] : after) own.insert(point.run->token);
  std::set<std::string> devices;
  std::vector<RunPtr> earlier;
  for (const RunPtr& run : std::views::reverse(runs)) {
    if (own.contains(run->token)) {
      devices.insert(run->device_key);
    } else if (devices.contains(run->device_key)) {
      earlier.push_back(run);
    }
  }
  std::ranges::reverse(earlier);
  return earlier;
}

// Those of the latest labels.
std::vector<RunPtr> recent_among(std::vector<RunPtr> runs) {
  std::set<std::pair<std::string, std::string>> labels;
  const auto is_older = [&](const RunPtr& run) {
    labels.emplace(run->label, run->commit);
    return labels.size() > kRecentPoints;
  };
  runs.erase(runs.begin(), std::find_if(runs.rbegin(), runs.rend(), is_older).base());
  return runs;
}

std::map<SeriesKey, Series> series_by_key(History& history, const std::vector<RunPtr>& runs, const Snapshot& wanted) {
  SeriesRequest request;
  for (const auto& [key, point] : wanted) request.cases.insert(key.case_text);
  std::map<SeriesKey, Series> found;
  for (Series& series : history.series(runs, request)) found[series.key] = std::move(series);
  return found;
}

}  // namespace

size_t Comparison::count(Verdict verdict) const {
  return std::ranges::count(results, verdict, [](const Compared& result) { return result.judgement.verdict; });
}

bool Comparison::has_alarm() const {
  return (fails_inconclusive && count(Verdict::Inconclusive) > 0) ||
         std::ranges::any_of(results, [](const Compared& result) { return is_alarm(result.judgement.verdict); });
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

std::vector<Compared> compare_snapshots(History& history, Snapshot before, Snapshot after,
                                        const CompareSettings& settings) {
  settings.filter.apply({&before, &after});
  check_mixing(before, after, device_of, settings.mix_devices, "device", "--mix-devices");
  check_mixing(before, after, cache_of, settings.mix_cache, "cache mode", "--mix-cache");
  auto earlier = series_by_key(history, recent_among(earlier_runs(history.runs(), after)), after);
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
  for (Compared& result : results) {
    std::vector<double> logs;
    for (const HistoryPoint& point : earlier[result.key].points) {
      if (point.ok()) logs.push_back(std::log(point.timing.time_us));
    }
    result.judgement = judge(pointer(result.before), pointer(result.after), gate, noise_between_runs(logs));
  }
  finish(results);
  return results;
}

std::vector<Compared> compare_with_history(History& history, Snapshot after, const CompareSettings& settings) {
  const std::vector<RunPtr> runs = earlier_runs(history.runs(), after);
  Snapshot expected = snapshot_of(history, latest_runs(runs));
  const auto caches = values_in(after, cache_of);
  std::erase_if(expected, [&](const auto& entry) { return !caches.contains(cache_of(entry.first)); });
  settings.filter.apply({&expected, &after});

  Snapshot wanted = expected;
  wanted.insert(after.begin(), after.end());
  auto earlier = series_by_key(history, runs, wanted);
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
    const Series& series = earlier[result.key];
    const SeriesJudge judge(gate, series.points);
    result.judgement = judge.judge_next(pointer(result.after));
    if (result.after && !series.points.empty()) explain(result, series, judge, settings.threshold);
  }
  finish(results);
  return results;
}

std::vector<Absence> absent_from(History& history, const Snapshot& after, const std::vector<Compared>& results,
                                 const SeriesFilter& filter) {
  std::set<std::pair<std::string, CacheMode>> present;
  std::string end;
  for (const auto& [key, point] : after) {
    present.emplace(key.device_key, key.cache);
    end = std::max(end, point.run->started);
  }
  const bool imported = after.begin()->second.run->imported();
  std::vector<RunPtr> runs = history.runs();
  std::erase_if(runs, [&](const RunPtr& run) { return run->started > end || (run->imported() && !imported); });
  std::set<SeriesKey> judged;
  for (const Compared& result : results) judged.insert(result.key);
  const bool takes_all_cases = filter.ops.empty() && filter.cases.empty() && !filter.precision;
  std::map<std::pair<std::string, CacheMode>, Absence> lacking;
  for (const auto& [key, point] : snapshot_of(history, recent_among(runs))) {
    const bool is_wanted = filter.cache.value_or(key.cache) == key.cache &&
                           (filter.device.empty() || !keys_matching({key.device_key}, filter.device).empty());
    if (!is_wanted || judged.contains(key) || (!takes_all_cases && present.contains({key.device_key, key.cache})))
      continue;
    Absence& absence = lacking.try_emplace({key.device_key, key.cache}, Absence{point.run, key.cache}).first->second;
    if (absence.last->started < point.run->started) absence.last = point.run;
    ++absence.cases;
  }
  std::vector<Absence> absent;
  for (const auto& [place, absence] : lacking) absent.push_back(absence);
  return absent;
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
