#include "store/merge.h"

#include "cli/command.h"
#include "cli/console.h"
#include "core/json.h"
#include "core/text.h"
#include "report/results_json.h"

namespace vkb {
namespace {

struct MergeFlags {
  void declare(Flags& flags) {
    flags.text("--output", "DB", output, "The database to add them to; made if it is missing", true);
    flags.texts("inputs", "DB", inputs, "The databases to join, which stay as they are");
    flags.toggle("--json", json, "Print JSON");
  }

  std::string output;
  std::vector<std::string> inputs;
  bool json = false;
};

ExitCode merge(const MergeFlags& options) {
  if (options.inputs.empty()) throw input_error("name the databases to merge into {}", options.output);
  const auto [runs, new_runs, measurements, devices] =
      merge_databases(options.output, {options.inputs.begin(), options.inputs.end()});
  const Json summary{{"schema", kJsonSchema},
                     {"runs", runs},
                     {"new_runs", new_runs},
                     {"measurements", measurements},
                     {"devices", devices}};
  print_result(options.json ? to_json_text(summary, 2) + "\n"
                            : fmt::format("{} now holds {}, {} of them new, with {} on {}\n", options.output,
                                          counted(runs, "run"), new_runs, counted(measurements, "measurement"),
                                          counted(devices, "device")));
  return ExitCode::Done;
}

}  // namespace

Command merge_command() {
  return make_command("merge", "Join databases from other machines or shards",
                      "vkbench merge --output fleet.db shards/*.db", merge);
}

}  // namespace vkb
