#include "base/device_info.h"

#include <fmt/format.h>

namespace vkb {

int64_t DeviceInfo::property(const std::string& key) const {
  const auto found = properties.find(key);
  return found == properties.end() ? 0 : found->second;
}

std::string DeviceInfo::key() const {
  return fmt::format("{:04x}:{:04x}:{}:{}-{}:{}", property("vendor_id"), property("device_id"), property("driver_id"),
                     property("min_subgroup_size"), property("max_subgroup_size"), name);
}

void DeviceInfo::add_to(Scope& scope) const {
  for (const auto& [property_name, value] : properties) scope.set("device." + property_name, value);
  // The first shape is the one that the driver prefers.
  const IntList preferred = coopmat_f32.empty() ? IntList{16, 16, 16} : coopmat_f32;
  scope.set("device.coopmat_m", preferred[0]);
  scope.set("device.coopmat_n", preferred[1]);
  scope.set("device.coopmat_k", preferred[2]);
  scope.set("device.type", type);
  scope.set("device.coopmat_f16", coopmat_f16);
  scope.set("device.coopmat_f32", coopmat_f32);
}

}  // namespace vkb
