#pragma once

#include <map>
#include <optional>
#include <string>

#include "lookup/contents.h"

namespace vkb::lookup {

// A vkbench_device that owns its text. It points into itself, so it cannot move.
class Device {
 public:
  Device(std::string name, std::string driver_info, std::map<std::string, int64_t> properties);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device() = default;

  const vkbench_device& described() const { return described_; }
  std::string architecture() const;
  // The best match that entries for this audience can be; nothing if they are not for this device.
  std::optional<vkbench_match> match(const Audience& audience) const;

 private:
  std::string name_;
  std::string driver_info_;
  std::map<std::string, int64_t> properties_;
  std::vector<vkbench_property> listed_;
  vkbench_device described_{};
};

}  // namespace vkb::lookup
