#include "tune/tuner.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/hash.h"
#include "core/statistics.h"
#include "core/version.h"
#include "tune/confirm.h"
#include "tune/screening.h"
#include "tune/trials.h"

namespace vkb {
namespace {

// Of a case's time; the rest is kept for confirmation.
constexpr double kSearchShare = 0.6;
constexpr double kConfirmationMargin = 1.5;
// Screening is far less noisy than this, so a variant further behind cannot be the winner.
constexpr double kFinalistReach = 1.25;
// Finalists meet inputs that screening never showed them.
constexpr uint64_t kFinalistSeedOffset = 1000;

double median_us(const Measured& variant) { return median(variant.outcome.samples_us); }

template <class Variant>
auto find_variant(std::vector<Variant>& variants, const Measured& wanted) {
  return std::ranges::find_if(variants, [&](const Measured& variant) { return variant.is(wanted); });
}

class CaseTuner {
 public:
  CaseTuner(Workbench& bench, Database& database, const TuneSettings& settings, const Question& question)
      : bench_(bench),
        database_(database),
        settings_(settings),
        question_(question),
        field_(settings.kernels, question.shape, bench.device(), settings.overrides),
        screening_(bench, database, field_, settings, question),
        baseline_(baseline_of(question.shape, bench.device())) {
    // f32 variants compete for f16 too, so an f16 search settles both classes.
    const bool wants_f16 = settings.precision ? settings.precision == Precision::F16 : field_.offers(Precision::F16);
    if (!wants_f16 || field_.offers(Precision::F32)) classes_.push_back(Precision::F32);
    if (wants_f16) classes_.push_back(Precision::F16);
  }

  std::vector<CaseResult> tune(double deadline) {
    if (auto finished = finished_earlier()) return *finished;
    for (const Precision precision : classes_) add_incumbent(precision);

    const double start = now_seconds();
    const bool both = classes_.back() == Precision::F16;
    const double kept = kConfirmationMargin * bench_.confirmation_seconds;
    const double searching = std::min((deadline - start) * kSearchShare, deadline - start - kept);
    bool complete = screening_.search(Precision::F32, start + searching * (both ? 0.5 : 1));
    if (both) complete = screening_.search(Precision::F16, start + searching) && complete;

    const double searched = now_seconds();
    if (searched + bench_.confirmation_seconds > deadline) {
      finalists_per_class_ = 1;
      complete = false;
    }

    // A finalist that fails makes room for the next, until a round ends with all of them standing.
    while (admit_finalists() || !confirm()) {
    }
    bench_.confirmation_seconds = now_seconds() - searched;
    std::vector<CaseResult> results;
    for (const Precision precision : classes_) {
      auto choice = choose(precision);
      if (choice && complete) choice->search = search_digest();
      if (choice && !missed_incumbent(precision)) database_.record(question_, precision, *choice);
      results.push_back(result(precision, choice, screening_.results()));
      results.back().cut_short = !complete;
    }
    return results;
  }

 private:
  std::string search_digest() const {
    Hasher hasher;
    hasher.add(fmt::format("{} {} {} {} {} {}", settings_.strategy, settings_.effort.budget, question_.seed,
                           bench_.device().driver_version, Compiler::version(), version()));
    for (const KernelPtr& kernel : settings_.kernels) {
      if (kernel->op == question_.shape.op()) hasher.add(kernel->source_hash);
    }
    for (const auto& [name, values] : settings_.overrides) hasher.add(name).add(to_text(values));
    return hasher.hex();
  }

  std::optional<std::vector<CaseResult>> finished_earlier() {
    if (settings_.force) return std::nullopt;
    std::vector<Measured> known = database_.known(question_);
    std::erase_if(known, [&](const Measured& variant) { return !field_.contains(variant); });
    std::vector<CaseResult> results;
    for (const Precision precision : classes_) {
      const auto choice = database_.choice(question_, precision, search_digest());
      if (!choice || !choice->selected || screening_.known_failure(*choice->selected)) return std::nullopt;
      // Another command may have stored a new winner since; that one has to be met.
      const auto latest = database_.choice(question_, precision);
      if (!latest || !latest->winner.is(choice->winner)) return std::nullopt;
      results.push_back(result(precision, choice, known));
      results.back().up_to_date = true;
    }
    return results;
  }

  void add_incumbent(Precision precision) {
    const auto stored = database_.choice(question_, precision);
    if (!stored) return;
    std::vector<KernelPtr> current = builtin_kernels();
    current.insert(current.end(), settings_.kernels.begin(), settings_.kernels.end());
    const auto stale = staleness(*stored, bench_.device(), current);
    if (stale)
      bench_.progress().note(fmt::format("the stored {} winner is stale: {}", name_of(precision), stale->reason));
    if (!stale || stale->match != "old_source") incumbents_.emplace(precision, stored->winner);
  }

  // A stored winner that was not compiled in time has not been beaten.
  bool missed_incumbent(Precision precision) {
    if (!incumbents_.contains(precision)) return false;
    const auto is_missed = [&](const Measured& variant) {
      return variant.is(incumbents_.at(precision)) && is_compile_timeout(variant.outcome);
    };
    if (std::ranges::none_of(screening_.results(), is_missed) && std::ranges::none_of(finalists_, is_missed))
      return false;
    bench_.progress().note(
        fmt::format("the stored {} winner stays, since it did not compile within --timeout", name_of(precision)));
    return true;
  }

  std::vector<Measured> wanted_finalists() {
    std::vector<Measured> wanted;
    if (baseline_) wanted.push_back(*baseline_);
    for (const auto& [precision, incumbent] : incumbents_) wanted.push_back(incumbent);
    for (const Precision precision : classes_) {
      std::vector<Measured> ranked = screening_.results();
      std::erase_if(ranked, [&](const Measured& variant) {
        return !variant.outcome.ok() || !serves(variant.precision, precision);
      });
      std::ranges::stable_sort(ranked, {}, median_us);
      for (size_t i = 0; i < std::min(ranked.size(), finalists_per_class_); ++i) {
        if (median_us(ranked[i]) <= kFinalistReach * median_us(ranked[0])) wanted.push_back(ranked[i]);
      }
    }
    return wanted;
  }

  Problem finalist_problem() const { return ordinary_problem(question_.shape, question_.seed + kFinalistSeedOffset); }

  // Verifies the finalists that are new. True if there were any.
  bool admit_finalists() {
    std::vector<Measured> newcomers;
    for (const Measured& variant : wanted_finalists()) {
      const bool seen =
          find_variant(finalists_, variant) != finalists_.end() || find_variant(newcomers, variant) != newcomers.end();
      const auto screened = find_variant(screening_.results(), variant);
      const bool failed =
          screening_.known_failure(variant) || (screened != screening_.results().end() && !screened->outcome.ok());
      if (!seen && !failed) newcomers.push_back(variant);
    }
    if (newcomers.empty()) return false;

    std::vector<Candidate> candidates = bench_.build(newcomers, question_.shape);
    const Problem problem = finalist_problem();
    for (const auto& [neighbour, failure] : check_on_neighbours(bench_, question_.shape, problem.seed, candidates)) {
      database_.record({neighbour, question_.cache, problem.seed}, Stage::Verify, failure);
    }
    check_on_all_inputs(bench_, question_.shape, problem.seed, {.on_device = true, .repeats = settings_.effort.repeats},
                        candidates);
    for (Candidate& candidate : candidates) {
      // Once on the host too, so that no winner rests on the device's own word alone.
      const Outcome judged = candidate.outcome.ok() ? bench_.check(problem, candidate.plan, {}) : candidate.outcome;
      if (!judged.ok()) reject(candidate, judged, Stage::Verify);
      finalists_.push_back(std::move(candidate));
    }
    return true;
  }

  void reject(Candidate& finalist, const Outcome& failure, Stage stage) {
    finalist.outcome = failure;
    database_.record(question_, stage, finalist);
    const auto screened = find_variant(screening_.results(), finalist);
    if (screened != screening_.results().end()) screened->outcome = failure;
    bench_.progress().note(fmt::format("rejected the finalist {}: {}", finalist.label(), failure.reason));
  }

  // False if a finalist dropped out.
  bool confirm() {
    std::vector<Candidate*> standing;
    for (Candidate& finalist : finalists_) {
      if (finalist.outcome.ok()) standing.push_back(&finalist);
    }
    bench_.progress().status(fmt::format("confirming {} finalists", standing.size()));
    const Problem problem = finalist_problem();
    const auto timed =
        run_rounds(standing.size(), settings_.effort.rounds, question_.seed, [&](size_t i, uint32_t batch) {
          return bench_.time(problem, standing[i]->plan, {.cache = question_.cache, .batch = batch});
        });
    for (size_t i = 0; i < standing.size(); ++i) {
      if (!timed[i].ok()) reject(*standing[i], timed[i], Stage::Confirm);
    }
    if (!std::ranges::all_of(timed, &Outcome::ok)) return false;
    for (size_t i = 0; i < standing.size(); ++i) {
      Outcome& outcome = standing[i]->outcome;
      outcome = {Status::Ok, "", outcome.nmse, timed[i].samples_us, timed[i].batch, timed[i].canary, outcome.overflows};
      database_.record(question_, Stage::Confirm, *standing[i]);
    }
    return true;
  }

  std::optional<size_t> standing_index(const std::optional<Measured>& variant) {
    const auto found = variant ? find_variant(finalists_, *variant) : finalists_.end();
    if (found == finalists_.end() || !found->outcome.ok()) return std::nullopt;
    return found - finalists_.begin();
  }

  std::optional<Choice> choose(Precision precision) {
    std::vector<Outcome> outcomes;
    std::vector<size_t> all;
    std::vector<size_t> selected;
    for (const Candidate& finalist : finalists_) {
      if (serves(finalist.precision, precision)) {
        all.push_back(outcomes.size());
        if (field_.contains(finalist)) selected.push_back(outcomes.size());
      }
      outcomes.push_back(finalist.outcome);
    }
    const auto baseline = standing_index(baseline_);
    auto incumbent = incumbents_.contains(precision) ? standing_index(incumbents_.at(precision)) : std::nullopt;
    if (!incumbent) incumbent = baseline;
    const auto at = [&](std::optional<size_t> index) {
      return index ? std::optional<Measured>(finalists_[*index]) : std::nullopt;
    };
    auto winner = at(pick_winner(outcomes, all, incumbent));
    if (!winner) return std::nullopt;
    // A tie must not keep for f16 what is slower than the winner of f32, which lookup would serve in its place.
    const auto exact = precision == classes_.front() ? std::nullopt : choose(classes_.front());
    if (exact && median(exact->winner.outcome.samples_us) < median(winner->outcome.samples_us)) winner = exact->winner;
    return Choice{*winner, field_.contains(*winner) ? winner : at(pick_winner(outcomes, selected, incumbent)),
                  at(baseline), ""};
  }

  CaseResult result(Precision precision, const std::optional<Choice>& choice, std::vector<Measured> variants) const {
    const std::vector<std::string> unreached = field_.unreached(variants);
    for (Measured& variant : field_.pruned()) variants.push_back(std::move(variant));
    std::erase_if(variants, [&](const Measured& variant) { return !serves(variant.precision, precision); });
    CaseResult summary{question_.shape, precision, std::move(variants)};
    summary.unreached = unreached;
    if (!choice) return summary;
    summary.best = choice->selected;
    summary.baseline = choice->baseline;
    if (!choice->selected || !choice->selected->is(choice->winner)) summary.stored = choice->winner;
    return summary;
  }

  Workbench& bench_;
  Database& database_;
  const TuneSettings& settings_;
  const Question& question_;
  Field field_;
  Screening screening_;
  std::optional<Measured> baseline_;
  std::vector<Precision> classes_;
  std::map<Precision, Measured> incumbents_;
  std::vector<Candidate> finalists_;
  size_t finalists_per_class_ = settings_.effort.finalists;
};

}  // namespace

std::vector<CaseResult> tune_case(Workbench& bench, Database& database, const TuneSettings& settings,
                                  const Question& question, double deadline) {
  std::vector<CaseResult> results = CaseTuner(bench, database, settings, question).tune(deadline);
  std::erase_if(results, [&](const CaseResult& result) {
    return settings.precision.value_or(result.precision) != result.precision;
  });
  return results;
}

}  // namespace vkb
