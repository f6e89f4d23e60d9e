#include "base/json.h"
#include "jobs/engine/profiling.h"
#include "jobs/jobs.h"
#include "jobs/tuning/console.h"
#include "output/results_json.h"

namespace vkb {
namespace {

// The rows of each device get the share of its ceilings, and the times of its stored winners.
void compare_with_known(Profile& profile, Database* database) {
  const auto is_known = [](const ProfileRow& row) { return row.shape.has_value(); };
  if (std::ranges::none_of(profile.rows, is_known)) return;
  for (const DeviceInfo& device : local_devices()) {
    std::optional<Ceilings> ceilings;
    for (ProfileRow& row : profile.rows) {
      if (!row.shape || !device.unusable.empty() || !is_seen_as(device, row.device)) continue;
      if (!ceilings) {
        Worker worker;
        worker.open(device);
        ceilings = worker.ceilings();
      }
      if (row.median_us > 0) row.rate = throughput(*row.shape, row.median_us, *ceilings);
      if (!database) continue;
      database->select(device);
      if (const auto choice = database->best({*row.shape, CacheMode::Cold}, row.precision))
        row.tuned_us = median(choice->winner.outcome.samples_us);
    }
  }
}

}  // namespace

ExitCode profile_program(const ProfileOptions& options) {
  if (!options.trace.empty() && !std::filesystem::is_directory(std::filesystem::absolute(options.trace).parent_path()))
    throw input_error("--trace {} is in a folder that does not exist", options.trace);
  require_replaceable("--trace", options.trace, options.command);
  const auto database = options.common.existing_database();
  const Visit visit({options.command}, {{"job", "profile"}, {"trace", !options.trace.empty()}});
  Profile profile = read_profile(visit);
  try {
    compare_with_known(profile, database.get());
  } catch (const Error& error) {
    print_note(fmt::format("The ceilings could not be measured: {}", error.what()));
  }
  print_result(options.common.json ? json_document(profile_json(profile)) : profile_text(profile));
  if (profile.rows.empty()) throw check_error("{}", why_empty(visit, options.command[0]));
  if (!options.trace.empty()) write_file(options.trace, read_trace(visit));
  if (!visit.failure().empty()) throw check_error("{}", visit.failure());
  return ExitCode::Done;
}

}  // namespace vkb
