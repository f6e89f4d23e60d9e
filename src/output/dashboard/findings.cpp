#include "output/dashboard/findings.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.h"
#include "output/comparison_text.h"
#include "output/results_text.h"
#include "output/table.h"

namespace vkb {
namespace {

constexpr std::array kSeverityNames{"alarm", "warning", "note", "good"};

// Only the first line: a compiler's message stands in full on the case's page.
std::string first_line(const std::string& text) { return text.substr(0, text.find('\n')); }

// A speed-up that nothing verified may be a broken kernel, so that is said in the same breath.
std::string movement(double old_us, double new_us, const HistoryPoint& latest) {
  return fmt::format("{} → {} µs{}", short_number(old_us), short_number(new_us),
                     latest.verified == kUnverified ? ", unverified," : "");
}

std::string with_changes(std::string message, const std::vector<Change>& changes) {
  for (const Change& change : changes) message += "; " + change.text();
  return message;
}

Severity severity_of(Verdict verdict) {
  if (is_alarm(verdict)) return Severity::Alarm;
  return verdict == Verdict::Faster ? Severity::Good : Severity::Note;
}

}  // namespace

std::string name_of(Severity severity) { return kSeverityNames.at(static_cast<size_t>(severity)); }

void Findings::examine(const Trend& trend, const std::string& latest_label) {
  if (!trend.compared) return;
  examine_verdict(*trend.compared, latest_label);
  const std::optional<HistoryPoint>& latest = trend.compared->after;
  if (!latest || !latest->ok()) return;
  examine_last_step(trend);
  examine_canary(trend.series.key, latest->canary, "at " + latest_label);
  examine_check(trend.series.key, latest->verified);
}

void Findings::examine_verdict(const Compared& compared, const std::string& label) {
  const Judgement& judgement = compared.judgement;
  if (const auto& mended = compared.recovery) {
    found_.push_back({Severity::Good, "recovered", compared.key,
                      fmt::format("{} at {}; it was slower at {}",
                                  movement(mended->worst_us, compared.after->timing.time_us, *compared.after), label,
                                  span_of(*mended))});
  }
  if (judgement.verdict == Verdict::Same || judgement.verdict == Verdict::New) return;
  Finding finding{severity_of(judgement.verdict), name_of(judgement.verdict), compared.key, "at " + label};
  if (const auto& ratio = judgement.ratio) {
    finding.ratio = ratio->value;
    finding.message = fmt::format("{} at {} ({:+.1f}% to {:+.1f}%)",
                                  movement(judgement.old_us, compared.after->timing.time_us, *compared.after), label,
                                  100 * (ratio->low - 1), 100 * (ratio->high - 1));
  }
  if (!judgement.reason.empty()) finding.message += ": " + first_line(judgement.reason);
  if (const auto& onset = compared.step; onset && has_moved(judgement)) {
    finding.message += (onset->gradual ? "; by drift, around " : "; first at ") + label_and_commit(*onset->run);
    finding.message = with_changes(finding.message, onset->changes);
  } else {
    finding.message = with_changes(finding.message, compared.changes);
  }
  found_.push_back(std::move(finding));
}

// On a noisy device, a step shows in several points where no single one has a verdict.
void Findings::examine_last_step(const Trend& trend) {
  if (trend.steps.empty() || trend.series.points.size() - trend.levels.back().begin > kRecentPoints) return;
  const Step& step = trend.steps.back();
  const bool slower = step.after_us > step.before_us;
  const std::span<const HistoryPoint> level = std::span(trend.series.points).subspan(trend.levels.back().begin);
  const auto is_accepted = [](const HistoryPoint& point) { return !point.accepted.empty(); };
  const bool holds = std::abs(std::log(level.back().timing.time_us / step.after_us)) <
                     std::abs(std::log(level.back().timing.time_us / step.before_us));
  const Verdict verdict = trend.compared->judgement.verdict;
  if (!holds || trend.compared->recovery || verdict == Verdict::Slower || verdict == Verdict::Accepted) return;
  if (const auto accepted = std::ranges::find_if(level, is_accepted); slower && accepted != level.end()) {
    found_.push_back({Severity::Note, "accepted", step.key,
                      fmt::format("{} at {}: {}", movement(step.before_us, step.after_us, level.back()),
                                  accepted->run->label, first_line(accepted->accepted)),
                      step.after_us / step.before_us});
    return;
  }
  // A few points may agree by chance on a device whose runs differ by far more.
  if (std::abs(step.after_us / step.before_us - 1) < trend.compared->judgement.detectable / 2) return;
  // The way back from a slowdown is no gain.
  if (!slower && trend.levels.size() > 2 && step.after_us > trend.levels.rbegin()[2].low_us) return;
  const std::string times = movement(step.before_us, step.after_us, trend.series.points.back());
  found_.push_back({slower ? Severity::Warning : Severity::Good, slower ? "step_slower" : "step_faster", step.key,
                    step.gradual ? fmt::format("{} by drift, around {}", times, step.run->label)
                                 : with_changes(fmt::format("{} since {}", times, step.run->label), step.changes),
                    step.after_us / step.before_us});
}

void Findings::examine_check(const SeriesKey& key, const std::string& verified) {
  if (verified == kVerifiedByReference || !weakly_checked_.insert(key).second) return;
  if (verified == kUnverified) {
    found_.push_back({Severity::Note, "unverified", key, "nothing checked its output"});
  } else {
    found_.push_back({Severity::Note, "weakly_verified", key,
                      verified == kVerifiedByDefault ? "held only against its default configuration"
                                                     : "checked against " + verified});
  }
}

void Findings::examine_canary(const SeriesKey& key, double canary, const std::string& when) {
  if (canary <= kSlowCanary) return;
  found_.push_back(
      {Severity::Warning, "throttled", key, fmt::format("the canary ran {:.0f}% slow {}", 100 * (canary - 1), when)});
}

void Findings::examine(const SurveyedWinner& winner, const Standing& standing) {
  examine_check(winner.key, standing.verified);
  examine_canary(winner.key, winner.variant.canary, "when the winner was confirmed");
  if (standing.stale) found_.push_back({Severity::Note, "stale", winner.key, standing.stale->reason});
}

void Findings::examine_last_winner(const SeriesKey& key, const HistoryPoint& winner) {
  if (winner.ok()) return;
  found_.push_back({Severity::Alarm, "withdrawn", key,
                    fmt::format("{}: {}: {}", winner.variant(), name_of(winner.status), first_line(winner.reason))});
}

void Findings::examine_variants(const SeriesKey& key, const std::vector<SurveyedVariant>& variants, bool had_winner) {
  std::map<Status, size_t> counts;
  for (const SurveyedVariant& variant : variants) ++counts[variant.status];
  std::vector<std::string> all;
  std::vector<std::string> failures;
  for (const auto& [status, count] : counts) {
    all.push_back(fmt::format("{} {}", count, name_of(status)));
    if (status != Status::Ok && status != Status::Skipped) failures.push_back(all.back());
  }
  const auto add = [&](Severity severity, const char* kind, const std::vector<std::string>& parts) {
    found_.push_back({severity, kind, key, "variants: " + join(parts, ", "), {}, true});
  };
  // A case that was only verified, or is only a finalist's neighbour, was never meant to have a winner.
  const bool searched = std::ranges::count(variants, Stage::Screen, &SurveyedVariant::stage) > 0;
  if (searched && !had_winner && !counts.contains(Status::Ok)) {
    add(Severity::Alarm, "no_winner", all);
    return;
  }
  if (searched && !had_winner) add(Severity::Note, "unconfirmed", all);
  if (!failures.empty()) add(Severity::Warning, "failed_variants", failures);
}

std::vector<Finding> Findings::sorted() const {
  std::vector<Finding> findings = found_;
  std::ranges::stable_sort(findings, {}, [](const Finding& finding) {
    return std::tuple(finding.severity, finding.kind != "wrong", finding.ratio.has_value(),
                      -std::abs(std::log(finding.ratio.value_or(1))));
  });
  return findings;
}

}  // namespace vkb
