#include "tune/replay.h"

#include "cli/console.h"
#include "cli/options.h"
#include "core/json.h"
#include "core/text.h"
#include "ops/registry.h"
#include "report/results_json.h"
#include "report/table.h"
#include "store/schema.h"
#include "tune/stored_spaces.h"
#include "tune/strategy.h"

namespace vkb {
namespace {

struct ReplayFlags {
  void declare(Flags& flags) {
    flags.text("file", "FILE", file, "A Kernel Tuner cache, T4 results, or a vkbench database", true);
    flags.text("--strategy", "NAME", strategy, join(strategy_names(), ", ") + " (default: auto)");
    flags.number("--budget", budget, 1, 1'000'000, "Configurations per search (default: 100)");
    flags.number("--seeds", seeds, 1, 100'000, "How many searches (default: 20)");
    flags.number("--seed", first_seed, 0, INT64_MAX, "The first search's seed (default: 0)");
    flags.number("--batch", batch, 1, 1024, "Proposals before any is observed (default: 4)");
    flags.texts("--case", "STRING", case_texts, "In a database, these cases (default: all that were searched)");
    flags.text("--device", "NAME", device, "In a database, this device");
    flags.toggle("--json", json, "Print JSON");
  }
  std::string file;
  std::string strategy = "auto";
  std::optional<size_t> budget;
  std::optional<size_t> seeds;
  std::optional<size_t> first_seed;
  std::optional<size_t> batch;
  std::vector<std::string> case_texts;
  std::string device;
  bool json = false;
};

using NamedRecordings = std::vector<std::pair<std::string, Recording>>;

NamedRecordings stored_recordings(const ReplayFlags& options) {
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

ExitCode replay_file(const ReplayFlags& options) {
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
  const Json document{{"schema", kJsonSchema}, {"strategy", how.strategy},    {"budget", how.budget},
                      {"seeds", how.seeds},    {"fraction_of_optimum", mean}, {"spaces", listed}};
  print_result(options.json ? to_json_text(document, 2) + "\n"
                            : fmt::format("{}\n{} with a budget of {}, over {} seeds: {:.3f} of the optimum.\n",
                                          table.text(), how.strategy, how.budget, how.seeds, mean));
  return ExitCode::Done;
}

}  // namespace

Command replay_command() {
  return make_command("replay", "Run a search strategy on recorded results, without a GPU",
                      "vkbench replay convolution_A100.json.gz --budget 100 --seeds 20", replay_file);
}

}  // namespace vkb
