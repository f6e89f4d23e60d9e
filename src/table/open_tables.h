#pragma once

#include <memory>
#include <optional>

#include "core/device_info.h"
#include "vkbench/lookup.h"

namespace vkb {

// The lookup library, called as an engine calls it. Its error codes become input errors.
class OpenTables {
 public:
  OpenTables(const std::vector<std::string>& paths, const DeviceInfo& device);
  const vkbench_tuning* handle() const { return tuning_.get(); }
  // The plan points into this object.
  std::optional<vkbench_plan> find(const std::string& case_text, uint32_t flags) const;

 private:
  std::unique_ptr<vkbench_tuning, void (*)(vkbench_tuning*)> tuning_;
};

// The devices that were measured, each under its latest driver.
std::vector<DeviceInfo> table_devices(const std::vector<std::string>& paths);
// Of a built-in op, or of a user's that a table has entries for. Any other is an input error that suggests the nearest.
std::string table_op_name(const std::vector<std::string>& paths, const std::string& op);

}  // namespace vkb
