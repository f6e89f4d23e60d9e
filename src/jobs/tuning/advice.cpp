#include "jobs/tuning/advice.h"

#include <algorithm>
#include <cmath>

#include "jobs/tuning/trials.h"
#include "search/confirm.h"

namespace vkb {
namespace {

// Times move by this much from one process to the next, so less is not worth a maintainer's patch.
constexpr double kWorthwhileGain = 1.03;
constexpr size_t kMaxContenders = 8;
constexpr uint64_t kSeedOffset = 2000;

std::vector<Config> screening_winners(const Kernel& kernel, Database& database, const Question& how,
                                      const std::vector<CaseResult>& results) {
  std::vector<Config> configs;
  for (const CaseResult& result : results) {
    const auto fastest_of = [&](std::vector<Measured> variants) -> std::optional<Config> {
      std::erase_if(variants, [&](const Measured& variant) {
        return variant.kernel->source_hash != kernel.source_hash || variant.precision != result.precision ||
               !variant.outcome.ok();
      });
      if (variants.empty()) return std::nullopt;
      return std::ranges::min(variants, {}, [](const Measured& one) { return median(one.outcome.samples_us); }).config;
    };
    auto fastest = fastest_of(result.variants);
    // A shader that breaks its class has no variant left standing, and its constants still matter to its engine.
    if (!fastest) fastest = fastest_of(database.screened({result.shape, how.cache}));
    if (fastest && configs.size() < kMaxContenders && std::ranges::count(configs, *fastest) == 0)
      configs.push_back(*fastest);
  }
  return configs;
}

// The default, in the contender's precision class: trading precision is another decision than changing a constant.
Config default_beside(const Variants& variants, const Config& contender) {
  Config config = variants.default_config();
  for (const std::string& name : variants.kernel().precision.names()) {
    if (contender.contains(name)) config[name] = contender.at(name);
  }
  return config;
}

class Adviser {
 public:
  Adviser(Workbench& bench, Database& database, const Effort& effort, const KernelPtr& kernel,
          const std::vector<Config>& contenders)
      : bench_(bench), database_(database), effort_(effort), advice_{kernel} {
    for (const Config& config : contenders) advice_.changes.push_back({config});
  }

  void visit(const Question& question) {
    const Variants variants(advice_.kernel, question.shape, bench_.device());
    if (variants.unfit()) return;
    std::vector<Measured> field;
    const auto enter = [&](const Config& config) {
      const size_t index = std::ranges::find(field, config, &Measured::config) - field.begin();
      if (index == field.size()) field.push_back({advice_.kernel, config, variants.precision(config)});
      return index;
    };
    std::set<size_t> defaults;
    std::vector<std::pair<size_t, size_t>> pairs;
    for (const Advice::Change& change : advice_.changes) {
      const size_t standard = enter(default_beside(variants, change.config));
      pairs.emplace_back(standard, enter(change.config));
      defaults.insert(standard);
    }
    if (defaults.empty()) defaults.insert(enter(variants.default_config()));

    const std::vector<Candidate> measured = measure(question, field, defaults);
    for (const size_t index : defaults) advice_.defaults.emplace_back(question.shape, measured[index]);
    for (size_t i = 0; i < pairs.size(); ++i) {
      advice_.changes[i].effects.push_back(effect(question.shape, measured[pairs[i].first], measured[pairs[i].second]));
    }
  }

  Advice result() && {
    advice_.changes = worthwhile(std::move(advice_.changes));
    return std::move(advice_);
  }

 private:
  // A change must be right wherever the default of its class is.
  void check_class_of(const Candidate& standard, const Question& question, std::vector<Candidate>& candidates) {
    const Exemptions exempt =
        standard.outcome.ok() ? failed_kinds(bench_, question.shape, question.seed, standard) : Exemptions{};
    advice_.fails_on.insert(exempt.begin(), exempt.end());
    const std::vector<Measured> known = exempt.empty() ? database_.known(question) : std::vector<Measured>{};
    std::vector<Candidate> fresh;
    for (Candidate& candidate : candidates) {
      if (candidate.precision != standard.precision) continue;
      for (const Measured& earlier : known) {
        if (candidate.is(earlier) && !earlier.outcome.ok()) candidate.outcome = earlier.outcome;
      }
      if (candidate.outcome.ok()) fresh.push_back(candidate);
    }
    check_fully(bench_, question.shape, question.seed, fresh, exempt);
    for (const Candidate& checked : fresh) {
      std::ranges::find(candidates, checked.config, &Candidate::config)->outcome = checked.outcome;
      if (!checked.outcome.ok()) database_.record(question, Stage::Verify, checked);
    }
  }

  std::vector<Candidate> measure(const Question& question, const std::vector<Measured>& field,
                                 const std::set<size_t>& defaults) {
    std::vector<Candidate> candidates = bench_.build(field, question.shape);
    for (const size_t index : defaults) check_class_of(Candidate(candidates[index]), question, candidates);
    const Problem problem = ordinary_problem(question.shape, question.seed);
    const auto timed = run_rounds(candidates.size(), effort_.rounds, question.seed, [&](size_t i, uint32_t batch) {
      if (!candidates[i].outcome.ok()) return candidates[i].outcome;
      return bench_.time(problem, candidates[i].plan, {.cache = question.cache, .batch = batch});
    });
    for (size_t i = 0; i < candidates.size(); ++i) {
      const Outcome checked = std::exchange(candidates[i].outcome, timed[i]);
      candidates[i].outcome.nmse = checked.nmse;
      if (checked.ok() && !timed[i].ok()) database_.record(question, Stage::Verify, candidates[i]);
    }
    return candidates;
  }

  static Advice::Effect effect(const Case& shape, const Measured& standard, const Measured& changed) {
    Advice::Effect result{shape, changed.config};
    std::erase_if(result.differences,
                  [&](const auto& entry) { return std::ranges::count(standard.config, entry) > 0; });
    if (!changed.outcome.ok() || !standard.outcome.ok()) {
      result.verdict = Advice::Verdict::Unusable;
      result.reason = changed.outcome.ok() ? "the default failed" : changed.outcome.reason;
    } else {
      result.gain = estimate_ratio(standard.outcome.samples_us, changed.outcome.samples_us);
      result.verdict = result.gain.low > kWorthwhileGain        ? Advice::Verdict::Faster
                       : result.gain.high < 1 / kWorthwhileGain ? Advice::Verdict::Slower
                                                                : Advice::Verdict::Same;
    }
    return result;
  }

  Workbench& bench_;
  Database& database_;
  Effort effort_;
  Advice advice_;
};

}  // namespace

std::vector<Advice::Change> worthwhile(std::vector<Advice::Change> changes) {
  std::vector<Advice::Change> chosen;
  std::vector<double> reached(changes.empty() ? 0 : changes.front().effects.size(), 1);
  const auto further_gain = [&](const Advice::Change& change) {
    double sum = 0;
    for (size_t i = 0; i < reached.size(); ++i) {
      const Advice::Effect& effect = change.effects[i];
      if (effect.verdict == Advice::Verdict::Faster && effect.gain.low > reached[i] * kWorthwhileGain)
        sum += std::log(effect.gain.median / reached[i]);
    }
    return sum;
  };
  while (true) {
    const auto best = std::ranges::max_element(changes, {}, further_gain);
    if (best == changes.end() || further_gain(*best) == 0) return chosen;
    for (size_t i = 0; i < reached.size(); ++i) {
      if (best->effects[i].verdict == Advice::Verdict::Faster)
        reached[i] = std::max(reached[i], best->effects[i].gain.median);
    }
    chosen.push_back(*best);
  }
}

std::vector<Advice> advise(Workbench& bench, Database& database, const TuneSettings& settings, const Question& how,
                           const std::vector<CaseResult>& results) {
  std::vector<Advice> all;
  for (const KernelPtr& kernel : settings.kernels) {
    if (kernel->engine.empty()) continue;
    Adviser adviser(bench, database, settings.effort, kernel, screening_winners(*kernel, database, how, results));
    for (size_t i = 0; i < results.size(); ++i) {
      const Case& shape = results[i].shape;
      if (shape.op() != kernel->op || (i > 0 && results[i - 1].shape == shape)) continue;
      bench.progress().status("holding the best constants against the defaults at " + shape.text());
      adviser.visit({shape, how.cache, how.seed + kSeedOffset});
    }
    if (Advice advice = std::move(adviser).result(); !advice.defaults.empty()) all.push_back(std::move(advice));
  }
  return all;
}

}  // namespace vkb
