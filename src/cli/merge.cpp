#include "store/merge.h"

#include "cli/command.h"
#include "cli/console.h"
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
  print_result(
      options.json
          ? fmt::format("{{\"schema\": {}, \"runs\": {}, \"new_runs\": {}, \"measurements\": {}, \"devices\": {}}}\n",
                        kJsonSchema, runs, new_runs, measurements, devices)
          : fmt::format("{} now holds {} runs, {} of them new, with {} measurements on {} devices\n", options.output,
                        runs, new_runs, measurements, devices));
  return ExitCode::Done;
}

}  // namespace

Command merge_command() {
  return make_command("merge", "Join databases from other machines or shards",
                      "vkbench merge --output fleet.db shards/*.db", merge);
}

}  // namespace vkb
