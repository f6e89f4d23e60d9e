#pragma once

#include "base/device_info.h"
#include "base/outcome.h"
#include "lookup/case_slots.h"
#include "lookup/device.h"
#include "ops/case.h"

// vkbench's cases and devices in the terms of the lookup library.
namespace vkb {

lookup::OpKeys op_keys(const std::string& op);
lookup::Slots slots_of(const Case& shape);

// A key's value, or one element of it.
struct SlotName {
  std::string key;
  size_t element = 0;
  lookup::Key::Kind kind = lookup::Key::Kind::Integer;

  // "m" or "ne[1]"
  std::string text() const;
};
std::vector<SlotName> slot_names(const lookup::OpKeys& op);
Case with_size(const Case& shape, const SlotName& slot, int64_t size);

// Matrix shapes become properties such as coopmat_f16_16x8x16.
lookup::Device lookup_device(const DeviceInfo& device);
lookup::Audience audience_of(const DeviceInfo& device, lookup::Audience::Kind kind);
std::string audience_title(const lookup::Audience& audience);

inline lookup::PrecisionClass lookup_class(Precision precision) {
  return static_cast<lookup::PrecisionClass>(precision);
}
inline std::string name_of(lookup::PrecisionClass precision) { return name_of(static_cast<Precision>(precision)); }
// The flag of a lookup that allows the class.
inline uint32_t class_flag(Precision precision) {
  return precision == Precision::I8 ? VKBENCH_ALLOW_I8 : precision == Precision::F16 ? VKBENCH_ALLOW_F16 : 0;
}

uint64_t variant_digest(const std::string& source_hash, const Config& config);

}  // namespace vkb
