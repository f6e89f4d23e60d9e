#include "store/renaming.h"

#include <algorithm>
#include <ranges>

#include "store/columns.h"

namespace vkb {
namespace {

using KeyedDevices = std::vector<std::pair<std::string, DeviceInfo>>;

// The latest first.
KeyedDevices keyed_devices(sql::Connection& connection) {
  KeyedDevices found;
  connection.run(
      "SELECT device_key, device, max(id) AS latest FROM main.runs WHERE command != 'import' GROUP BY device_key "
      "ORDER BY latest DESC",
      {},
      [&](const sql::Row& row) { found.emplace_back(row.text("device_key"), from_column<DeviceInfo>(row, "device")); });
  return found;
}

// Whether only one model could be meant. A name without a model fits all of its chip.
bool is_unambiguous(const DeviceInfo& device, const KeyedDevices& stored) {
  auto alike = stored | std::views::values |
               std::views::filter([&](const DeviceInfo& other) { return other.is_same_as(device); });
  return std::ranges::all_of(alike, [&](const DeviceInfo& one) {
    return std::ranges::all_of(alike, [&](const DeviceInfo& other) { return one.is_same_as(other); });
  });
}

bool are_one(const DeviceInfo& one, const DeviceInfo& other, const KeyedDevices& known) {
  return one.is_same_as(other) && is_unambiguous(one, known) && is_unambiguous(other, known);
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
    KeyedDevices known = keyed_devices(connection);
    known.emplace_back(device.key(), device);
    for (const auto& [key, stored] : known) {
      if (key != device.key() && std::ranges::count(device.presence->keys_here, key) == 0 &&
          are_one(stored, device, known))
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
        std::ranges::find_if(devices, [&](const auto& other) { return are_one(other.second, device, devices); });
    if (latest != devices.end() && latest->first != key) rename_device(connection, key, latest->second);
  }
}

}  // namespace vkb
