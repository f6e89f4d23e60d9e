#include "layer/settings.h"

#include <cstdio>
#include <mutex>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "layer/platform.h"
#include "layer/variables.h"

namespace vkb::layer {

Settings read_settings() {
  Settings settings;
  std::istringstream tables(variable(kTablesVariable));
  for (std::string path; std::getline(tables, path, kPathSeparator);) {
    if (!path.empty()) settings.tables.push_back(path);
  }
  if (const std::string name = variable(kPrecisionVariable); !name.empty()) settings.precision = parse_precision(name);
  settings.force = variable(kForceVariable) == "1";
  settings.fuses = variable(kFusionVariable) != "0";
  settings.replicates = variable(kReplicasVariable) != "0";
  settings.summary = variable(kSummaryVariable);
  settings.rules = variable(kRulesVariable);
  if (variable(kJobVariable).empty()) return settings;

  const auto job = nlohmann::json::parse(variable(kJobVariable));
  settings.job = job.at("job") == "profile" ? Job::Profile : job.at("job") == "race" ? Job::Race : Job::Capture;
  settings.fuses = settings.fuses && settings.job == Job::Profile;
  settings.folder = job.at("folder");
  settings.trace = job.value("trace", false);
  settings.match = job.value("match", "");
  settings.retuned = job.value("retuned", settings.retuned);
  settings.building_seconds = job.value("building_seconds", 0.0);
  settings.most_retunings = job.value("most_retunings", size_t{0});
  settings.skip = job.value("skip", uint64_t{0});
  return settings;
}

void say(const std::string& line) {
  // Never destroyed: engines call Vulkan from static destructors.
  static auto& said = *new std::pair<std::mutex, std::set<std::string>>;
  constexpr size_t most_lines = 100;
  const std::scoped_lock lock(said.first);
  if (said.second.size() < most_lines && said.second.insert(line).second)
    std::fprintf(stderr, "vkbench: %s\n", line.c_str());
}

}  // namespace vkb::layer
