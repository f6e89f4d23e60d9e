#include "tune/trials.h"

#include <algorithm>

#include "core/error.h"
#include "ops/registry.h"

namespace vkb {
namespace {

constexpr size_t kMaxVerified = 100'000;
constexpr size_t kVerifyBatch = 256;

}  // namespace

void check_on_all_inputs(Workbench& bench, const Case& shape, uint64_t seed, const CheckRequest& request,
                         std::vector<Candidate>& candidates) {
  const std::vector<InputKind> kinds = find_op(shape.op()).input_kinds();
  for (size_t index = kinds.size(); index-- > 0;) {
    const Problem problem{shape.text(), kinds[index].name, seed + index};
    for (Candidate& candidate : candidates) {
      if (!candidate.outcome.ok()) continue;
      bench.progress().status(fmt::format("checking {} on {} inputs", candidate.label(), problem.input_kind));
      const Outcome checked = bench.check(problem, candidate.plan, request);
      if (checked.ok()) {
        candidate.outcome.overflows = candidate.outcome.overflows || checked.overflows;
        candidate.outcome.nmse = std::max(candidate.outcome.nmse, checked.nmse);
      } else {
        candidate.outcome = checked;
      }
    }
  }
}

std::vector<std::pair<Case, Measured>> check_on_neighbours(Workbench& bench, const Case& shape, uint64_t seed,
                                                           std::vector<Candidate>& candidates) {
  const Op& op = find_op(shape.op());
  std::vector<std::pair<Case, Measured>> failures;
  for (const Case& neighbour : op.neighbours(shape)) {
    std::vector<Candidate*> standing;
    std::vector<Measured> variants;
    for (Candidate& candidate : candidates) {
      if (!candidate.outcome.ok()) continue;
      standing.push_back(&candidate);
      variants.push_back(candidate);
    }
    std::vector<Candidate> there;
    try {
      there = bench.build(variants, neighbour);
    } catch (const Error& error) {
      throw Error(error.code(), fmt::format("{}, at the neighbouring shape {}", error.what(), neighbour.text()));
    }
    try {
      check_on_all_inputs(bench, neighbour, seed, {}, there);
    } catch (const Error& error) {
      // The neighbour may be just too large for the device, or unknown to a user's reference.
      if (error.code() != ExitCode::BadInput) throw;
      bench.progress().note(fmt::format("the finalists were not checked at the neighbouring shape {}: {}",
                                        neighbour.text(), error.what()));
    }
    for (size_t i = 0; i < there.size(); ++i) {
      const Outcome& outcome = there[i].outcome;
      if (outcome.ok() || outcome.status == Status::Skipped) continue;
      failures.emplace_back(neighbour, there[i]);
      standing[i]->outcome = {outcome.status,
                              fmt::format("at the neighbouring shape {}: {}", neighbour.text(), outcome.reason)};
    }
  }
  return failures;
}

std::vector<Measured> verify_field(Workbench& bench, const Field& field, const Question& question,
                                   std::optional<Precision> precision, std::optional<size_t> budget) {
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

  std::vector<Measured> results;
  for (auto begin = chosen.begin(); begin != chosen.end();) {
    const auto end = begin + std::min<ptrdiff_t>(kVerifyBatch, chosen.end() - begin);
    bench.progress().status(fmt::format("compiling; {} of {} variants checked", results.size(), chosen.size()));
    std::vector<Candidate> batch = bench.build({begin, end}, question.shape);
    check_on_all_inputs(bench, question.shape, question.seed, {.on_device = false, .repeats = 2}, batch);
    results.insert(results.end(), batch.begin(), batch.end());
    begin = end;
  }
  for (Measured& variant : field.pruned()) {
    if (precision.value_or(variant.precision) == variant.precision) results.push_back(std::move(variant));
  }
  return results;
}

}  // namespace vkb
