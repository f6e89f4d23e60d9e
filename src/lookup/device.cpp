#include "lookup/device.h"

namespace vkb::lookup {

Device::Device(std::string name, std::string driver_info, std::map<std::string, int64_t> properties)
    : name_(std::move(name)), driver_info_(std::move(driver_info)), properties_(std::move(properties)) {
  for (const auto& [key, value] : properties_) listed_.push_back({key.c_str(), value});
  described_ = {name_.c_str(), driver_info_.c_str(), listed_.data(), listed_.size()};
}

std::string Device::architecture() const {
  std::array<char, VKBENCH_ARCHITECTURE_SIZE> name{};
  vkbench_name_architecture(&described_, name.data());
  return name.data();
}

std::optional<vkbench_match> Device::match(const Audience& audience) const {
  const vkbench_audience viewed = audience.view();
  const int match = vkbench_match_of(&viewed, &described_);
  return match < 0 ? std::nullopt : std::optional(static_cast<vkbench_match>(match));
}

}  // namespace vkb::lookup
