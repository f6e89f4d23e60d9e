#include "jobs/tuning/trials.h"

#include <algorithm>

#include "base/error.h"
#include "ops/registry.h"

namespace vkb {
namespace {

constexpr size_t kMaxVerified = 100'000;
constexpr size_t kVerifyBatch = 256;

// The candidates' plans at one shape, and what has become of them there.
class Trial {
 public:
  Trial(Workbench& bench, Neighbour place, uint64_t seed, std::vector<Candidate> candidates, bool sparse = false)
      : bench_(bench), place_(std::move(place)), seed_(seed), candidates_(std::move(candidates)), sparse_(sparse) {}

  const Case& shape() const { return place_.shape; }
  std::vector<Candidate>& candidates() { return candidates_; }

  void check_ordinary(const CheckRequest& request) { check(0, request, false); }
  void check_memory() { check(0, {}, true); }

  // Where indices are inputs, accesses change with them; hence `with_memory`.
  void check_hard(const CheckRequest& request, const Exemptions& exemptions, bool with_memory = false) {
    for (size_t index = 1; index < kinds_.size(); ++index) {
      if (exemptions.contains(kinds_[index].name) || !(place_.on_all_inputs || kinds_[index].shows_edges)) continue;
      try {
        check(index, request, false);
        if (with_memory) check(index, {}, true);
      } catch (const Error& error) {
        // A user's reference may refuse them.
        if (error.code() != ExitCode::BadInput) throw;
        bench_.progress().note(fmt::format("nothing was checked on {} inputs: {}", kinds_[index].name, error.what()));
      }
    }
  }

 private:
  void check(size_t kind, const CheckRequest& request, bool instrumented) {
    const Problem problem{shape().text(), kinds_[kind].name, seed_ + kind, sparse_ || kind > 0};
    for (Candidate& candidate : candidates_) {
      if (!candidate.outcome.ok() || (kinds_[kind].has_outliers && candidate.precision == Precision::I8)) continue;
      bench_.progress().status(fmt::format("checking {} on {} inputs", candidate.label(), problem.input_kind));
      const Outcome checked =
          bench_.check(problem, instrumented ? as_instrumented(candidate.plan) : candidate.plan, request);
      if (checked.ok()) {
        candidate.outcome.nmse = std::max(candidate.outcome.nmse, checked.nmse);
      } else if (instrumented && checked.status == Status::Skipped) {
        bench_.progress().note(fmt::format("{}: {}", candidate.label(), checked.reason));
      } else {
        candidate.outcome = checked;
      }
    }
  }

  Workbench& bench_;
  Neighbour place_;
  uint64_t seed_;
  std::vector<Candidate> candidates_;
  bool sparse_;
  std::vector<InputKind> kinds_ = find_op(place_.shape.op()).input_kinds();
};

// The op's own, and one with another value of each real key: at a scale of 1, a kernel that forgets it looks right.
std::vector<Neighbour> neighbours_of(const Case& shape) {
  const Op& op = find_op(shape.op());
  std::vector<Neighbour> all = op.neighbours(shape);
  if (all.empty() || !op.description().has_ranges(shape)) return all;
  Case scaled = all.front().shape;
  for (const std::string& key : op.description().scalars) scaled = scaled.with(key, shape.real(key) / 4);
  if (scaled != all.front().shape) all.push_back({scaled});
  return all;
}

bool reads_indices(const Case& shape) {
  return std::ranges::count(find_op(shape.op()).signature(shape).sources, &kI32, &Layout::type) > 0;
}

// All that follows a first plain run at a shape other than the tuned one.
void check_beside(Trial& trial, const Exemptions& exemptions) {
  trial.check_ordinary({.repeats = kStartCount});
  trial.check_memory();
  trial.check_hard({}, exemptions, reads_indices(trial.shape()));
}

// With every pipeline that they and the instrumented runs need, created in one go.
std::vector<Trial> neighbouring_trials(Workbench& bench, const Case& shape, uint64_t seed,
                                       const std::vector<Candidate*>& standing) {
  std::vector<Measured> variants;
  std::vector<Plan> plans;
  for (const Candidate* candidate : standing) {
    variants.push_back(*candidate);
    plans.push_back(as_instrumented(candidate->plan));
  }
  std::vector<Trial> trials;
  for (const Neighbour& neighbour : neighbours_of(shape)) {
    try {
      trials.emplace_back(bench, neighbour, seed, bench.plan(variants, neighbour.shape));
    } catch (const Error& error) {
      throw Error(error.code(), fmt::format("{}, at the neighbouring shape {}", error.what(), neighbour.shape.text()));
    }
    for (const Candidate& there : trials.back().candidates()) {
      if (there.outcome.ok()) plans.insert(plans.end(), {as_instrumented(there.plan), there.plan});
    }
  }
  bench.prepare(plans);
  return trials;
}

}  // namespace

std::vector<ShapeFailure> check_fully(Workbench& bench, const Case& shape, uint64_t seed,
                                      std::vector<Candidate>& candidates, const Exemptions& exemptions) {
  Trial tuned(bench, {shape}, seed, std::move(candidates));
  tuned.check_ordinary({.on_device = true, .repeats = bench.device().is_cpu() ? kStartCount : 2 * kStartCount});
  // Once on the host too, so that nothing rests on the device's own word alone.
  tuned.check_ordinary({});
  tuned.check_hard({.on_device = true, .repeats = 2}, exemptions);

  std::vector<Candidate*> standing;
  for (Candidate& candidate : tuned.candidates()) {
    if (candidate.outcome.ok()) standing.push_back(&candidate);
  }
  std::vector<ShapeFailure> failures;
  for (Trial& trial : neighbouring_trials(bench, shape, seed, standing)) {
    for (size_t i = 0; i < standing.size(); ++i) {
      if (!standing[i]->outcome.ok()) trial.candidates()[i].outcome.status = Status::Skipped;
    }
    try {
      check_beside(trial, exemptions);
    } catch (const Error& error) {
      // The neighbour may be just too large for the device, or unknown to a user's reference.
      if (error.code() != ExitCode::BadInput) throw;
      bench.progress().note(
          fmt::format("nothing was checked at the neighbouring shape {}: {}", trial.shape().text(), error.what()));
    }
    for (size_t i = 0; i < standing.size(); ++i) {
      const Outcome& outcome = trial.candidates()[i].outcome;
      if (outcome.ok() || outcome.status == Status::Skipped) continue;
      failures.emplace_back(trial.shape(), trial.candidates()[i]);
      standing[i]->outcome = {outcome.status,
                              fmt::format("at the neighbouring shape {}: {}", trial.shape().text(), outcome.reason)};
    }
  }
  tuned.check_memory();
  candidates = std::move(tuned.candidates());
  return failures;
}

Exemptions failed_kinds(Workbench& bench, const Case& shape, uint64_t seed, const Candidate& candidate) {
  const Op& op = find_op(shape.op());
  std::vector<std::pair<Case, Plan>> places{{shape, candidate.plan}};
  for (const Neighbour& neighbour : neighbours_of(shape)) {
    Candidate there = bench.build({candidate}, neighbour.shape).front();
    if (there.outcome.ok()) places.emplace_back(neighbour.shape, std::move(there.plan));
  }
  const std::vector<InputKind> kinds = op.input_kinds();
  Exemptions failed;
  for (size_t index = 1; index < kinds.size(); ++index) {
    const auto fails_at = [&](const auto& place) {
      return !bench.check({place.first.text(), kinds[index].name, seed + index, true}, place.second, {}).ok();
    };
    if (std::ranges::any_of(places, fails_at)) failed.insert(kinds[index].name);
  }
  return failed;
}

ProbeVerdict check_at_probe(Workbench& bench, const Neighbour& probe, uint64_t seed, const Candidate& candidate) {
  Trial trial(bench, probe, seed, {candidate}, true);
  const Outcome& outcome = trial.candidates().front().outcome;
  const CheckRequest once{.on_device = true};
  trial.check_ordinary(once);
  if (!outcome.ok()) return {outcome, true};
  trial.check_ordinary({.on_device = true, .repeats = kStartCount});
  trial.check_memory();
  // At an edge, inputs that show edges are as plain as any.
  if (!probe.on_all_inputs && outcome.ok()) {
    trial.check_hard(once, {});
    return {outcome, true};
  }
  trial.check_hard(once, {});
  return {outcome, false};
}

std::vector<Measured> sample_field(const Field& field, const Question& question, std::optional<Precision> precision,
                                   std::optional<size_t> budget) {
  const size_t most = budget.value_or(kMaxVerified + 1);
  const auto strategy = make_strategy(budget ? "random" : "exhaustive", field.spaces(precision), most, question.seed);
  std::vector<Measured> chosen;
  for (const Measured& variant : field.defaults()) {
    const auto place = field.locate(variant);
    if (!place || chosen.size() == most || precision.value_or(variant.precision) != variant.precision) continue;
    strategy->observe(*place, std::nullopt);
    chosen.push_back(variant);
  }
  for (const Proposal& proposal : strategy->propose(most - chosen.size())) chosen.push_back(field.variant_at(proposal));
  if (!budget && chosen.size() > kMaxVerified) {
    throw input_error("{} has more than {} variants; verify a sample with --budget", question.shape.text(),
                      kMaxVerified);
  }
  return chosen;
}

std::vector<Measured> verify_field(Workbench& bench, const Field& field, const Question& question,
                                   std::optional<Precision> precision, std::optional<size_t> budget) {
  // One that the device or the compiler turns down uses no budget, so more are drawn.
  const std::vector<Measured> chosen =
      sample_field(field, question, precision, budget ? std::optional(8 * *budget + 64) : budget);
  const size_t wanted = std::min(budget.value_or(chosen.size()), chosen.size());
  size_t checked = 0;
  std::vector<Measured> results;
  for (auto begin = chosen.begin(); begin != chosen.end() && checked < wanted;) {
    const auto end =
        begin + std::min(static_cast<ptrdiff_t>(std::min(kVerifyBatch, wanted - checked)), chosen.end() - begin);
    bench.progress().status(fmt::format("compiling; {} of {} variants checked", checked, wanted));
    std::vector<Candidate> batch = bench.build({begin, end}, question.shape);
    check_fully(bench, question.shape, question.seed, batch);
    checked += std::ranges::count_if(batch, [](const Candidate& one) { return one.outcome.status != Status::Skipped; });
    results.insert(results.end(), batch.begin(), batch.end());
    begin = end;
  }
  for (Measured& variant : field.pruned()) {
    if (precision.value_or(variant.precision) == variant.precision) results.push_back(std::move(variant));
  }
  return results;
}

}  // namespace vkb
