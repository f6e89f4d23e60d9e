#include "base/choose_device.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/error.h"
#include "base/os.h"
#include "base/text.h"

namespace vkb {
namespace {

auto preference(const DeviceInfo& device) {
  constexpr std::array types{"discrete", "integrated", "virtual", "other", "cpu"};
  const auto rank = std::ranges::find(types, device.type) - types.begin();
  // Of two lavapipes, the newer; of two GPUs, the loader's first.
  return std::tuple(!device.unusable.empty(), rank, device.presence && device.presence->is_left_out,
                    device.is_cpu() ? -device.property("api_version") : 0, device.index);
}

std::set<std::string> keys_of(const std::vector<DeviceInfo>& devices) {
  std::set<std::string> keys;
  for (const DeviceInfo& device : devices) keys.insert(device.key());
  return keys;
}

}  // namespace

bool is_device_index(const std::string& wish) { return wish.size() < 3 && parse_integer(wish); }

std::set<std::string> keys_matching(const std::set<std::string>& keys, const std::string& wish) {
  std::set<std::string> whole;
  std::set<std::string> partly;
  for (const std::string& key : is_device_index(wish) ? std::set<std::string>{} : keys) {
    if ((":" + lower(key)).ends_with(":" + lower(wish))) whole.insert(key);
    if (lower(key).find(lower(wish)) != std::string::npos) partly.insert(key);
  }
  return whole.empty() ? partly : whole;
}

std::optional<DeviceInfo> recorded_device(const std::vector<DeviceInfo>& devices, const std::string& wish) {
  const std::set<std::string> keys = keys_matching(keys_of(devices), wish);
  if (keys.size() > 1)
    throw input_error("the file holds several devices; give --device a part of one of: {}",
                      join({keys.begin(), keys.end()}, "; "));
  return keys.empty() ? std::nullopt : std::optional(*std::ranges::find(devices, *keys.begin(), &DeviceInfo::key));
}

DeviceInfo choose_device(const std::vector<DeviceInfo>& devices, const std::string& wish) {
  const std::set<std::string> keys = keys_matching(keys_of(devices), wish);
  std::vector<DeviceInfo> matching;
  std::vector<std::string> listed;
  for (const DeviceInfo& device : devices) {
    const bool named = keys.contains(device.key()) || !keys_matching({device.driver_name}, wish).empty();
    if (is_device_index(wish) ? device.index == parse_integer(wish) : named) matching.push_back(device);
    listed.push_back(fmt::format("{}: {}", device.index, device.name));
  }
  if (matching.empty()) throw input_error("no device matches '{}'; this machine has {}", wish, join(listed, "; "));
  const DeviceInfo& best = *std::ranges::min_element(matching, {}, preference);
  if (!best.unusable.empty())
    throw environment_error("{} cannot be used: {}. Update its driver", best.name, best.unusable);
  return best;
}

DeviceInfo device_to_measure(const std::vector<DeviceInfo>& devices, const std::string& wish) {
  DeviceInfo best = choose_device(devices, wish);
  const bool is_task = environment_variable("SLURM_ARRAY_TASK_ID") || environment_variable("SLURM_JOB_GPUS") ||
                       environment_variable("SLURM_STEP_GPUS");
  if (is_task && wish.empty() && best.is_cpu()) {
    throw environment_error(
        "this Slurm task sees no GPU through Vulkan. Ask for one with --gres=gpu:1, and check the node's "
        "driver; to use the CPU, give --device {}",
        best.driver_name);
  }
  return best;
}

void survey_machine(std::vector<DeviceInfo>& devices, const std::string& cuda_visible) {
  constexpr int64_t nvidia = 0x10DE;
  std::vector<std::string> keys;
  for (const DeviceInfo& device : devices) keys.push_back(device.key());
  std::set<int64_t> addresses;
  std::vector<DeviceInfo::Presence*> of_nvidia;
  for (DeviceInfo& device : devices) {
    if (!device.presence) continue;
    DeviceInfo::Presence& presence = *device.presence;
    presence.keys_here = keys;
    presence.is_left_out =
        presence.pci_address != 0 && device.unusable.empty() && !addresses.insert(presence.pci_address).second;
    if (device.property("vendor_id") == nvidia && !presence.is_left_out) of_nvidia.push_back(&presence);
  }
  // CUDA counts alike GPUs in the order of the bus.
  std::ranges::stable_sort(of_nvidia, {}, &DeviceInfo::Presence::pci_address);
  std::set<const DeviceInfo::Presence*> listed;
  for (std::string entry : split_outside_brackets(lower(cuda_visible), ',')) {
    const auto number = parse_integer(entry);
    std::erase(entry, '-');
    for (size_t i = 0; i < of_nvidia.size(); ++i) {
      if (number ? std::cmp_equal(*number, i) : entry.size() > 3 && ("gpu" + of_nvidia[i]->uuid).starts_with(entry))
        listed.insert(of_nvidia[i]);
    }
  }
  for (DeviceInfo::Presence* presence : of_nvidia)
    presence->is_left_out = !listed.empty() && !listed.contains(presence);
}

}  // namespace vkb
