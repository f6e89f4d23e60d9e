#include "layer/work.h"

#include <fmt/format.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <fstream>

#include "base/json.h"
#include "layer/settings.h"
#include "runtime/matching.h"

namespace vkb::layer {

void write_report(const std::string& path, const vkbench_device& device, Json content) {
  content["device"] = {{"name", device.name},
                       {"vendor_id", vkbench_property_of(&device, "vendor_id")},
                       {"device_id", vkbench_property_of(&device, "device_id")}};
  const std::string partial = path + ".partial";
  const bool written = static_cast<bool>(std::ofstream(partial) << to_json_text(content) << std::flush);
  if (!written || std::rename(partial.c_str(), (path + ".json").c_str()) != 0) say("cannot write " + partial);
}

std::string new_report_path(const std::string& folder) {
  static std::atomic<int> count;
  return fmt::format("{}/{}-{}", folder, getpid(), count++);
}

}  // namespace vkb::layer
