#include "history/verdict.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "base/statistics.h"
#include "history/timing.h"

namespace vkb {
namespace {

constexpr std::array kVerdictNames{"wrong", "slower", "missing", "inconclusive", "faster", "new", "same"};

// Up to this reading, the clock guard takes a GPU to be at full speed.
constexpr double kSteadyCanary = 1.03;
// With fewer, the spread between runs is too uncertain to beat that between restarts.
constexpr double kLeastHistoryFreedom = 7;
// A level that scatters so much more than neighbouring points do holds several changes, and says nothing of the noise.
constexpr double kMixedLevel = 3;
// In deviations: a point so far below its level was no luck.
constexpr double kClearGain = 5;
// Two or three restarts may agree by chance, so no smaller change is taken on their word without Student's allowance.
constexpr double kLeastGross = 0.14;
// Keeps an interval finite.
constexpr double kWidestMargin = 10;

// How much of a log time a throttled clock may explain, beyond what it explains of the other side.
double throttling(double canary, double other) {
  return canary > kSteadyCanary ? std::max(0.0, std::log(canary / std::max(other, 1.0))) : 0;
}

Judgement weigh(const LogTime& before, double canary_before, const LogTime& after, double canary_after,
                const Gate& gate) {
  const double variance = before.variance + after.variance;
  // Welch's degrees of freedom, at Bonferroni's share of the risk.
  const double freedom =
      variance * variance /
      (before.variance * before.variance / before.freedom + after.variance * after.variance / after.freedom);
  const double risk = kRisk / static_cast<double>(std::max<size_t>(gate.cases, 1));
  const double gross = student_t(risk, kMostFreedom) * std::sqrt(before.most_variance + after.most_variance);
  const double margin =
      std::min({kWidestMargin, student_t(risk, freedom) * std::sqrt(variance), std::max(gross, kLeastGross)});
  const double shift = after.value - before.value;
  const double least = shift - throttling(canary_after, canary_before);
  const double most = shift + throttling(canary_before, canary_after);

  Judgement judgement{Verdict::Inconclusive, Ratio{std::exp(shift), std::exp(least - margin), std::exp(most + margin)},
                      std::exp(before.value)};
  const double limit = std::log1p(gate.threshold);
  if (least > std::max(limit, margin)) {
    judgement.verdict = Verdict::Slower;
  } else if (-most > std::max(limit, margin)) {
    judgement.verdict = Verdict::Faster;
  } else if (std::abs(shift) <= limit && std::max(most, -least) + margin <= 2 * limit) {
    judgement.verdict = Verdict::Same;
  } else if (least != most) {
    judgement.reason = fmt::format("the GPU's clock was {:.0f}% lower in the {} run",
                                   100 * (1 - std::exp(least - most)), least < shift ? "new" : "old");
  }
  return judgement;
}

using Members = std::vector<const HistoryPoint*>;

Moments moments_of(const Members& members) {
  std::vector<double> logs;
  for (const HistoryPoint* point : members) logs.push_back(std::log(point->timing.time_us));
  return undisturbed_moments(logs);
}

// A speed-up counts from its first point, so that undoing it does not pass: disturbances only slow a run. Not so in a
// series that has been as fast before, and came back.
Members since_last_gain(const Members& level, double noise, double threshold) {
  const double clear = std::max(kClearGain * noise, std::log1p(threshold));
  const auto log_of = [](const HistoryPoint* point) { return std::log(point->timing.time_us); };
  const auto is_fast = [&, mean = moments_of(level).mean](auto* point) { return mean - log_of(point) > clear; };
  const auto begin = std::ranges::find_if(level, is_fast);
  const auto end = std::find_if_not(begin, level.end(), is_fast);
  const bool lasts = end == level.end() || (end - begin > 1 && std::cmp_less(level.end() - end, kShortestLevel));
  if (begin == end || !lasts || std::any_of(end, level.end(), is_fast)) return level;
  Members gain(begin, end);
  std::erase_if(gain, [&, newest = log_of(gain.back())](auto* point) { return log_of(point) - newest > clear; });
  return gain;
}

}  // namespace

std::string name_of(Verdict verdict) { return kVerdictNames.at(static_cast<size_t>(verdict)); }

Judgement judge(const HistoryPoint* before, const HistoryPoint* after, const Gate& gate) {
  const double old_us = before && before->ok() ? before->timing.time_us : 0;
  if (!after) return {Verdict::Missing, {}, old_us, "it was not measured"};
  if (after->status == Status::Skipped) return {Verdict::Missing, {}, old_us, after->reason};
  if (after->status == Status::Wrong) return {Verdict::Wrong, {}, old_us, after->reason};
  if (!after->ok()) return {Verdict::Wrong, {}, old_us, name_of(after->status) + ": " + after->reason};
  if (!before) return {Verdict::New};
  if (!before->ok()) return {Verdict::New, {}, 0, "it had no valid time before"};
  return weigh(log_time(*before), before->canary, log_time(*after), after->canary, gate);
}

Judgement judge_against_history(std::span<const HistoryPoint> earlier, const HistoryPoint* after, const Gate& gate) {
  earlier = earlier.last(std::min(earlier.size(), kRecentPoints));
  const std::vector<Level> levels = find_levels(earlier, gate.threshold);
  if (levels.empty()) return judge(earlier.empty() ? nullptr : &earlier.back(), after, gate);

  double squares = 0;
  double freedom = 0;
  Members members;
  for (const Level& level : levels) {
    members.clear();
    for (const HistoryPoint& point : earlier.subspan(level.begin, level.end - level.begin)) {
      if (point.ok()) members.push_back(&point);
    }
    const Moments own = moments_of(members);
    if (own.deviation > kMixedLevel * level.noise) continue;
    squares += own.deviation * own.deviation * static_cast<double>(own.count - 1);
    freedom += static_cast<double>(own.count - 1);
  }
  const double between = std::max(squares / std::max(freedom, 1.0), kLeastSpread * kLeastSpread);
  members = since_last_gain(members, std::max(std::sqrt(between), levels.back().noise), gate.threshold);
  const Moments last = moments_of(members);
  // Of two, the faster: disturbances only slow a run, and one slow run must not excuse the next.
  std::ranges::stable_sort(members, {}, [](const HistoryPoint* point) { return point->timing.time_us; });
  const HistoryPoint& typical = *members[(members.size() - 1) / 2];
  if (!after || !after->ok() || freedom < kLeastHistoryFreedom) return judge(&typical, after, gate);

  LogTime now = log_time(*after);
  if (after->timing.restarts == 1) now.variance = 0;
  // The new run scatters as the earlier ones did, or as its own restarts say if that is more.
  const double variance = std::max(now.variance, between) + between / static_cast<double>(last.count);
  return weigh({last.mean, 0, freedom}, typical.canary, {now.value, variance, freedom}, after->canary, gate);
}

std::vector<Change> changes_between(const HistoryPoint& before, const HistoryPoint& after) {
  constexpr size_t hash_digits = 8;
  std::vector<Change> changes;
  const auto note = [&](const char* what, const std::string& was, const std::string& is) {
    if (was != is && !was.empty() && !is.empty()) changes.push_back({what, was, is});
  };
  const bool same_name = before.run->device_name == after.run->device_name;
  note("device", same_name ? before.run->device_key : before.run->device_name,
       same_name ? after.run->device_key : after.run->device_name);
  note("driver", before.run->driver, after.run->driver);
  note("compiler", before.run->compiler, after.run->compiler);
  if (before.kernel != after.kernel || before.config != after.config) note("winner", before.variant(), after.variant());
  if (before.kernel == after.kernel)
    note("shader", before.source_hash.substr(0, hash_digits), after.source_hash.substr(0, hash_digits));
  note("verified", before.verified, after.verified);
  return changes;
}

}  // namespace vkb
