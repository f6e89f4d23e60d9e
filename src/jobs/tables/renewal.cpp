#include "jobs/tables/renewal.h"

#include <algorithm>

#include "base/error.h"
#include "jobs/tuning/tuner.h"
#include "ops/registry.h"
#include "plan/translation.h"

namespace vkb {
namespace {

// Those of a user's op that has changed since are left out.
std::vector<Case> stored_cases(Database& database, CacheMode cache,
                               const std::function<bool(const std::string&)>& wanted) {
  std::vector<Case> cases;
  for (const std::string& text : database.tuned_cases(cache)) {
    try {
      if (wanted(text)) cases.push_back(parse_case(text));
    } catch (const Error&) {
      continue;
    }
  }
  return cases;
}

bool spans(const VerifiedRange& range, const Case& shape) {
  std::vector<lookup::Slots> probes;
  for (const Case& probe : range) probes.push_back(slots_of(probe));
  const lookup::Slots asked = slots_of(shape);
  for (size_t i = 0; !probes.empty() && i < slot_names(op_keys(shape.op())).size(); ++i) {
    const auto [low, high] = std::ranges::minmax(probes, {}, [&](const lookup::Slots& slots) { return slots[i]; });
    if (asked[i] < low[i] || asked[i] > high[i]) return false;
  }
  return !probes.empty();
}

}  // namespace

void renew_winners(Database& database, const TableRequest& request, const DeviceInfo& device, const Renewal& how) {
  if (!request.wants_device(device)) return;
  database.select(device);
  const std::vector<Case> cases = stored_cases(database, request.cache, request.wants_case);
  std::vector<Case> stale = cases;
  std::erase_if(stale, [&](const Case& shape) { return !needs_recheck(database, {shape, request.cache}, device); });
  if (stale.empty() && (!how.with_ranges || unverified_ranges(database, request, device).empty())) return;

  WorkerOptions options = how.worker;
  options.timing = !stale.empty();
  auto worker = std::make_unique<Worker>(options);
  worker->open(device);
  database.begin_unsaved_run_if_read_only(how.command);
  const std::vector<KernelPtr> current = database.current_kernels();
  Lanes lanes(std::move(worker), lane_count(device, cases, options.jobs), how.progress);
  lanes.for_each(stale.size(), [&](Workbench& bench, size_t i) {
    const Case& shape = stale[i];
    bench.progress().note(fmt::format("Checking the stored winner of {} again on {}", shape.text(), device.name));
    try {
      recheck_case(bench, database, {shape, request.cache, 1}, current);
    } catch (const Error& error) {
      // A reference that cannot be had costs this case, and not the others.
      if (error.code() == ExitCode::Environment) throw;
      bench.progress().note(fmt::format("It cannot be checked: {}", error.what()));
    }
  });
  const auto ranges = how.with_ranges ? unverified_ranges(database, request, device) : std::vector<RangeRequest>{};
  if (!ranges.empty()) how.progress.note(fmt::format("Verifying the shapes around the winners on {}", device.name));
  verify_ranges(lanes, database, ranges);
}

std::optional<Case> former_lender(Database& database, const Question& question) {
  std::vector<Case> cases = stored_cases(
      database, question.cache, [&](const std::string& text) { return text.starts_with(question.shape.op() + "("); });
  std::ranges::stable_sort(cases, {}, [&](const Case& tuned) { return question.shape.distance(tuned); });
  const auto found = std::ranges::find_if(
      cases, [&](const Case& tuned) { return spans(TableRows(database).any_range(tuned), question.shape); });
  return found == cases.end() ? std::nullopt : std::optional(*found);
}

}  // namespace vkb
