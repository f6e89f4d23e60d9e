#include "cli/console.h"
#include "cli/options.h"
#include "core/json.h"
#include "core/statistics.h"
#include "core/text.h"
#include "ops/registry.h"
#include "report/results_json.h"
#include "report/table.h"

namespace vkb {
namespace {

struct Options {
  void declare(Flags& flags) {
    flags.text("--case", "STRING", case_text, "The case, as test-backend-ops writes it", true);
    common.declare(flags, "f32");
    common.declare_cache(flags);
  }
  std::string case_text;
  CommonOptions common;
};

// This machine's device or, where --device names none here or there is no driver, one that the database knows.
DeviceInfo wanted_device(const std::string& wish, Database& database) {
  try {
    return choose_device(Worker().list_devices(), wish);
  } catch (const Error&) {
    if (const auto stored = stored_device(database, wish)) return *stored;
    throw;
  }
}

ExitCode lookup(const Options& options) {
  const Question question = options.common.question(parse_case(options.case_text));
  const Precision precision = options.common.precision().value_or(Precision::F32);
  const auto database = options.common.existing_database();
  if (!database) {
    throw Error(options.common.database.empty() ? ExitCode::CheckFailed : ExitCode::BadInput,
                fmt::format("there is no database at {}; `vkbench run` makes one",
                            database_path(options.common.database).string()));
  }
  const DeviceInfo device = wanted_device(options.common.device, *database);
  database->select(device);
  const auto choice = database->best(question, precision);
  if (!choice) {
    throw check_error("no {} winner with a {} cache is stored for {} on {}", name_of(precision),
                      name_of(question.cache), question.shape.text(), device.name);
  }

  const Measured& winner = choice->winner;
  Compiler compiler;
  const Planned planned = make_plan(Variants(winner.kernel, question.shape, device), winner.config, compiler);
  if (!planned.outcome.ok())
    throw check_error("the stored winner {} cannot be built: {}", winner.label(), planned.outcome.reason);
  const auto stale = staleness(*choice, device, database->current_kernels());
  if (stale) print_note(fmt::format("This winner is stale: {}. `vkbench run` renews it.", stale->reason));

  Json json = variant_json(winner);
  json.update({{"schema", kJsonSchema},
               {"case", question.shape.text()},
               {"device", device_json(device)},
               {"match", stale ? stale->match : "exact"},
               {"scratch", planned.plan.scratch},
               {"zeroed", planned.plan.zeroed},
               {"passes", passes_json(planned.plan)}});
  std::string text =
      fmt::format("{}\n{} µs, NMSE {:.1e}, class {}{}, match {}, on {}\n", winner.label(),
                  short_number(median(winner.outcome.samples_us)), winner.outcome.nmse, name_of(winner.precision),
                  winner.outcome.overflows ? " (overflows on large activations)" : "", json["match"].get<std::string>(),
                  device.name);
  for (const Pass& pass : planned.plan.passes) {
    text += fmt::format("  {}: {} x {} x {} groups on {}\n", pass.shader, pass.groups[0], pass.groups[1],
                        pass.groups[2], join(pass.bindings, ", "));
  }
  print_result(options.common.json ? to_json_text(json, 2) + "\n" : text);
  return ExitCode::Done;
}

}  // namespace

Command lookup_command() {
  return make_command("lookup", "Print the best stored configuration for a case",
                      "vkbench lookup --db results.db --case 'GATED_LINEAR_ATTN(n_seq_tokens=512)'", lookup);
}

}  // namespace vkb
