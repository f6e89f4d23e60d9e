#include "search/replay.h"
#include "base/json.h"
#include "base/text.h"
#include "jobs/jobs.h"
#include "jobs/options.h"
#include "jobs/tuning/console.h"
#include "ops/registry.h"
#include "output/results_json.h"
#include "output/table.h"
#include "search/recorded_space.h"
#include "search/strategy.h"
#include "store/schema.h"

namespace vkb {
namespace {

using NamedRecordings = std::vector<std::pair<std::string, Recording>>;

NamedRecordings stored_recordings(const ReplayRequest& options) {
  Database database(options.file);
  const auto device = recorded_device(database.devices(), options.device);
  if (!device)
    throw input_error("{} holds no results of {}", options.file,
                      options.device.empty() ? "any device" : options.device);
  database.select(*device);
  NamedRecordings recordings;
  for (const std::string& text : options.case_texts.empty() ? database.screened_cases() : options.case_texts) {
    const Case shape = parse_case(text);
    const size_t before = recordings.size();
    for (const CacheMode cache : {CacheMode::Warm, CacheMode::Cold}) {
      for (const Precision precision : kPrecisions) {
        Recording recording = stored_spaces(database, {shape, cache}, precision);
        if (recording.empty()) continue;
        recordings.emplace_back(fmt::format("{} {} {}", shape.text(), name_of(precision), name_of(cache)),
                                std::move(recording));
      }
    }
    if (recordings.size() == before && !options.case_texts.empty())
      throw input_error("{} holds no search of {}", options.file, shape.text());
  }
  if (recordings.empty()) throw input_error("{} holds no search on {}", options.file, device->name);
  return recordings;
}

}  // namespace

ExitCode replay_file(const ReplayRequest& options) {
  const ReplayOptions defaults;
  const ReplayOptions how{options.strategy, options.budget.value_or(defaults.budget),
                          options.seeds.value_or(defaults.seeds), options.first_seed.value_or(defaults.first_seed),
                          options.batch.value_or(defaults.batch)};
  const bool stored = is_sqlite_file(options.file);
  if (!stored && (!options.case_texts.empty() || !options.device.empty())) {
    throw input_error("--case and --device choose within a vkbench database, and {} is none", options.file);
  }
  NamedRecordings recordings = stored ? stored_recordings(options) : NamedRecordings();
  if (!stored) recordings.emplace_back(options.file, read_recording(options.file));

  Json listed = Json::array();
  Table table({"space", ">configurations", ">fraction of optimum", ">worst seed"});
  double mean = 0;
  for (const auto& [name, recording] : recordings) {
    if (const size_t untimed = recording.front().untimed; untimed > 0)
      print_note(fmt::format("{} with a time of 0 or NaN counted as failed", counted(untimed, "configuration")));
    print_status(name);
    const ReplayResult result = replay(recording, how);
    mean += result.mean_fraction / static_cast<double>(recordings.size());
    listed.push_back({{"name", name},
                      {"configurations", result.configurations},
                      {"fraction_of_optimum", result.mean_fraction},
                      {"by_seed", result.fractions}});
    table.add({name, std::to_string(result.configurations), fmt::format("{:.3f}", result.mean_fraction),
               fmt::format("{:.3f}", std::ranges::min(result.fractions))});
  }
  const Json document{{"strategy", how.strategy},
                      {"budget", how.budget},
                      {"seeds", how.seeds},
                      {"fraction_of_optimum", mean},
                      {"spaces", listed}};
  print_result(options.json ? json_document(document)
                            : fmt::format("{}\n{} with a budget of {}, over {} seeds: {:.3f} of the optimum.\n",
                                          table.text(), how.strategy, how.budget, how.seeds, mean));
  return ExitCode::Done;
}

}  // namespace vkb
