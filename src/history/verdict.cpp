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

constexpr std::array kVerdictNames{"wrong", "slower", "missing", "inconclusive", "accepted", "faster", "new", "same"};

// Up to this reading, the clock guard takes a GPU to be at full speed.
constexpr double kSteadyCanary = 1.03;
// Two or three restarts may agree by chance, so no smaller change is taken on their word without Student's allowance.
constexpr double kLeastGross = 0.14;
// Only its surroundings make a build slower than itself, so until a history shows their noise, it is taken to be this.
constexpr double kSharedSpreadOfOneBuild = 0.03;
// Keeps an interval finite.
constexpr double kWidestMargin = 10;

// How much of a log time a throttled clock may explain, beyond what it explains of the other side.
double throttling(double canary, double other) {
  return canary > kSteadyCanary ? std::max(0.0, std::log(canary / std::max(other, 1.0))) : 0;
}

double risk_of_one(const Gate& gate) { return kRisk / static_cast<double>(std::max<size_t>(gate.cases, 1)); }

// With what its restarts share, and so cannot show.
LogTime as_one_run(const HistoryPoint& point, const RunNoise& noise, bool is_one_build) {
  LogTime time = log_time(point);
  const double between = noise.deviation * noise.deviation;
  if (!noise.is_known()) {
    const double shared =
        std::max(assumed_shared_variance(point), is_one_build ? std::pow(kSharedSpreadOfOneBuild, 2) : 0);
    time.variance += shared;
    time.most_variance += shared;
  } else if (between > kClearlyShared * time.variance) {
    time = {time.value, between, noise.freedom / 2};
  }
  return time;
}

}  // namespace

std::string name_of(Verdict verdict) { return kVerdictNames.at(static_cast<size_t>(verdict)); }

Judgement weigh(const LogTime& before, double canary_before, const LogTime& after, double canary_after,
                const Gate& gate) {
  const double variance = before.variance + after.variance;
  // Welch's degrees of freedom, at Bonferroni's share of the risk.
  const double freedom =
      variance * variance /
      (before.variance * before.variance / before.freedom + after.variance * after.variance / after.freedom);
  const double risk = risk_of_one(gate);
  const double gross = student_t(risk, kMostFreedom) * std::sqrt(before.most_variance + after.most_variance);
  const double margin =
      std::min({kWidestMargin, student_t(risk, freedom) * std::sqrt(variance), std::max(gross, kLeastGross)});
  const double shift = after.value - before.value;
  const double least = shift - throttling(canary_after, canary_before);
  const double most = shift + throttling(canary_before, canary_after);

  Judgement judgement{Verdict::Inconclusive, Ratio{std::exp(shift), std::exp(least - margin), std::exp(most + margin)},
                      std::exp(before.value)};
  const double limit = std::log1p(gate.threshold);
  judgement.detectable = std::expm1(std::max(limit, margin) + shift - least);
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

Judgement judge(const HistoryPoint* before, const HistoryPoint* after, const Gate& gate, const RunNoise& noise) {
  const double old_us = before && before->ok() ? before->timing.time_us : 0;
  if (!after) return {Verdict::Missing, {}, old_us, "it was not measured"};
  if (after->status == Status::Skipped) return {Verdict::Missing, {}, old_us, after->reason};
  if (after->status == Status::Wrong) return {Verdict::Wrong, {}, old_us, after->reason};
  if (!after->ok()) return {Verdict::Wrong, {}, old_us, name_of(after->status) + ": " + after->reason};
  if (!before) return {Verdict::New};
  if (!before->ok()) return {Verdict::New, {}, 0, "it had no valid time before"};
  const bool is_one_build = before->run != after->run && is_same_build(*before, *after);
  return weigh(as_one_run(*before, noise, is_one_build), before->canary, as_one_run(*after, noise, is_one_build),
               after->canary, gate);
}

bool is_same_build(const HistoryPoint& one, const HistoryPoint& other) {
  return !one.source_hash.empty() && one.source_hash == other.source_hash && changes_between(one, other).empty();
}

bool wants_more_restarts(const Timing& timing, const Gate& gate) {
  const double count = timing.restarts;
  return count > 1 && student_t(risk_of_one(gate), 2 * count - 2) * timing.spread * std::sqrt(2 / count) >
                          std::log1p(gate.threshold);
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
