#include "plan/translation.h"

#include <fmt/format.h>

#include <bit>

#include "base/json.h"
#include "lookup/packing.h"
#include "ops/registry.h"

namespace vkb {

using Kind = lookup::Key::Kind;

lookup::OpKeys op_keys(const std::string& op) {
  lookup::OpKeys result{spoken_name(op), {}};
  for (const CaseKey& key : find_op(op).keys()) {
    if (const auto* integer = std::get_if<int64_t>(&key.fallback)) {
      result.keys.push_back({key.name, Kind::Integer, {*integer}});
    } else if (const auto* list = std::get_if<IntList>(&key.fallback)) {
      result.keys.push_back({key.name, Kind::List, *list});
    } else if (const auto* real = std::get_if<double>(&key.fallback)) {
      result.keys.push_back({key.name, Kind::Real, {std::bit_cast<int64_t>(*real)}});
    } else {
      result.keys.push_back({key.name, Kind::Word, {lookup::word_code(to_text(key.fallback))}});
    }
  }
  return result;
}

lookup::Slots slots_of(const Case& shape) { return lookup::CaseReader(op_keys(shape.op())).read(shape.text().c_str()); }

std::string SlotName::text() const { return kind == Kind::List ? fmt::format("{}[{}]", key, element) : key; }

std::vector<SlotName> slot_names(const lookup::OpKeys& op) {
  std::vector<SlotName> names;
  for (const lookup::Key& key : op.keys) {
    for (size_t element = 0; element < key.fallback.size(); ++element) names.push_back({key.name, element, key.kind});
  }
  return names;
}

Case with_size(const Case& shape, const SlotName& slot, int64_t size) {
  if (slot.kind != Kind::List) return shape.with(slot.key, size);
  IntList list = shape.list(slot.key);
  list.at(slot.element) = size;
  return shape.with(slot.key, list);
}

lookup::Device lookup_device(const DeviceInfo& device) {
  auto properties = device.properties;
  for (const auto& [name, shapes] :
       {std::pair("coopmat_f16", device.coopmat_f16), std::pair("coopmat_f32", device.coopmat_f32)}) {
    for (size_t i = 0; i + 2 < shapes.size(); i += 3) {
      properties[fmt::format("{}_{}x{}x{}", name, shapes[i], shapes[i + 1], shapes[i + 2])] = 1;
    }
  }
  Scope scope;
  device.add_to(scope);
  for (const std::string name : {"coopmat_m", "coopmat_n", "coopmat_k"}) {
    properties[name] = std::get<int64_t>(*scope.find("device." + name));
  }
  return {device.name, device.driver_version, std::move(properties)};
}

lookup::Audience audience_of(const DeviceInfo& device, lookup::Audience::Kind kind) {
  lookup::Audience audience{kind, device.property("vendor_id"), device.property("driver_id")};
  if (kind == lookup::Audience::Kind::Vendor) return audience;
  audience.architecture = lookup_device(device).architecture();
  DeviceInfo anywhere = device;
  anywhere.index = 0;
  audience.description = to_json_text(anywhere);
  if (kind == lookup::Audience::Kind::Architecture) return audience;
  audience.device_id = device.property("device_id");
  audience.name = device.name;
  audience.driver_version = device.property("driver_version");
  audience.driver_text = device.driver_version;
  return audience;
}

std::string audience_title(const lookup::Audience& audience) {
  if (audience.kind == lookup::Audience::Kind::Device)
    return fmt::format("{}, driver {}", audience.name, audience.driver_text);
  return fmt::format("default for vendor {:04x}, driver ID {}{}{}", audience.vendor_id, audience.driver_id,
                     audience.architecture.empty() ? "" : ", ", audience.architecture);
}

uint64_t variant_digest(const std::string& source_hash, const Config& config) {
  return lookup::checksum(source_hash + " " + to_text(config));
}

}  // namespace vkb
