#include "dashboard/findings.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/text.h"
#include "report/results_text.h"
#include "report/table.h"

namespace vkb {
namespace {

constexpr std::array kSeverityNames{"alarm", "warning", "note", "good"};

// Only the first line: a compiler's message stands in full on the case's page.
std::string first_line(const std::string& text) { return text.substr(0, text.find('\n')); }

std::string movement(double old_us, double new_us) {
  return fmt::format("{} → {} µs", short_number(old_us), short_number(new_us));
}

std::string with_changes(const std::string& message, const Series& series, size_t point) {
  const std::vector<std::string> changes = changes_at(series, point);
  return changes.empty() ? message : message + "; " + join(changes, "; ");
}

Severity severity_of(Verdict verdict) {
  if (is_alarm(verdict)) return Severity::Alarm;
  return verdict == Verdict::Faster ? Severity::Good : Severity::Note;
}

}  // namespace

std::string name_of(Severity severity) { return kSeverityNames.at(static_cast<size_t>(severity)); }

void Findings::examine(const Trend& trend) {
  if (!trend.judgement) return;
  examine_verdict(trend);
  if (trend.judgement->verdict == Verdict::Missing) return;
  examine_last_step(trend);
  const HistoryPoint& last = trend.series.points.back();
  if (!last.ok()) return;
  examine_canary(trend.series.key, last.canary, "at " + last.run->label);
  if (last.verified == kUnverified) {
    found_.push_back({Severity::Note, "unverified", trend.series.key,
                      fmt::format("nothing checked the output at {}", last.run->label)});
  } else if (last.verified != kVerifiedByReference) {
    found_.push_back({Severity::Note, "weakly_verified", trend.series.key,
                      fmt::format("checked at {} by '{}', not against a reference", last.run->label, last.verified)});
  }
}

void Findings::examine_verdict(const Trend& trend) {
  const Judgement& judgement = *trend.judgement;
  if (judgement.verdict == Verdict::Same || judgement.verdict == Verdict::New) return;
  const Series& series = trend.series;
  Finding finding{severity_of(judgement.verdict), name_of(judgement.verdict), series.key, ""};
  if (const auto& ratio = judgement.ratio) {
    finding.ratio = ratio->value;
    finding.message =
        fmt::format("{} at {} ({:+.1f}% to {:+.1f}%)", movement(judgement.old_us, series.points.back().timing.time_us),
                    trend.judged_label, 100 * (ratio->low - 1), 100 * (ratio->high - 1));
  } else {
    finding.message = "at " + trend.judged_label;
  }
  if (!judgement.reason.empty()) finding.message += ": " + first_line(judgement.reason);
  if (judgement.verdict != Verdict::Missing)
    finding.message = with_changes(finding.message, series, series.points.size() - 1);
  found_.push_back(std::move(finding));
}

// Once a step has a few points, the gate takes its level for the usual one and falls silent.
void Findings::examine_last_step(const Trend& trend) {
  if (trend.levels.size() < 2) return;
  const Series& series = trend.series;
  const Level& level = trend.levels.back();
  if (series.points.size() - level.begin > kRecentPoints) return;
  const std::string times = movement(level.time_us / level.ratio, level.time_us);
  const std::string& label = series.points[level.begin].run->label;
  const bool slower = level.ratio > 1;
  found_.push_back({slower ? Severity::Warning : Severity::Good, slower ? "step_slower" : "step_faster", series.key,
                    level.gradual ? fmt::format("{} by drift, around {}", times, label)
                                  : with_changes(fmt::format("{} since {}", times, label), series, level.begin),
                    level.ratio});
}

void Findings::examine_canary(const SeriesKey& key, double canary, const std::string& when) {
  if (canary <= kSlowCanary) return;
  found_.push_back(
      {Severity::Warning, "throttled", key, fmt::format("the canary ran {:.0f}% slow {}", 100 * (canary - 1), when)});
}

void Findings::examine(const SurveyedWinner& winner, const std::optional<Staleness>& stale) {
  examine_canary(winner.key, winner.variant.outcome.canary, "when the winner was confirmed");
  if (stale) found_.push_back({Severity::Note, "stale", winner.key, stale->reason});
  if (winner.variant.outcome.overflows)
    found_.push_back({Severity::Note, "overflows", winner.key, winner.variant.label()});
}

void Findings::examine_last_winner(const SeriesKey& key, const HistoryPoint& winner) {
  if (winner.ok()) return;
  found_.push_back({Severity::Alarm, "withdrawn", key,
                    fmt::format("{}: {}: {}", winner.variant(), name_of(winner.status), first_line(winner.reason))});
}

void Findings::examine_variants(const SeriesKey& key, const std::vector<SurveyedVariant>& variants, bool had_winner) {
  std::map<Status, size_t> counts;
  for (const SurveyedVariant& variant : variants) ++counts[variant.outcome.status];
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
