#include "jobs/fleet.h"

#include <algorithm>
#include <list>

#include "base/json.h"
#include "base/process.h"
#include "base/text.h"
#include "jobs/case_options.h"
#include "jobs/tuning/console.h"
#include "output/results_json.h"

namespace vkb {
namespace {

constexpr int64_t kMaxShards = 1'000'000;

struct Shard {
  size_t index = 0;  // From 0.
  size_t count = 1;
};

// Shard 0 is shard N, so that counting from either covers everything once.
Shard parse_shard(const std::string& text) {
  const auto sides = split_outside_brackets(text, '/');
  const auto index = parse_integer(sides.front());
  const auto count = parse_integer(sides.back());
  if (sides.size() != 2 || !index || !count || *count < 1 || *count > kMaxShards || *index < 0 || *index > *count) {
    throw input_error("--shard takes I/N with I from 1 to N, such as 2/8, not '{}'", text);
  }
  return {static_cast<size_t>((*index + *count - 1) % *count), static_cast<size_t>(*count)};
}

std::vector<DeviceInfo> every_gpu() {
  std::vector<DeviceInfo> devices = Worker().list_devices();
  const bool on_cpu = device_to_measure(devices, "").is_cpu();
  std::erase_if(devices, [&](const DeviceInfo& device) {
    return !device.unusable.empty() || device.is_cpu() != on_cpu || (device.presence && device.presence->is_left_out);
  });
  return devices;
}

std::vector<std::string> command_without(const std::vector<std::string>& options) {
  std::vector<std::string> kept{executable_path().string(), kFleetArgument};
  const std::vector<std::string>& given = command_arguments();
  for (size_t i = 0; i < given.size(); ++i) {
    if (std::ranges::count(options, given[i].substr(0, given[i].find('='))) == 0) {
      kept.push_back(given[i]);
    } else if (given[i].find('=') == std::string::npos) {
      ++i;
    }
  }
  return kept;
}

// Has the fields of one device's output, so that a script need not know how many there were.
std::string joined_json(const std::vector<std::string>& outputs) {
  Json joined{{"results", Json::array()}, {"runs", Json::array()}};
  for (const std::string& output : outputs) {
    const Json run = Json::parse(output, nullptr, false);
    if (!run.is_object()) continue;
    joined.emplace("device", run.at("device"));
    for (const Json& result : run.value("results", Json::array()))
      joined["results"].emplace_back(result)["device"] = run.at("device").at("key");
    joined["runs"].emplace_back(run).erase("results");
  }
  return json_document(joined);
}

}  // namespace

std::vector<std::string>& command_arguments() {
  static std::vector<std::string> arguments;
  return arguments;
}

std::optional<ExitCode> FleetOptions::spread(const CommonOptions& common, const CaseOptions& cases,
                                             const std::string& label) const {
  const Shard own = parse_shard(shard);
  if (common.device != "all") return std::nullopt;
  for (const std::string& file : cases.workload_files) {
    if (!std::filesystem::is_regular_file(file) || file == "/dev/stdin")
      throw input_error("--device all reads the workload once for each GPU, so save {} as a file", file);
  }
  const std::vector<DeviceInfo> devices = every_gpu();
  const size_t jobs = std::max<size_t>(1, common.jobs.value_or(core_count()) / devices.size());
  std::list<Process> children;
  for (auto device = devices.begin(); device != devices.end(); ++device) {
    const size_t alike = std::ranges::count(devices, device->key(), &DeviceInfo::key);
    const size_t place = std::ranges::count(devices.begin(), device, device->key(), &DeviceInfo::key);
    Process::Options options{.command = command_without({"--device", "--shard", "--jobs", "--label"}),
                             .shows_errors = true};
    // Status lines of several programs would overwrite each other.
    options.environment["TERM"] = "dumb";
    options.command.insert(options.command.end(),
                           {"--device", std::to_string(device->index), "--jobs", std::to_string(jobs), "--shard",
                            fmt::format("{}/{}", own.index + own.count * place + 1, own.count * alike)});
    if (!label.empty()) options.command.push_back("--label=" + label);
    children.emplace_back(options);
  }

  int worst = 0;
  std::vector<std::string> outputs;
  for (Process& child : children) {
    while (child.wait(3600, [] { return false; }) != Process::Wait::Ended) {
    }
    if (child.signal() != 0)
      print_error(fmt::format("the run on {} ended with {}", devices[outputs.size()].name, child.ending()));
    worst = std::max(worst, child.signal() != 0 ? static_cast<int>(ExitCode::Environment) : child.exit_code());
    outputs.push_back(child.received());
  }
  print_result(common.json ? joined_json(outputs) : join(outputs, "\n"));
  return static_cast<ExitCode>(std::min(worst, static_cast<int>(ExitCode::Environment)));
}

std::vector<Case> FleetOptions::share_of(const std::vector<Case>& cases) const {
  const auto [index, count] = parse_shard(shard);
  if (count == 1) return cases;
  std::map<std::string, Case> sorted;
  for (const Case& shape : cases) sorted.emplace(shape.text(), shape);
  std::vector<Case> kept;
  size_t place = 0;
  for (const auto& [text, shape] : sorted) {
    if (place++ % count == index) kept.push_back(shape);
  }
  print_note(fmt::format("Shard {} of {} has {} of the {} cases", index + 1, count, kept.size(), sorted.size()));
  return kept;
}

Workload FleetOptions::share_of(Workload workload) const {
  if (parse_shard(shard).count > 1) workload.keep_only(share_of(workload.cases()));
  return workload;
}

}  // namespace vkb
