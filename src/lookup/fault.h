#pragma once

#include <stdexcept>
#include <string>

#include "vkbench/lookup.h"

namespace vkb::lookup {

// The C API turns it into its status, and keeps the message for vkbench_last_error.
struct Fault : std::runtime_error {
  Fault(vkbench_status code, const std::string& message) : std::runtime_error(message), status(code) {}
  vkbench_status status;
};

inline void require_sound(bool sound, const char* what) {
  if (!sound) throw Fault(VKBENCH_ERROR_DAMAGED, std::string("it is damaged: ") + what);
}

}  // namespace vkb::lookup
