#include <algorithm>
#include <cstdio>
#include <span>

#include "lookup/fault.h"
#include "lookup/tuning.h"

struct vkbench_tuning : vkb::lookup::Tuning {
  using Tuning::Tuning;
};

namespace {

using vkb::lookup::Fault;

// Not a string: reporting a lack of memory must not need any.
thread_local std::array<char, 1024> last_error;

vkbench_status failed(vkbench_status status, const char* message) {
  std::snprintf(last_error.data(), last_error.size(), "%s", message);
  return status;
}

template <class Action>
vkbench_status guarded(Action action) noexcept {
  try {
    return action();
  } catch (const Fault& fault) {
    return failed(fault.status, fault.what());
  } catch (const std::bad_alloc&) {
    return failed(VKBENCH_ERROR_MEMORY, "out of memory");
  } catch (const std::exception& error) {
    return failed(VKBENCH_ERROR_OPEN, error.what());
  }
}

void require(bool given, const char* what) {
  if (!given) throw Fault(VKBENCH_ERROR_ARGUMENT, std::string(what) + " is null");
}

void require_whole(const vkbench_device& device) {
  require(device.name != nullptr && device.driver_info != nullptr, "the device's name or driver_info");
  require(device.properties != nullptr || device.property_count == 0, "properties");
  for (const vkbench_property& property : std::span(device.properties, device.property_count))
    require(property.name != nullptr, "a property's name");
}

}  // namespace

vkbench_status vkbench_open(const char* const* paths, size_t path_count, const vkbench_device* device,
                            vkbench_tuning** tuning) {
  return guarded([&] {
    require(tuning != nullptr, "tuning");
    *tuning = nullptr;
    require(device != nullptr, "device");
    require(path_count == 0 || (paths != nullptr && std::count(paths, paths + path_count, nullptr) == 0), "a path");
    require_whole(*device);
    *tuning = new vkbench_tuning({paths, paths + path_count}, *device);
    return VKBENCH_OK;
  });
}

vkbench_status vkbench_lookup(const vkbench_tuning* tuning, const char* case_text, uint32_t flags, vkbench_plan* plan) {
  return guarded([&] {
    require(tuning != nullptr && case_text != nullptr && plan != nullptr, "tuning, case_text or plan");
    if (flags >= 2 * VKBENCH_ALLOW_FORMS)
      throw Fault(VKBENCH_ERROR_ARGUMENT, "this library does not know one of the flags");
    const auto refusal = tuning->find(case_text, flags, *plan);
    if (!refusal) return VKBENCH_OK;
    plan->details = vkbench_refusal_text(*refusal);
    return failed(VKBENCH_NO_MATCH, plan->details);
  });
}

void vkbench_close(vkbench_tuning* tuning) { delete tuning; }

const char* vkbench_last_error() { return last_error.data(); }

const char* vkbench_match_name(vkbench_match match) {
  static constexpr std::array names{"exact", "neighbour", "other_driver", "architecture", "vendor"};
  return static_cast<size_t>(match) < names.size() ? names[match] : "unknown";
}
