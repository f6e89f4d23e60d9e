#pragma once

#include <nlohmann/json.hpp>

#include "base/device_info.h"
#include "base/value.h"

// As a Config holds it.
template <>
struct nlohmann::adl_serializer<vkb::Value> {
  template <class Json>
  static void to_json(Json& json, const vkb::Value& value) {
    std::visit([&](const auto& held) { json = held; }, value);
  }
  template <class Json>
  static void from_json(const Json& json, vkb::Value& value) {
    value = json.is_string() ? vkb::Value(json.template get<std::string>()) : vkb::Value(json.template get<int64_t>());
  }
};

// A heavy header: include it from source files only.
namespace vkb {

using Json = nlohmann::json;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DeviceInfo, index, name, type, driver_name, driver_version, unusable, properties,
                                   coopmat_f16, coopmat_f32)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Ceilings, read_bytes_per_s, copy_bytes_per_s, fp32_flops, matrix_flops)

// Compiler messages and device names may hold bytes that are not UTF-8.
inline std::string to_json_text(const Json& value, int indent = -1) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace vkb
