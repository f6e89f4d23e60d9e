#include "jobs/tables/ranges.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/parallel.h"
#include "jobs/tables/probes.h"
#include "jobs/tables/recipes.h"
#include "jobs/tuning/trials.h"
#include "ops/registry.h"
#include "store/table_rows.h"

namespace vkb {
namespace {

constexpr uint64_t kSeedOffset = 3000;

void verify_range(Workbench& bench, Database& database, const RangeRequest& request, const std::vector<Probe>& probes) {
  // Not stored, since it may only have been too slow to compile.
  if (probes.empty()) return;
  const auto& [question, variant, along] = request;
  TableRows rows(database);
  const uint64_t seed = question.seed + kSeedOffset;
  const auto candidate_at = [&](const Probe& probe) {
    return Candidate{{request.variant.kernel, request.variant.config, request.variant.precision}, probe.plan};
  };
  const auto record = [&](const Case& shape, const Outcome& failure) {
    database.record({shape, request.question.cache, seed}, Stage::Verify,
                    {request.variant.kernel, request.variant.config, request.variant.precision, failure});
  };
  const auto note = [&](const char* verdict, const Case& shape, const Outcome& failure) {
    bench.progress().note(fmt::format("{} {}: at {}, {}: {}", request.variant.label(), verdict, shape.text(),
                                      name_of(failure.status), failure.reason));
  };

  // A default that was never a finalist on this device.
  if (!rows.confirmed(question.shape, variant)) {
    std::vector<Candidate> tuned{candidate_at(probes.front())};
    check_fully(bench, question.shape, seed, tuned);
    if (!tuned.front().outcome.ok()) {
      record(question.shape, tuned.front().outcome);
      note("is left out", question.shape, tuned.front().outcome);
      rows.add_range(question.shape, variant, {}, {});
      return;
    }
  }
  VerifiedRange range{question.shape};
  for (const Probe& probe : std::span(probes).subspan(1)) {
    bench.progress().status(fmt::format("{} at {}", variant.label(), probe.shape.text()));
    const auto [outcome, blames_shape] = check_at_probe(bench, probe, seed, candidate_at(probe));
    if (outcome.ok() && probe.in_range) range.push_back(probe.shape);
    // One that is too large for the device only narrows the range. Any other that cannot be run leaves a doubt.
    const bool is_skipped = outcome.status == Status::Skipped;
    if (outcome.ok() || (is_skipped && tensor_bytes(probe.shape) > tensor_bytes(question.shape))) continue;
    record(probe.shape, outcome);
    const bool is_refuted = !blames_shape && outcome.status == Status::Wrong;
    if (is_refuted)
      record(question.shape, {outcome.status, fmt::format("at {}: {}", probe.shape.text(), outcome.reason)});
    note(is_refuted ? "is no winner" : "gets no range", probe.shape, outcome);
    range.resize(is_refuted ? 0 : 1);
    break;
  }
  rows.add_range(question.shape, variant, range, range.empty() ? std::vector<std::string>{} : along);
}

std::vector<RangeRequest> open_requests(Database& database, const std::vector<RangeRequest>& requests) {
  std::vector<RangeRequest> open;
  for (const RangeRequest& request : requests) {
    const auto same = [&](const RangeRequest& other) {
      return other.question.shape == request.question.shape && other.variant.is(request.variant);
    };
    if (std::ranges::none_of(open, same) &&
        !TableRows(database).has_range(request.question.shape, request.variant, request.along))
      open.push_back(request);
  }
  return open;
}

// A few at a time, so that compiling has all the cores and an interruption loses little.
void verify_group(Workbench& bench, Database& database, const std::vector<RangeRequest>& open, size_t first,
                  size_t most, double deadline) {
  if (now_seconds() >= deadline) return;
  std::vector<std::vector<Probe>> probes(std::min(most, open.size() - first));
  bench.progress().status("choosing the shapes to verify");
  const auto find_probes = [&](size_t i) {
    const auto& [question, variant, along] = open[first + i];
    probes[i] = range_probes(variant, question.shape, bench.device(), bench.compiler(), along);
  };
  bench.compile_aside([&] { parallel_for(probes.size(), find_probes, bench.jobs()); });
  std::vector<Plan> plans;
  for (const auto& of_one : probes) {
    for (const Probe& probe : of_one) plans.insert(plans.end(), {as_instrumented(probe.plan), probe.plan});
  }
  bench.prepare(plans);
  for (size_t i = 0; i < probes.size() && now_seconds() < deadline; ++i) {
    const RangeRequest& request = open[first + i];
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

}  // namespace

void verify_ranges(Workbench& bench, Database& database, const std::vector<RangeRequest>& requests, double deadline) {
  const std::vector<RangeRequest> open = open_requests(database, requests);
  for (size_t first = 0; first < open.size(); first += bench.jobs())
    verify_group(bench, database, open, first, bench.jobs(), deadline);
}

void verify_ranges(Lanes& lanes, Database& database, const std::vector<RangeRequest>& requests, double deadline) {
  const std::vector<RangeRequest> open = open_requests(database, requests);
  // Lanes fill the cores without groups, and end together.
  const size_t most = lanes.count() > 1 ? 1 : lanes.bench().jobs();
  lanes.for_each((open.size() + most - 1) / most, [&](Workbench& bench, size_t group) {
    verify_group(bench, database, open, group * most, most, deadline);
  });
}

}  // namespace vkb
