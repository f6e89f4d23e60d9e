#include "layer/contest.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/statistics.h"

namespace vkb::layer {
namespace {

constexpr size_t kFirstSamples = 3;
// Each round waits for a command buffer to end, and slows its batch.
constexpr size_t kMoreSamples = 8;
constexpr ptrdiff_t kLatestSamples = 11;
// Three samples of one dispatch agree far more closely than this.
constexpr double kClearLead = 1.25;
constexpr size_t kMarginalChecks = 3;

struct RowError {
  double error = 0;
  double energy = 0;  // Without the addends.
  double total = 0;
  double worst = 0;  // The largest squared error, beyond what its own element's size explains.
};

RowError row_error(std::span<const float> engine, std::span<const float> substitute, std::span<const float> alone,
                   double element_limit) {
  RowError sums;
  for (size_t i = 0; i < engine.size(); ++i) {
    // Nothing can be learnt where the engine itself has overflowed.
    if (!std::isfinite(engine[i])) continue;
    const double difference = double{substitute[i]} - engine[i];
    const double size = double{alone[i]} * alone[i];
    sums.error += difference * difference;
    sums.energy += size;
    sums.total += double{engine[i]} * engine[i];
    sums.worst = std::max(sums.worst, difference * difference - element_limit * size);
  }
  return sums;
}

}  // namespace

Agreement compare_results(std::span<const float> engine, std::span<const float> substitute,
                          std::span<const float> alone, size_t row, Precision precision) {
  // Both sides err, and an engine that sums in fp16 does so by more than any class allows.
  const double limit = precision == Precision::F32 ? 1e-5 : 2e-3;
  const double element_limit = 100 * limit;
  // Of a sum with its addend, in fp32.
  constexpr double rounding = 1e-12;
  Agreement found;
  double excess = 0;
  size_t telling = 0;
  for (size_t at = 0; at + row <= engine.size(); at += row) {
    const auto [error, energy, total, worst] =
        row_error(engine.subspan(at, row), substitute.subspan(at, row), alone.subspan(at, row), element_limit);
    if (!std::isfinite(error + energy)) return {Agreement::Kind::Differs, INFINITY};
    if (limit * energy > rounding * total * 100) ++telling;
    if (error == 0) continue;
    found.nmse = std::max(found.nmse, error / (energy + rounding / limit * total));
    excess = std::max(
        {excess, found.nmse / limit, worst / (element_limit * energy / static_cast<double>(row) + rounding * total)});
  }
  const double marginal = precision == Precision::F32 ? 1 : 10;
  found.kind = excess > marginal                   ? Agreement::Kind::Differs
               : excess > 1                        ? Agreement::Kind::Marginal
               : 2 * telling * row < engine.size() ? Agreement::Kind::Untelling
                                                   : Agreement::Kind::Agrees;
  return found;
}

double Contest::Entrant::median_us() const {
  if (times_us.empty()) return 0;
  return median({times_us.end() - std::min(std::ssize(times_us), kLatestSamples), times_us.end()});
}

Contest::Contest(std::vector<Entrant> substitutes, size_t most_samples)
    : entrants_(std::move(substitutes)), most_samples_(most_samples), samples_(std::min(most_samples, kFirstSamples)) {
  entrants_.insert(entrants_.begin(), Entrant{.label = "", .passed = true});
}

std::optional<Contest::Turn> Contest::next_turn(bool may_check) {
  ++calls_;
  if (winner_) return std::nullopt;
  std::optional<size_t> neediest;
  const auto samples_of = [&](size_t i) { return entrants_[i].times_us.size() + entrants_[i].pending_times; };
  bool are_all_warm = true;
  for (size_t i = 0; i < entrants_.size(); ++i) {
    Entrant& entrant = entrants_[i];
    if (!entrant.failure.empty()) continue;
    if (!entrant.passed && !entrant.is_being_checked && may_check && calls_ >= entrant.next_check) {
      entrant.is_being_checked = true;
      return Turn{i, true};
    }
    // Its check was its first run, which is slow.
    are_all_warm = are_all_warm && (i == 0 || entrant.checks > 0 || entrant.is_being_checked);
    if (samples_of(i) < (neediest ? samples_of(*neediest) : samples_)) neediest = i;
  }
  // The GPU's clock falls whenever the driver compiles, so only times from the same rounds can be compared.
  if (!are_all_warm) return std::nullopt;
  if (!neediest) return std::nullopt;
  ++entrants_[*neediest].pending_times;
  return Turn{*neediest, false};
}

void Contest::checked(size_t entrant, const Agreement& agreement) {
  Entrant& tried = entrants_[entrant];
  tried.is_being_checked = false;
  tried.passed = agreement.kind == Agreement::Kind::Agrees;
  tried.next_check = calls_ + (uint64_t{1} << std::min<size_t>(tried.checks++, 20));
  if (agreement.kind == Agreement::Kind::Differs ||
      (agreement.kind == Agreement::Kind::Marginal && ++tried.marginal_checks == kMarginalChecks))
    tried.failure = fmt::format("{} failed its check against the engine's result, with an NMSE of {:.2g}", tried.label,
                                agreement.nmse);
  decide();
}

void Contest::timed(size_t entrant, double time_us) {
  --entrants_[entrant].pending_times;
  entrants_[entrant].times_us.push_back(time_us);
  decide();
}

void Contest::withdraw(const Turn& turn) {
  if (turn.checks) {
    entrants_[turn.entrant].is_being_checked = false;
  } else {
    --entrants_[turn.entrant].pending_times;
  }
}

void Contest::disqualify(size_t entrant, std::string failure) {
  if (entrant > 0) entrants_[entrant].failure = std::move(failure);
  if (winner_ == entrant) winner_.reset();
  decide();
}

void Contest::decide() {
  if (winner_) return;
  std::vector<size_t> left;
  for (size_t i = 1; i < entrants_.size(); ++i) {
    if (entrants_[i].failure.empty()) left.push_back(i);
  }
  if (left.empty()) {
    winner_ = 0;
    reason_ = entrants_.at(1).failure;
    return;
  }
  const auto is_ready = [&](size_t i) { return entrants_[i].passed && entrants_[i].times_us.size() >= samples_; };
  if (most_samples_ == 0 && is_ready(left.front())) winner_ = left.front();
  if (most_samples_ > 0 && is_ready(0) && std::ranges::all_of(left, is_ready)) decide_by_time(left);
}

void Contest::decide_by_time(const std::vector<size_t>& left) {
  const auto handicapped_us = [&](size_t i) {
    const Entrant& entrant = entrants_[i];
    const double median_us = entrant.median_us();
    return (median_us - std::min(median_us * entrant.head_start, entrant.most_head_start_us)) * entrant.margin;
  };
  const size_t best = std::ranges::min(left, {}, handicapped_us);
  const double gain = entrants_[0].median_us() / handicapped_us(best);
  size_t close = 0;
  for (const size_t i : left) {
    if (handicapped_us(i) <= kClearLead * handicapped_us(best)) {
      ++close;
    } else {
      entrants_[i].failure = "another substitute was faster";
    }
  }
  const bool is_clear = gain * kClearLead <= 1 || (close == 1 && gain >= kClearLead);
  if (samples_ < most_samples_ && (!is_clear || most_samples_ > kLatestSamples)) {
    samples_ = std::min(samples_ + kMoreSamples, most_samples_);
    return;
  }
  winner_ = gain > 1 ? best : 0;
  reason_ = fmt::format("{} was not clearly faster than the engine's own in place", entrants_[best].label);
}

}  // namespace vkb::layer
