#include "base/json.h"
#include "base/process.h"
#include "base/text.h"
#include "jobs/engine/guest.h"
#include "jobs/engine/served_tables.h"
#include "jobs/jobs.h"
#include "jobs/tables/open_tables.h"
#include "jobs/tuning/console.h"
#include "layer/variables.h"
#include "output/results_json.h"

namespace vkb {
namespace {

// No trouble with the winners keeps the program from running.
std::vector<std::string> stored_tables(const CommonOptions& common) {
  const std::filesystem::path database = claim_database(common.database);
  std::vector<std::string> tables;
  try {
    if (std::filesystem::exists(database)) tables = served_tables(database);
    if (tables.empty())
      print_note(fmt::format("vkbench: nothing is tuned in {}; `vkbench tune -- COMMAND` tunes for a program",
                             database.string()));
  } catch (const std::runtime_error& error) {
    print_note(fmt::format("vkbench: {}. The stored winners are not used", error.what()));
  }
  if (!common.database.empty()) return tables;
  for (const CacheMode cache : {CacheMode::Cold, CacheMode::Warm})
    std::ranges::copy(shipped_tables(cache), std::back_inserter(tables));
  return tables;
}

}  // namespace

ExitCode run_with_winners(const ExecOptions& options) {
  const auto precision = options.common.precision();
  if (!options.tables.empty() && !options.common.database.empty()) throw input_error("give --db or --table, not both");
  require_replaceable("--summary", options.summary, options.command);
  Environment environment = layer_environment();
  environment[layer::kTablesVariable] =
      path_list(options.tables.empty() ? stored_tables(options.common) : options.tables);
  if (precision) environment[layer::kPrecisionVariable] = name_of(*precision);
  if (options.force) environment[layer::kForceVariable] = "1";
  if (!options.summary.empty()) {
    write_file(
        options.summary,
        json_document({{"substituted", 0}, {"untouched", 0}, {"reused", 0}, {"shared", 0}, {"sites", Json::array()}}));
    environment[layer::kSummaryVariable] = std::filesystem::absolute(options.summary).string();
  }
  become(options.command, environment);
}

}  // namespace vkb
