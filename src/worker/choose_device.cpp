#include <algorithm>
#include <array>

#include "core/error.h"
#include "core/text.h"
#include "worker/worker.h"

namespace vkb {
namespace {

auto preference(const DeviceInfo& device) {
  constexpr std::array types{"discrete", "integrated", "virtual", "other", "cpu"};
  const auto rank = std::ranges::find(types, device.type) - types.begin();
  // Of two lavapipes, the newer; of two GPUs, the loader's first.
  return std::tuple(!device.unusable.empty(), rank, device.is_cpu() ? -device.property("api_version") : 0,
                    device.index);
}

}  // namespace

DeviceInfo choose_device(const std::vector<DeviceInfo>& devices, const std::string& wish) {
  const auto index = parse_integer(wish);
  const bool by_index = index && std::ranges::count(devices, *index, &DeviceInfo::index) > 0;
  // A longer number may be part of a name, such as 4090.
  const bool by_name = !index || (!by_index && wish.size() > 2);
  std::vector<DeviceInfo> matching;
  std::vector<std::string> listed;
  for (const DeviceInfo& device : devices) {
    const bool named = lower(device.name + " " + device.driver_name).find(lower(wish)) != std::string::npos;
    if (by_index ? device.index == index : by_name && named) matching.push_back(device);
    listed.push_back(fmt::format("{}: {}", device.index, device.name));
  }
  if (matching.empty()) throw input_error("no device matches '{}'; this machine has {}", wish, join(listed, "; "));
  const DeviceInfo& best = *std::ranges::min_element(matching, {}, preference);
  if (!best.unusable.empty())
    throw environment_error("{} cannot be used: {}. Update its driver", best.name, best.unusable);
  return best;
}

}  // namespace vkb
