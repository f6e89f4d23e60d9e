// defaults_holdout RECORDING...: recordings of one kernel on several GPUs. Leaves each GPU out in turn, chooses a
// default from the others as a table does, and prints how it does on the one left out, beside the others' own winners.
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "jobs/tables/selection.h"
#include "search/recorded_space.h"

namespace {

using namespace vkb;

// Of the configurations that ran on every GPU, since only those can be judged on the one left out.
TimesByDevice common_times(const std::vector<std::filesystem::path>& files) {
  std::map<std::map<std::string, RecordedValue>, std::vector<std::optional<double>>> by_configuration;
  for (size_t device = 0; device < files.size(); ++device) {
    const RecordedSpace space = read_recording(files[device]).at(0);
    for (const RecordedConfiguration& configuration : space.configurations) {
      std::map<std::string, RecordedValue> key;
      for (size_t i = 0; i < space.parameters.size(); ++i) key[space.parameters[i]] = configuration.values[i];
      by_configuration[key].resize(files.size());
      by_configuration[key][device] = configuration.time;
    }
  }
  TimesByDevice times;
  for (const auto& [key, on_each] : by_configuration) {
    if (std::ranges::all_of(on_each, [](auto& time) { return time.has_value(); })) times.push_back(on_each);
  }
  if (files.size() < 3 || times.empty()) throw input_error("give three or more recordings of one kernel");
  return times;
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::filesystem::path> files(argv + 1, argv + argc);
  const TimesByDevice times = common_times(files);
  const auto winner_of = [&](size_t device) {
    return *std::ranges::min_element(times, {}, [&](auto& row) { return *row[device]; });
  };
  fmt::print("{} common configurations; the default of all GPUs is at worst {:.2f} times the best\n", times.size(),
             rank_defaults(times).front().worst_slowdown);
  for (size_t out = 0; out < files.size(); ++out) {
    TimesByDevice others = times;
    for (auto& row : others) row.erase(row.begin() + static_cast<ptrdiff_t>(out));
    const RankedDefault chosen = rank_defaults(others).front();
    const double best = *winner_of(out)[out];
    std::vector<std::string> borrowed;
    for (size_t other = 0; other < files.size(); ++other) {
      if (other != out) borrowed.push_back(fmt::format("{:.2f}", *winner_of(other)[out] / best));
    }
    fmt::print("{}: the others' default {:.2f} (stated {:.2f}); their winners {}\n", files[out].filename().string(),
               *times[chosen.candidate][out] / best, chosen.worst_slowdown, join(borrowed, ", "));
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
