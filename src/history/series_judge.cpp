#include "history/series_judge.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace vkb {
namespace {

// In standard errors: a stretch so far below the recent points was no luck, even as the best of years.
constexpr double kClearGain = 6;
// How many times its own variance the best of many stretches is in doubt by.
constexpr double kLuck = 4;

// With its fastest point taken for its second fastest, so that one fast run sets no level.
double held_mean(std::span<const double> logs) {
  std::array<double, 2> lowest{logs.front(), logs.front()};
  std::ranges::partial_sort_copy(logs, lowest);
  return (std::accumulate(logs.begin(), logs.end(), 0.0) + lowest[1] - lowest[0]) / static_cast<double>(logs.size());
}

}  // namespace

SeriesJudge::SeriesJudge(const Gate& gate, std::span<const HistoryPoint> earlier) : gate_(gate) {
  for (const HistoryPoint& point : earlier) add(point);
}

void SeriesJudge::add(const HistoryPoint& point) {
  if (point.ok()) {
    const double value = std::log(point.timing.time_us);
    // It saves judging most points of a quiet series.
    const bool is_near = value <= std::ranges::min(fastest_, {}, &Stretch::mean).mean + std::log1p(gate_.threshold);
    if (!is_near && judge_next(&point).verdict == Verdict::Slower) {
      if (!is_slowed()) slowdown_ = {&point};
      slowdown_->last = &point;
      slowdown_->worst_us = std::max(slowdown_->worst_us, point.timing.time_us);
    } else {
      hold(point);
    }
    all_logs_.push_back(value);
  }
  last_ = &point;
}

void SeriesJudge::hold(const HistoryPoint& point) {
  if (slowdown_) ++slowdown_->points_since;
  if (!point.accepted.empty()) {
    held_.clear();
    held_logs_.clear();
    fastest_ = {};
    slowdown_.reset();
  }
  held_.push_back(&point);
  held_logs_.push_back(std::log(point.timing.time_us));
  for (size_t i = 0; i < kLengths.size() && kLengths.at(i) <= held_.size(); ++i) {
    const size_t length = kLengths.at(i);
    const double mean = held_mean(std::span(held_logs_).last(length));
    // Only a first point is a level by itself, and only until the same build has been timed again.
    const bool replaces = length > 1 ? mean < fastest_.at(i).mean : held_.size() == 1;
    if (replaces) fastest_.at(i) = {held_.size() - length, length, mean};
  }
  if (held_.size() == 2 && held_[0]->accepted.empty() && is_same_build(*held_[0], point)) fastest_.front() = {};
}

SeriesJudge::Stretch SeriesJudge::level(double noise) const {
  const size_t recent = std::min(held_.size(), kRecentPoints);
  Stretch best{held_.size() - recent, recent, undisturbed_moments(std::span(held_logs_).last(recent)).mean};
  double lowest = best.mean;
  for (const Stretch& stretch : fastest_) {
    if (stretch.length == 0) continue;
    const double bound = stretch.mean + kClearGain * noise / std::sqrt(static_cast<double>(stretch.length));
    if (bound < lowest) std::tie(lowest, best) = std::pair(bound, stretch);
  }
  return best;
}

Judgement SeriesJudge::judge_next(const HistoryPoint* point) const {
  if (held_.empty()) return judge(last_, point, gate_);
  const RunNoise noise = noise_between_runs(all_logs_);
  const Stretch stretch =
      level(noise.is_known() ? noise.deviation
                             : std::sqrt(log_time(*held_[0]).variance + assumed_shared_variance(*held_[0])));
  // The median point; of two, the slower, since one fast run sets no level.
  std::vector<const HistoryPoint*> members(&held_[stretch.begin], &held_[stretch.begin] + stretch.length);
  std::ranges::stable_sort(members, {}, [](const HistoryPoint* one) { return one->timing.time_us; });
  const HistoryPoint& typical = *members[stretch.length / 2];
  if (!point || !point->ok()) return judge(&typical, point, gate_);

  Judgement judgement;
  if (noise.is_known()) {
    const LogTime now = log_time(*point);
    const double between = noise.deviation * noise.deviation;
    const bool is_recent =
        stretch.length == std::min(held_.size(), kRecentPoints) && members.size() + stretch.begin == held_.size();
    // The new run scatters as the earlier ones did, or as its own restarts say if that is more.
    const double variance = std::max(point->timing.restarts > 1 ? now.variance : 0, between) +
                            (is_recent ? 1 : kLuck) * between / static_cast<double>(stretch.length);
    // Where the restarts explain what a short history shows, they vouch for it.
    const bool is_vouched =
        point->timing.restarts > 1 && between <= kClearlyShared * now.variance && !is_same_build(typical, *point);
    const double freedom = noise.freedom + (is_vouched ? 2 * now.freedom : 0);
    judgement = weigh({stretch.mean, 0, freedom}, typical.canary, {now.value, variance, freedom}, point->canary, gate_);
  } else {
    judgement = judge(&typical, point, gate_);
  }
  // A slowdown needs proof once. It may bring noise with it, and has to be seen to end.
  if (is_slowed() &&
      judgement.ratio->value > (1 + gate_.threshold) * std::max(1.0, point->canary / std::max(1.0, typical.canary))) {
    judgement.verdict = Verdict::Slower;
    judgement.reason.clear();
  }
  if (!point->accepted.empty())
    std::tie(judgement.verdict, judgement.reason) = std::pair(Verdict::Accepted, point->accepted);
  return judgement;
}

}  // namespace vkb
