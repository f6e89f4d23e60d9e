#include "jobs/tuning/screening.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/statistics.h"

namespace vkb {
namespace {

constexpr size_t kBorrowedWinners = 8;
// Variants that the device may refuse before the budget and the deadline count them.
constexpr size_t kPatience = 16;
constexpr const char* kRemembered = " (in an earlier run; --force tries it again)";
constexpr const char* kRememberedWrong = " (in an earlier run; it stands until the kernel or its manifest changes)";
// A lone run reads a few microseconds long, hence the margin beside the factor.
constexpr double kHopelessFactor = 2;
constexpr double kHopelessMarginUs = 10;
constexpr double kLeastGain = 1.01;

double time_of(const Measured& variant) { return variant.outcome.ok() ? median(variant.outcome.samples_us) : INFINITY; }

}  // namespace

Screening::Screening(Workbench& bench, Database& database, const Field& field, const TuneSettings& settings,
                     Question question)
    : bench_(bench), database_(database), field_(field), settings_(settings), question_(std::move(question)) {
  for (Measured& earlier : database_.known(question_)) {
    // A race that showed once may not show again, so even --force does not forget a wrong result.
    if (settings_.force && earlier.outcome.status != Status::Wrong) continue;
    if (!earlier.outcome.ok())
      earlier.outcome.reason += earlier.outcome.status == Status::Wrong ? kRememberedWrong : kRemembered;
    known_.emplace(std::pair(earlier.kernel->source_hash, earlier.config), earlier);
  }
}

const Measured* Screening::find_known(const Measured& variant) const {
  const auto found = known_.find({variant.kernel->source_hash, variant.config});
  return found == known_.end() ? nullptr : &found->second;
}

std::optional<Outcome> Screening::known_failure(const Measured& variant) const {
  const Measured* known = find_known(variant);
  return known && !known->outcome.ok() ? std::optional(known->outcome) : std::nullopt;
}

std::vector<Proposal> Screening::starting_points(Precision precision) const {
  std::vector<Measured> wished;
  // Of the stricter classes, which are searched first.
  const auto fastest = std::ranges::min_element(results_, {}, time_of);
  if (fastest != results_.end() && fastest->outcome.ok()) wished.push_back(*fastest);
  if (const auto stored = database_.choice(question_, precision)) wished.push_back(stored->winner);
  std::ranges::copy(field_.defaults(), std::back_inserter(wished));
  const size_t borrowed = std::min(kBorrowedWinners, settings_.effort.budget / 4);
  for (const Measured& winner : database_.nearest_winners(question_.shape, borrowed)) wished.push_back(winner);

  std::vector<Proposal> points;
  for (const Measured& variant : wished) {
    const auto point = field_.locate_in_class(variant, precision);
    if (point && points.size() < settings_.effort.budget && std::ranges::find(points, *point) == points.end())
      points.push_back(*point);
  }
  return points;
}

Outcome Screening::screen(const Plan& plan, double fastest_us) {
  const Problem problem = ordinary_problem(question_.shape, question_.seed);
  Outcome checked = bench_.check(problem, plan, {.on_device = true, .repeats = 1});
  if (!checked.ok()) return checked;
  Outcome timed = bench_.time(problem, plan,
                              {.cache = question_.cache,
                               .samples = 3,
                               .sample_us = 300,
                               .hopeless_us = fastest_us > 0 ? kHopelessFactor * fastest_us + kHopelessMarginUs : 0});
  timed.nmse = checked.nmse;
  return timed;
}

bool Screening::search(Precision precision, double deadline) {
  const size_t budget = settings_.effort.budget;
  const auto strategy = make_strategy(settings_.strategy, field_.spaces(precision), budget, question_.seed);
  size_t spent = 0;
  size_t refused = 0;  // By the driver, or as too long. Other skips take no time.
  double fastest_us = 0;
  const auto observe = [&](const Proposal& proposal, const Measured& result) {
    std::optional<double> time;
    if (result.outcome.ok()) {
      time = median(result.outcome.samples_us);
      fastest_us = fastest_us > 0 ? std::min(fastest_us, *time) : *time;
    }
    strategy->observe(proposal, time);
    results_.push_back(result);
    spent += result.outcome.status == Status::Skipped ? 0 : 1;
  };
  // Without one right variant there is nothing to confirm, so the deadline waits for that.
  const auto out_of_time = [&](double needed) {
    return (fastest_us > 0 || refused >= kPatience) && now_seconds() + needed > deadline;
  };
  // Each batch waits for its slowest pipeline, so batches are as large as the strategy and the deadline allow.
  const size_t batch_size =
      std::max<size_t>(bench_.jobs(), 2) * (strategy->learns() || deadline != kNoDeadline ? 1 : 8);
  double build_seconds = 0;
  // A stricter class's best is the mark too, since it serves this one.
  double mark_us = INFINITY;
  size_t spent_at_mark = 0;
  const auto has_stalled = [&] {
    if (!settings_.effort.stall || !strategy->learns() || fastest_us == 0) return false;
    if (const double best_us = time_of(std::ranges::min(results_, {}, time_of)); best_us * kLeastGain < mark_us) {
      mark_us = best_us;
      spent_at_mark = spent;
    }
    return spent - spent_at_mark >= *settings_.effort.stall;
  };
  const auto next_batch = [&] {
    return has_stalled() ? std::vector<Proposal>{} : strategy->propose(std::min(budget - spent, batch_size));
  };

  std::vector<Proposal> batch = starting_points(precision);
  if (batch.empty()) batch = next_batch();
  for (bool first = true; !batch.empty(); batch = next_batch(), first = false) {
    std::vector<Measured> fresh;
    for (const Proposal& proposal : batch) {
      if (Measured variant = field_.variant_at(proposal); !find_known(variant)) fresh.push_back(std::move(variant));
    }
    if (!fresh.empty() && out_of_time(build_seconds)) return false;
    const double build_start = now_seconds();
    std::vector<Candidate> built = bench_.build(fresh, question_.shape);
    build_seconds = now_seconds() - build_start;
    auto candidate = built.begin();
    // Stored results are met in the order in which they were measured, so a resumed search takes the same path.
    for (const Proposal& proposal : batch) {
      if (const Measured* known = find_known(field_.variant_at(proposal))) {
        observe(proposal, *known);
        continue;
      }
      // The first batch holds the likeliest winners, and is paid for already.
      if (!first && out_of_time(0)) return false;
      bench_.progress().status(fmt::format("{} {}/{}, best {:.4g} us: {}", name_of(precision), spent + 1, budget,
                                           fastest_us, candidate->label()));
      if (candidate->outcome.ok()) {
        candidate->outcome = screen(candidate->plan, fastest_us);
        refused += candidate->outcome.status == Status::Skipped ? 1 : 0;
      }
      database_.record(question_, Stage::Screen, *candidate);
      observe(proposal, *candidate++);
      if (refused >= budget + kPatience) return true;
    }
  }
  return true;
}

}  // namespace vkb
