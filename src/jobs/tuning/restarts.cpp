#include "jobs/tuning/restarts.h"

#include <algorithm>

#include "base/error.h"
#include "base/process.h"
#include "base/random.h"
#include "base/statistics.h"
#include "base/text.h"
#include "history/verdict.h"
#include "jobs/tuning/console.h"
#include "jobs/tuning/trials.h"

namespace vkb {
namespace {

// More would gain nothing: the error is between processes.
constexpr uint32_t kSamplesPerRestart = 9;

// Beyond it, what restarts share outweighs what more of them would gain.
constexpr size_t kMostRestarts = 60;

struct Readings {
  std::vector<std::vector<double>> samples_us;
  std::vector<double> canaries;
};

// The distinct variants of one case: both classes often have the same winner.
class CaseBench {
 public:
  CaseBench(Workbench& bench, const BenchSettings& settings, const Case& shape, const std::vector<Measured>& variants)
      : bench_(bench),
        settings_(settings),
        shape_(shape),
        candidates_(bench.build(variants, shape)),
        readings_(variants.size()) {
    check_fully(bench, shape, settings.seed, candidates_);
    for (const Candidate& candidate : candidates_) report_if_failed(candidate);
  }

  void sample(bool check_first) {
    const Problem problem = ordinary_problem(shape_, settings_.seed);
    for (size_t i = 0; i < candidates_.size(); ++i) {
      Candidate& candidate = candidates_[i];
      if (!candidate.outcome.ok()) continue;
      Outcome outcome = check_first ? bench_.check(problem, candidate.plan, {.on_device = true}) : Outcome{};
      if (outcome.ok())
        outcome = bench_.time(problem, candidate.plan, {.cache = settings_.cache, .samples = kSamplesPerRestart});
      if (outcome.ok()) {
        candidate.outcome.batch = outcome.batch;
        readings_[i].samples_us.push_back(outcome.samples_us);
        readings_[i].canaries.push_back(outcome.canary);
      } else {
        candidate.outcome = outcome;
        report_if_failed(candidate);
      }
    }
  }

  bool is_uncertain(const Gate& gate) const {
    for (size_t i = 0; i < candidates_.size(); ++i) {
      if (candidates_[i].outcome.ok() && wants_more_restarts(summarise(readings_[i].samples_us), gate)) return true;
    }
    return false;
  }

  // Does nothing unless the subject is one of these.
  void fill(const Subject& subject, HistoryPoint& point) const {
    for (size_t i = 0; i < candidates_.size(); ++i) {
      if (subject.shape != shape_ || !subject.variant.is(candidates_[i])) continue;
      const Outcome& outcome = candidates_[i].outcome;
      point.status = outcome.status;
      point.reason = outcome.reason;
      if (!outcome.ok()) continue;
      point.nmse = outcome.nmse;
      point.batch = outcome.batch;
      point.samples_us = readings_[i].samples_us;
      point.timing = summarise(point.samples_us);
      point.canary = median(readings_[i].canaries);
    }
  }

 private:
  void report_if_failed(const Candidate& candidate) const {
    if (!candidate.outcome.ok()) settings_.on_failure({shape_, settings_.cache, settings_.seed}, candidate);
  }

  Workbench& bench_;
  const BenchSettings& settings_;
  Case shape_;
  std::vector<Candidate> candidates_;
  std::vector<Readings> readings_;
};

std::vector<std::pair<Case, std::vector<Measured>>> variants_by_case(const std::vector<Subject>& subjects) {
  std::vector<std::pair<Case, std::vector<Measured>>> cases;
  for (const Subject& subject : subjects) {
    if (!subject.variant.outcome.ok()) continue;
    if (cases.empty() || cases.back().first != subject.shape)
      cases.emplace_back(subject.shape, std::vector<Measured>{});
    std::vector<Measured>& variants = cases.back().second;
    if (std::ranges::none_of(variants, [&](const Measured& other) { return other.is(subject.variant); }))
      variants.push_back(subject.variant);
  }
  return cases;
}

}  // namespace

Snapshot measure_subjects(Workbench& bench, const std::vector<Subject>& subjects, const BenchSettings& settings) {
  std::vector<std::unique_ptr<CaseBench>> cases;
  for (const auto& [shape, variants] : variants_by_case(subjects)) {
    bench.progress().status("checking " + shape.text());
    cases.push_back(std::make_unique<CaseBench>(bench, settings, shape, variants));
    cases.back()->sample(false);
  }
  Random random(settings.seed);
  const double start = now_seconds();
  for (size_t restart = 1; restart < std::max(settings.restarts, kMostRestarts); ++restart) {
    const bool is_extra = restart >= settings.restarts;
    // What ran before a case decides its addresses and the GPU's heat. That belongs in the spread, not in every time.
    random.shuffle(cases);
    std::vector<CaseBench*> due;
    for (const auto& one : cases) {
      if (!is_extra || one->is_uncertain({settings.threshold, subjects.size()})) due.push_back(one.get());
    }
    if (due.empty() || (is_extra && now_seconds() > settings.deadline)) break;
    const double share =
        static_cast<double>(restart - 1) / static_cast<double>(std::max<size_t>(settings.restarts - 1, 1));
    bench.progress().status(is_extra ? fmt::format("timing {} again in process {}, at most {}",
                                                   counted(due.size(), "noisy case"), restart + 1,
                                                   time_left_text(settings.deadline - now_seconds()))
                                     : fmt::format("timing in process {} of {}{}", restart + 1, settings.restarts,
                                                   estimate_of_rest(start, share)));
    settings.restart_worker();
    for (CaseBench* one : due) one->sample(true);
  }

  Snapshot points;
  for (const Subject& subject : subjects) {
    const Measured& variant = subject.variant;
    HistoryPoint& point = points[{bench.device().key(), subject.shape.text(), subject.precision, settings.cache}];
    point = result_of(variant);
    if (!variant.outcome.ok()) continue;
    for (const auto& one : cases) one->fill(subject, point);
  }
  return points;
}

std::string current_git_commit() {
  constexpr double most_seconds = 20;
  try {
    Process git({{"git", "describe", "--always", "--dirty", "--abbrev=64", "--exclude=*"}});
    if (git.wait(most_seconds, [] { return false; }) != Process::Wait::Ended || git.exit_code() != 0) return "";
    // Warnings come first.
    const auto lines = split_lines(trim(git.received()));
    return lines.empty() ? "" : lines.back();
  } catch (const Error&) {
    // There is no git.
    return "";
  }
}

}  // namespace vkb
