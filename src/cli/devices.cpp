#include "cli/console.h"
#include "cli/options.h"
#include "core/json.h"
#include "core/text.h"
#include "kernel/translation.h"
#include "report/results_json.h"
#include "report/table.h"

namespace vkb {
namespace {

struct DevicesFlags {
  void declare(Flags& flags) { flags.toggle("--json", json, "Print JSON, with every limit and feature"); }
  bool json = false;
};

std::string features_text(const DeviceInfo& device) {
  if (!device.unusable.empty()) return "unusable: " + device.unusable;
  std::vector<std::string> features;
  for (const char* name : {"float16", "int8", "integer_dot", "subgroup_clustered", "coopmat", "coopmat2"}) {
    if (device.property(name) != 0) features.emplace_back(name);
  }
  return join(features, " ");
}

ExitCode list_devices(const DevicesFlags& options) {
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
  print_result(options.json ? to_json_text({{"schema", kJsonSchema}, {"devices", listed}}, 2) + "\n" : table.text());
  if (!any_usable) throw environment_error("no device is usable; update the driver");
  return ExitCode::Done;
}

}  // namespace

Command devices_command() {
  return make_command("devices", "List the Vulkan devices and what they can do", "vkbench devices --json",
                      list_devices);
}

}  // namespace vkb
