#include "store/merge.h"
#include "base/json.h"
#include "base/text.h"
#include "jobs/jobs.h"
#include "jobs/tuning/console.h"
#include "output/results_json.h"

namespace vkb {

ExitCode merge_files(const MergeOptions& options) {
  if (options.inputs.empty()) throw input_error("name the databases to merge into {}", options.output);
  const auto [runs, new_runs, measurements, devices] =
      merge_databases(options.output, {options.inputs.begin(), options.inputs.end()});
  const Json summary{{"runs", runs}, {"new_runs", new_runs}, {"measurements", measurements}, {"devices", devices}};
  print_result(options.json ? json_document(summary)
                            : fmt::format("{} now holds {}, {} of them new, with {} on {}\n", options.output,
                                          counted(runs, "run"), new_runs, counted(measurements, "measurement"),
                                          counted(devices, "device")));
  return ExitCode::Done;
}

}  // namespace vkb
