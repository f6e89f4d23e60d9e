#include "table/ranges.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/error.h"
#include "core/parallel.h"
#include "ops/registry.h"
#include "store/table_rows.h"
#include "table/probes.h"
#include "table/recipes.h"
#include "tune/trials.h"

namespace vkb {
namespace {

// Hard inputs find what ordinary ones miss as well on a small shape as on a large one.
constexpr int64_t kHardInputsUpToBytes = 32 << 20;
constexpr uint64_t kSeedOffset = 3000;

Outcome check_probe(Workbench& bench, const Measured& variant, const Probe& probe, uint64_t seed, bool thorough) {
  if (!thorough && tensor_bytes(probe.shape) > kHardInputsUpToBytes) {
    return bench.check(ordinary_problem(probe.shape, seed), probe.plan, {.on_device = true});
  }
  std::vector<Candidate> candidate{{{variant.kernel, variant.config, variant.precision}, probe.plan}};
  check_on_all_inputs(bench, probe.shape, seed, {.on_device = thorough, .repeats = 2}, candidate);
  return candidate.front().outcome;
}

void verify_range(Workbench& bench, Database& database, const RangeRequest& request, const std::vector<Probe>& probes) {
  // Not stored, since it may only have been too slow to compile.
  if (probes.empty()) return;
  const auto& [question, variant] = request;
  TableRows rows(database);
  const uint64_t seed = question.seed + kSeedOffset;
  const bool confirmed = rows.confirmed(question.shape, variant).has_value();
  VerifiedRange range;
  for (const Probe& probe : probes) {
    bench.progress().status(fmt::format("{} at {}", variant.label(), probe.shape.text()));
    const bool is_tuned = &probe == &probes.front();
    const Outcome outcome = check_probe(bench, variant, probe, seed, is_tuned && !confirmed);
    if (outcome.ok()) {
      range.probes.push_back(probe.shape);
      range.overflows = range.overflows || outcome.overflows;
    } else if (is_tuned || outcome.status != Status::Skipped) {
      database.record({probe.shape, question.cache, seed}, Stage::Verify,
                      {variant.kernel, variant.config, variant.precision, outcome});
      bench.progress().note(fmt::format("{} gets no range: at {}, {}: {}", variant.label(), probe.shape.text(),
                                        name_of(outcome.status), outcome.reason));
      range.probes.resize(is_tuned ? 0 : 1);
      break;
    }
  }
  rows.add_range(question.shape, variant, range);
}

}  // namespace

void verify_ranges(Workbench& bench, Database& database, const std::vector<RangeRequest>& requests) {
  std::vector<const RangeRequest*> open;
  for (const RangeRequest& request : requests) {
    const auto same = [&](const RangeRequest* other) {
      return other->question.shape == request.question.shape && other->variant.is(request.variant);
    };
    if (std::ranges::none_of(open, same) && !TableRows(database).range(request.question.shape, request.variant))
      open.push_back(&request);
  }
  // A few at a time, so that compiling has all the cores and an interruption loses little.
  for (size_t first = 0; first < open.size(); first += bench.jobs()) {
    std::vector<std::vector<Probe>> probes(std::min(bench.jobs(), open.size() - first));
    bench.progress().status("choosing the shapes to verify");
    parallel_for(
        probes.size(),
        [&](size_t i) {
          probes[i] =
              range_probes(open[first + i]->variant, open[first + i]->question.shape, bench.device(), bench.compiler());
        },
        bench.jobs());
    std::vector<const Plan*> plans;
    for (const auto& of_one : probes) {
      for (const Probe& probe : of_one) plans.push_back(&probe.plan);
    }
    bench.prepare(plans);
    for (size_t i = 0; i < probes.size(); ++i) {
      const RangeRequest& request = *open[first + i];
      bench.progress().note(fmt::format("range {}/{}: {} at {} shapes around {}", first + i + 1, open.size(),
                                        request.variant.kernel->name, probes[i].size(), request.question.shape.text()));
      try {
        verify_range(bench, database, request, probes[i]);
      } catch (const Error& error) {
        // A reference that cannot be had costs this range, and not the others.
        if (error.code() == ExitCode::Environment) throw;
        bench.progress().note(
            fmt::format("{} gets no range: {}. For an op of your own, `vkbench run --kernel FILE --ranges` uses the "
                        "manifest's reference",
                        request.variant.label(), error.what()));
      }
    }
  }
}

}  // namespace vkb
