#include "layer/work.h"

#include <fmt/format.h>

#include <atomic>
#include <fstream>

#include "base/json.h"
#include "layer/platform.h"
#include "layer/settings.h"
#include "runtime/matching.h"

namespace vkb::layer {

void write_report(const std::string& path, const vkbench_device& device, Json content) {
  content["device"] = {{"name", device.name},
                       {"vendor_id", vkbench_property_of(&device, "vendor_id")},
                       {"device_id", vkbench_property_of(&device, "device_id")}};
  const std::filesystem::path partial = path + ".partial";
  if (!(std::ofstream(partial) << to_json_text(content) << std::flush)) return say("cannot write " + partial.string());
  std::error_code error;
  std::filesystem::rename(partial, path + ".json", error);
  if (error) say("cannot write " + path + ".json");
}

std::string new_report_path(const std::string& folder) {
  static std::atomic<int> count;
  return fmt::format("{}/{}-{}", folder, process_number(), count++);
}

}  // namespace vkb::layer
