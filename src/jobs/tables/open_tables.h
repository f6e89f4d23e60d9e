#pragma once

#include <memory>
#include <optional>

#include <string>
#include <vector>
#include "base/device_info.h"
#include "base/outcome.h"
#include "vkbench/lookup.h"

namespace vkb {

// The lookup library, called as an engine calls it. Its error codes become input errors.
class OpenTables {
 public:
  OpenTables(const std::vector<std::string>& paths, const DeviceInfo& device);
  const vkbench_tuning* handle() const { return tuning_.get(); }
  // The plan points into this object.
  std::optional<vkbench_plan> find(const std::string& case_text, uint32_t flags) const;
  // Why find() gives nothing.
  std::string refusal(const std::string& case_text, uint32_t flags) const;

 private:
  std::unique_ptr<vkbench_tuning, void (*)(vkbench_tuning*)> tuning_;
};

// The devices that were measured, each under its latest driver.
std::vector<DeviceInfo> table_devices(const std::vector<std::string>& paths);
// Checked and spelt out, unless its op is a user's own, which only the tables know.
std::string table_case_text(const std::vector<std::string>& paths, const std::string& given);

// The path of the table that is installed with the program for this cache, or none if the program was copied without
// it.
std::vector<std::string> shipped_tables(CacheMode cache);

}  // namespace vkb
