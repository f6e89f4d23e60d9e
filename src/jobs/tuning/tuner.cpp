#include "jobs/tuning/tuner.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/hash.h"
#include "base/statistics.h"
#include "base/version.h"
#include "jobs/tuning/screening.h"
#include "jobs/tuning/trials.h"
#include "output/table.h"
#include "plan/own_ops.h"
#include "search/confirm.h"
#include "store/staleness.h"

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
    // Stricter variants compete too, so a search settles the stricter classes as well.
    const Precision loosest =
        settings.precision.value_or(field_.offers(Precision::F16) ? Precision::F16 : Precision::F32);
    for (const Precision precision : kPrecisions) {
      if (precision == loosest || (serves(precision, loosest) && field_.offers(precision)))
        classes_.push_back(precision);
    }
  }

  // Empty unless this very search was finished before, on the device as it is now.
  std::vector<CaseResult> recall() {
    const std::vector<Choice> earlier = earlier_choices();
    const auto is_verified = [&](const Choice& one) { return one.is_verified_on(bench_.device()); };
    return !earlier.empty() && std::ranges::all_of(earlier, is_verified) ? up_to_date(earlier)
                                                                         : std::vector<CaseResult>{};
  }

  std::vector<CaseResult> tune(double deadline) {
    const std::vector<Choice> earlier = earlier_choices();
    for (const Precision precision : classes_) add_incumbent(precision);
    if (!earlier.empty() && still_stand(earlier)) return conclude(true, {finalists_.begin(), finalists_.end()});

    const double start = now_seconds();
    const double kept = kConfirmationMargin * bench_.confirmation_seconds;
    const double searching = std::min((deadline - start) * kSearchShare, deadline - start - kept);
    bool complete = true;
    for (size_t done = 0; done < classes_.size(); ++done) {
      const double share = static_cast<double>(done + 1) / static_cast<double>(classes_.size());
      complete = screening_.search(classes_[done], start + searching * share) && complete;
    }

    const double searched = now_seconds();
    if (searched + bench_.confirmation_seconds > deadline) {
      finalists_per_class_ = 1;
      complete = false;
    }
    settle();
    bench_.confirmation_seconds = now_seconds() - searched;
    return conclude(complete, screening_.results());
  }

  void recheck(const std::vector<KernelPtr>& current) {
    classes_.clear();
    for (const Precision precision : kPrecisions) {
      const auto stored = database_.choice(question_, precision);
      if (!stored || !fits_its_op(*stored->winner.kernel)) continue;
      classes_.push_back(precision);
      carry_over(*stored);
      const auto today = as_of_today(stored->winner, current);
      incumbents_.emplace(precision, today.value_or(stored->winner));
    }
    if (classes_.empty()) return;
    // What an edit has replaced takes part only if its successor cannot.
    const std::vector<Measured> stored = carried_;
    for (Measured& variant : carried_) variant = as_of_today(variant, current).value_or(variant);
    settle();
    const auto fell = [&](const Measured& variant) { return !standing_index(variant); };
    if (std::ranges::any_of(carried_, fell)) {
      carried_ = stored;
      settle();
    }
    conclude(false, {});
  }

 private:
  // A finalist that fails makes room for the next, until a round ends with all of them standing.
  void settle() {
    while (admit_finalists() || !confirm()) {
    }
  }

  std::vector<CaseResult> conclude(bool complete, const std::vector<Measured>& variants) {
    std::vector<CaseResult> results;
    for (const Precision precision : classes_) {
      auto choice = choose(precision);
      if (choice && complete) choice->search = search_digest();
      if (choice && !missed_incumbent(precision)) database_.record(question_, precision, *choice);
      results.push_back(result(precision, choice, variants));
      results.back().cut_short = !complete;
    }
    return results;
  }

  void carry_over(const Choice& choice) {
    for (const auto& variant : {std::optional(choice.winner), choice.selected, choice.plain}) {
      if (variant) carried_.push_back(*variant);
    }
  }

  // The same parameters in the present version of its kernel, if that is another and takes them.
  std::optional<Measured> as_of_today(const Measured& stored, const std::vector<KernelPtr>& current) const {
    const KernelPtr today = successor_of(*stored.kernel, current);
    if (!today) return std::nullopt;
    const Variants variants(today, question_.shape, bench_.device(), only_values_of(stored.config));
    const Config config = variants.default_config();
    return variants.rejection(config) ? std::nullopt
                                      : std::optional(Measured{today, config, variants.precision(config)});
  }

  // After a driver update, the winners of a finished search are checked and timed again in place of the search.
  bool still_stand(const std::vector<Choice>& earlier) {
    bench_.progress().note("checking the stored winners under this driver; --force searches again");
    for (const Choice& choice : earlier) carry_over(choice);
    settle();
    return std::ranges::all_of(carried_, [&](const Measured& variant) { return standing_index(variant).has_value(); });
  }

  std::string search_digest() const {
    Hasher hasher;
    hasher.add(fmt::format("{} {} {} {} {} {}", settings_.strategy, settings_.effort.budget, question_.seed,
                           kVerification, Compiler::version(), version()));
    if (settings_.effort.stall) hasher.add(std::to_string(*settings_.effort.stall));
    for (const KernelPtr& kernel : settings_.kernels) {
      if (kernel->op == question_.shape.op()) hasher.add(kernel->source_hash);
    }
    for (const auto& [name, values] : settings_.overrides) hasher.add(name).add(to_text(values));
    return hasher.hex();
  }

  // For each class, what this very search chose, under any driver. Empty if there is more to do.
  std::vector<Choice> earlier_choices() {
    if (settings_.force) return {};
    std::vector<Choice> choices;
    for (const Precision precision : classes_) {
      const auto choice = database_.choice(question_, precision, search_digest());
      if (!choice || !choice->selected || screening_.known_failure(*choice->selected)) return {};
      // Another command may have stored a new winner since; that one has to be met.
      const auto latest = database_.choice(question_, precision);
      if (!latest || !latest->winner.is(choice->winner)) return {};
      choices.push_back(*choice);
    }
    return choices;
  }

  std::vector<CaseResult> up_to_date(const std::vector<Choice>& choices) {
    std::vector<Measured> known = database_.known(question_);
    std::erase_if(known, [&](const Measured& variant) { return !field_.contains(variant); });
    std::vector<CaseResult> results;
    for (size_t i = 0; i < classes_.size(); ++i) {
      results.push_back(result(classes_[i], choices[i], known));
      results.back().up_to_date = true;
    }
    return results;
  }

  void add_incumbent(Precision precision) {
    const auto stored = database_.choice(question_, precision);
    if (!stored) return;
    std::vector<KernelPtr> current = settings_.kernels;
    current.insert(current.end(), builtin_kernels().begin(), builtin_kernels().end());
    const auto stale = staleness(*stored, question_.shape, bench_.device(), current);
    if (stale)
      bench_.progress().note(fmt::format("the stored {} winner is stale: {}", name_of(precision), stale->reason));
    if (stale && stale->match == "old_source") return;
    incumbents_.emplace(precision, stored->winner);
    if (stored->plain) carried_.push_back(*stored->plain);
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
    wanted.insert(wanted.end(), carried_.begin(), carried_.end());
    for (const Precision precision : classes_) {
      std::vector<Measured> ranked = screening_.results();
      std::erase_if(ranked, [&](const Measured& variant) {
        return !variant.outcome.ok() || !serves(variant.precision, precision);
      });
      std::ranges::stable_sort(ranked, {}, median_us);
      const auto add_fastest = [&](size_t most) {
        for (size_t i = 0; i < std::min(ranked.size(), most); ++i) {
          if (median_us(ranked[i]) <= kFinalistReach * median_us(ranked[0])) wanted.push_back(ranked[i]);
        }
      };
      add_fastest(finalists_per_class_);
      // An engine that clears no scratch needs a winner too.
      std::erase_if(ranked, [&](const Measured& variant) { return needs_zeroed_scratch(variant); });
      add_fastest((finalists_per_class_ + 1) / 2);
    }
    return wanted;
  }

  bool needs_zeroed_scratch(const Measured& variant) const {
    return variant.needs_zeroed_scratch(question_.shape, bench_.device());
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
    for (const auto& [neighbour, failure] : check_fully(bench_, question_.shape, problem.seed, candidates)) {
      database_.record({neighbour, question_.cache, problem.seed}, Stage::Verify, failure);
    }
    for (Candidate& candidate : candidates) {
      if (!candidate.outcome.ok()) reject(candidate, candidate.outcome, Stage::Verify);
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
    std::vector<const Plan*> plans;
    for (const Candidate* finalist : standing) plans.push_back(&finalist->plan);
    const auto timed =
        bench_.time_in_rounds(finalist_problem(), plans, question_.cache, settings_.effort.rounds, question_.seed);
    for (size_t i = 0; i < standing.size(); ++i) {
      if (!timed[i].ok()) reject(*standing[i], timed[i], Stage::Confirm);
    }
    if (!std::ranges::all_of(timed, &Outcome::ok)) return false;
    for (size_t i = 0; i < standing.size(); ++i) {
      Outcome& outcome = standing[i]->outcome;
      outcome = {Status::Ok, "", outcome.nmse, timed[i].samples_us, timed[i].batch, timed[i].canary};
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
    std::vector<size_t> plain;
    for (const Candidate& finalist : finalists_) {
      if (serves(finalist.precision, precision)) {
        all.push_back(outcomes.size());
        if (field_.contains(finalist)) selected.push_back(outcomes.size());
        if (!needs_zeroed_scratch(finalist)) plain.push_back(outcomes.size());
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
    // A tie must not keep what is slower than a stricter class's winner, which lookup would serve in its place.
    const auto own_class = std::ranges::find(classes_, precision);
    const auto exact = own_class == classes_.begin() ? std::nullopt : choose(own_class[-1]);
    if (exact && median(exact->winner.outcome.samples_us) < median(winner->outcome.samples_us)) winner = exact->winner;
    return Choice{*winner, field_.contains(*winner) ? winner : at(pick_winner(outcomes, selected, incumbent)),
                  at(baseline), "",
                  needs_zeroed_scratch(*winner) ? at(pick_winner(outcomes, plain, baseline)) : std::nullopt};
  }

  CaseResult result(Precision precision, const std::optional<Choice>& choice, std::vector<Measured> variants) const {
    const std::vector<std::string> unreached = field_.unreached(variants);
    Field::Census census = field_.census();
    for (Measured& variant : census.pruned) variants.push_back(std::move(variant));
    std::erase_if(variants, [&](const Measured& variant) { return !serves(variant.precision, precision); });
    CaseResult summary{question_.shape, precision, std::move(variants)};
    summary.unreached = unreached;
    for (const auto& [own, count] : census.legal)
      summary.legal += census.is_complete && serves(own, precision) ? count : 0;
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
  std::vector<Measured> carried_;  // Finalists by an earlier choice, beside the incumbents.
  std::vector<Candidate> finalists_;
  size_t finalists_per_class_ = settings_.effort.finalists;
};

}  // namespace

std::vector<CaseResult> tune_case(Workbench& bench, Database& database, const TuneSettings& settings,
                                  const Question& question, double deadline) {
  std::vector<CaseResult> results = CaseTuner(bench, database, settings, question).recall();
  if (results.empty() && !settings.force) {
    // An edit that changes no plan that the search measured would not change its outcome.
    TuneSettings as_measured = settings;
    const std::vector<Measured> known = database.known(question);
    for (KernelPtr& kernel : as_measured.kernels)
      kernel = measured_equal(kernel, known, question.shape, bench.device(), bench.compiler());
    if (as_measured.kernels != settings.kernels) results = CaseTuner(bench, database, as_measured, question).recall();
  }
  if (results.empty()) results = CaseTuner(bench, database, settings, question).tune(deadline);
  std::erase_if(results, [&](const CaseResult& result) {
    return settings.precision.value_or(result.precision) != result.precision;
  });
  return results;
}

std::string progress_line(const CaseResult& result) {
  const std::string heading = fmt::format("{} {}", result.shape.text(), name_of(result.precision));
  if (!result.best) return heading + ": no variant passed";
  return fmt::format("{}: {} µs{}", heading, short_number(median(result.best->outcome.samples_us)),
                     result.up_to_date ? ", up to date (--force measures again)" : "");
}

void withdraw_refuted(Database& database, CacheMode cache, std::vector<CaseResult>& results, const Progress& progress) {
  for (CaseResult& result : results) {
    for (const Measured& known : database.known({result.shape, cache})) {
      if (!result.best || !known.is(*result.best) || known.outcome.status != Status::Wrong) continue;
      std::ranges::replace_if(result.variants, [&](const Measured& variant) { return variant.is(known); }, known);
      result.best.reset();
      progress.note(fmt::format("{} won {} and then failed a check; the same command finds another winner",
                                known.label(), result.shape.text()));
    }
  }
}

bool needs_recheck(Database& database, const Question& question, const DeviceInfo& device) {
  return std::ranges::any_of(kPrecisions, [&](Precision precision) {
    const auto choice = database.choice(question, precision);
    return choice && !choice->is_verified_on(device);
  });
}

void recheck_case(Workbench& bench, Database& database, const Question& question,
                  const std::vector<KernelPtr>& current) {
  TuneSettings settings{.kernels = {}, .effort = Effort::for_device(bench.device())};
  // So that a kernel which lost keeps its own best parameters.
  for (const Precision precision : kPrecisions) {
    const auto stored = database.choice(question, precision);
    if (!stored || !stored->selected || !fits_its_op(*stored->selected->kernel)) continue;
    if (std::ranges::count(settings.kernels, stored->selected->kernel) == 0)
      settings.kernels.push_back(stored->selected->kernel);
  }
  CaseTuner(bench, database, settings, question).recheck(current);
}

}  // namespace vkb
