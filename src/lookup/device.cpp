#include "lookup/device.h"

namespace vkb::lookup {
namespace {

constexpr int64_t kNvidia = 0x10DE;

struct IdRange {
  int64_t first;
  int64_t last;
  const char* name;
};

// PCI device IDs. NVIDIA's subgroups are all 32 wide, so they tell nothing apart.
constexpr auto kNvidiaFamilies = std::to_array<IdRange>({{0x1B00, 0x1D7F, "pascal"},
                                                         {0x1D80, 0x1DFF, "volta"},
                                                         {0x1E00, 0x1FFF, "turing"},
                                                         {0x2080, 0x20FF, "ampere-100"},
                                                         {0x2180, 0x21FF, "turing"},
                                                         {0x2200, 0x227F, "ampere"},
                                                         {0x2300, 0x237F, "hopper"},
                                                         {0x2400, 0x25FF, "ampere"},
                                                         {0x2680, 0x28FF, "ada"},
                                                         {0x2900, 0x297F, "blackwell-100"},
                                                         {0x2B80, 0x2F7F, "blackwell"}});

}  // namespace

int64_t Device::property(const std::string& key) const {
  const auto found = properties.find(key);
  return found == properties.end() ? 0 : found->second;
}

std::string Device::architecture() const {
  std::string family;
  if (const int64_t id = property("device_id"); property("vendor_id") == kNvidia) {
    family = "chip-" + std::to_string(id >> 7) + " ";
    for (const IdRange& range : kNvidiaFamilies) {
      if (id >= range.first && id <= range.last) family = std::string(range.name) + " ";
    }
  }
  return family + "subgroups " + std::to_string(property("min_subgroup_size")) + "-" +
         std::to_string(property("max_subgroup_size"));
}

std::optional<vkbench_match> Device::match(const Audience& audience) const {
  if (audience.vendor_id != property("vendor_id") || audience.driver_id != property("driver_id")) return std::nullopt;
  if (audience.kind == Audience::Kind::Vendor) return VKBENCH_MATCH_VENDOR;
  if (audience.architecture != architecture()) return std::nullopt;
  if (audience.kind == Audience::Kind::Architecture) return VKBENCH_MATCH_ARCHITECTURE;
  if (audience.device_id != property("device_id") || audience.name != name) return std::nullopt;
  const bool same_driver =
      audience.driver_version == property("driver_version") && audience.driver_text.ends_with(driver_info);
  return same_driver ? VKBENCH_MATCH_EXACT : VKBENCH_MATCH_OTHER_DRIVER;
}

}  // namespace vkb::lookup
