#include "base/json.h"
#include "base/text.h"
#include "jobs/jobs.h"
#include "jobs/options.h"
#include "jobs/tuning/console.h"
#include "output/results_json.h"
#include "output/table.h"
#include "plan/translation.h"

namespace vkb {
namespace {

std::string features_text(const DeviceInfo& device) {
  if (!device.unusable.empty()) return "unusable: " + device.unusable;
  std::vector<std::string> features;
  for (const char* name : {"float16", "int8", "integer_dot", "subgroup_clustered", "coopmat", "coopmat2"}) {
    if (device.property(name) != 0) features.emplace_back(name);
  }
  return join(features, " ");
}

}  // namespace

ExitCode print_devices(const DevicesOptions& options) {
  const std::vector<DeviceInfo> devices = Worker().list_devices();
  const bool any_usable =
      std::ranges::any_of(devices, [](const DeviceInfo& device) { return device.unusable.empty(); });
  const int preferred = any_usable ? choose_device(devices, "").index : -1;
  Json listed = Json::array();
  Table table({"index", "name", "type", "driver", ">subgroup", ">invocations", ">shared", ">memory", "features"});
  for (const DeviceInfo& device : devices) {
    Json& entry = listed.emplace_back(device_json(device));
    entry["default"] = device.index == preferred;
    // All that an engine must give the lookup library, which has the shapes of matrices as properties too.
    const lookup::Device known = lookup_device(device);
    for (const auto& [name, value] : std::span(known.described().properties, known.described().property_count))
      entry["properties"][name] = value;
    const int64_t least = device.property("min_subgroup_size");
    const int64_t most = device.property("max_subgroup_size");
    table.add({fmt::format("{}{}", device.index, device.index == preferred ? " (default)" : ""), device.name,
               device.type, device.driver_name + " " + device.driver_version,
               least == most ? std::to_string(most) : fmt::format("{}-{}", least, most),
               std::to_string(device.property("max_invocations")),
               format_bytes(static_cast<double>(device.property("max_shared_bytes"))),
               format_bytes(static_cast<double>(device.property("memory_bytes"))), features_text(device)});
  }
  print_result(options.json ? json_document({{"devices", listed}}) : table.text());
  if (!any_usable) throw environment_error("no device is usable; update the driver");
  return ExitCode::Done;
}

}  // namespace vkb
