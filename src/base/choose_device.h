#pragma once

#include <optional>
#include <set>

#include "base/device_info.h"

// What --device means: an index on this machine or, in any letter case, a name or a part of a key.
namespace vkb {

// A short number is an index, and "200" a part of a name.
bool is_device_index(const std::string& wish);
// The keys that end in the name `wish` or, if none does, those that hold it.
std::set<std::string> keys_matching(const std::set<std::string>& keys, const std::string& wish);

// Of this machine's devices, the best that matches. Here a driver's name will do too.
DeviceInfo choose_device(const std::vector<DeviceInfo>& devices, const std::string& wish);
// The same, but a cluster's task that was meant for a GPU does not settle for the CPU.
DeviceInfo device_to_measure(const std::vector<DeviceInfo>& devices, const std::string& wish);
// Of those in a file, the one that matches. Several are an input error.
std::optional<DeviceInfo> recorded_device(const std::vector<DeviceInfo>& devices, const std::string& wish);

// Completes the presence of a machine's devices. It leaves out a GPU's second driver, and the NVIDIA GPUs that
// `cuda_visible` does not list, since a scheduler may have given them to another job.
void survey_machine(std::vector<DeviceInfo>& devices, const std::string& cuda_visible);

}  // namespace vkb
