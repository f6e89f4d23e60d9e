#pragma once

#include <map>
#include <optional>
#include <string>

#include "lookup/contents.h"

namespace vkb::lookup {

// The library's own copy of a vkbench_device.
struct Device {
  std::string name;
  std::string driver_info;
  std::map<std::string, int64_t> properties;

  int64_t property(const std::string& key) const;
  // Vulkan names none, so this is the chip's family where its ID tells that, and the range of subgroup sizes.
  std::string architecture() const;
  // The best match that entries for this audience can be; nothing if they are not for this device.
  std::optional<vkbench_match> match(const Audience& audience) const;
};

}  // namespace vkb::lookup
