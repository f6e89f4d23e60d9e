#include "store/renaming.h"

#include "store/columns.h"

namespace vkb {
namespace {

// The latest first.
std::vector<std::pair<std::string, DeviceInfo>> keyed_devices(sql::Connection& connection) {
  std::vector<std::pair<std::string, DeviceInfo>> found;
  connection.run(
      "SELECT device_key, device, max(id) AS latest FROM main.runs WHERE command != 'import' GROUP BY device_key "
      "ORDER BY latest DESC",
      {},
      [&](const sql::Row& row) { found.emplace_back(row.text("device_key"), from_column<DeviceInfo>(row, "device")); });
  return found;
}

void rename_device(sql::Connection& connection, const std::string& former_key, const DeviceInfo& device) {
  connection.run(
      "UPDATE main.runs SET device_key = ?1, device_name = ?2, device = json_set(device, '$.name', ?2, "
      "'$.properties.device_id', ?3, '$.properties.min_subgroup_size', ?4, '$.properties.max_subgroup_size', ?5) "
      "WHERE device_key = ?6",
      {device.key(), device.name, device.property("device_id"), device.property("min_subgroup_size"),
       device.property("max_subgroup_size"), former_key});
}

}  // namespace

void adopt_former_keys(sql::Connection& connection, const DeviceInfo& device) {
  if (!device.presence) return;
  try {
    for (const auto& [key, stored] : keyed_devices(connection)) {
      if (std::ranges::count(device.presence->keys_here, key) == 0 && stored.is_same_as(device))
        rename_device(connection, key, device);
    }
  } catch (const sql::ReadOnly&) {
    return;
  }
}

void unify_keys(sql::Connection& connection) {
  const auto devices = keyed_devices(connection);
  for (const auto& [key, device] : devices) {
    const auto latest =
        std::ranges::find_if(devices, [&](const auto& other) { return other.second.is_same_as(device); });
    if (latest->first != key) rename_device(connection, key, latest->second);
  }
}

}  // namespace vkb
