#include "base/device_info.h"

#include <fmt/format.h>

#include <set>

#include "base/error.h"
#include "base/text.h"

namespace vkb {
namespace {

constexpr const char* kWithout = " without ";

// Without the chip or the compiler, which follow in brackets. Empty for a name like "AMD Radeon Graphics".
std::string model_of(const DeviceInfo& device) {
  std::string model = device.real_name();
  if (model.ends_with(')')) model = model.substr(0, model.rfind(" ("));
  return model.find_first_of("0123456789") == std::string::npos ? "" : model;
}

}  // namespace

int64_t DeviceInfo::property(const std::string& key) const {
  const auto found = properties.find(key);
  return found == properties.end() ? 0 : found->second;
}

std::string DeviceInfo::key() const {
  return fmt::format("{:04x}:{:04x}:{}:{}-{}:{}", property("vendor_id"), property("device_id"), property("driver_id"),
                     property("min_subgroup_size"), property("max_subgroup_size"), name);
}

bool DeviceInfo::is_same_as(const DeviceInfo& other) const {
  const auto identity = [](const DeviceInfo& device) {
    constexpr int64_t apple = 0x106B;
    // Apple's IDs hold the version of macOS. Elsewhere one ID may cover cards that differ in their memory.
    const bool goes_by_name = device.property("vendor_id") == apple || device.property("driver_id") == 0;
    const int64_t gibibytes = device.type == "discrete" ? (device.property("memory_bytes") + (1 << 29)) >> 30 : 0;
    const size_t hidden = device.real_name().size();
    return std::tuple(device.property("vendor_id"), device.property("driver_id"),
                      device.name.substr(goes_by_name ? 0 : hidden),
                      goes_by_name ? std::array<int64_t, 4>{}
                                   : std::array{device.property("device_id"), device.property("min_subgroup_size"),
                                                device.property("max_subgroup_size"), gibibytes});
  };
  // The RX 6800 and the 6900 XT differ in nothing but their names.
  const std::string model = model_of(*this);
  const std::string other_model = model_of(other);
  return identity(*this) == identity(other) && (model == other_model || model.empty() || other_model.empty());
}

std::string DeviceInfo::real_name() const { return name.substr(0, name.find(kWithout)); }

void DeviceInfo::hide(const std::vector<std::string>& features) {
  const std::vector<std::string> known{
      "coopmat", "coopmat2", "float16", "integer_dot", "f16_denormals", "subgroup_size_control", "vendor_kernels"};
  const std::set<std::string> wanted(features.begin(), features.end());
  for (const std::string& feature : wanted) {
    if (std::ranges::count(known, feature) == 0)
      throw input_error("--hide: {}", unknown_name("feature", feature, known));
    if (properties.contains(feature)) properties[feature] = 0;
  }
  if (wanted.contains("vendor_kernels")) properties["portable_only"] = 1;
  if (wanted.contains("f16_denormals")) properties["flushes_f16"] = 1;
  if (wanted.contains("coopmat")) {
    properties["coopmat2"] = 0;
    coopmat_f16 = coopmat_f32 = {};
  }
  if (!wanted.empty()) name += kWithout + join({wanted.begin(), wanted.end()}, ", ");
}

void DeviceInfo::add_to(Scope& scope) const {
  // A device that was stored earlier lacks these.
  for (const char* later : {"device.denorm_preserve_f16", "device.flushes_f16", "device.portable_only",
                            "device.int8_matrix_m", "device.int8_matrix_n", "device.int8_matrix_k"})
    scope.set(later, int64_t{0});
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
