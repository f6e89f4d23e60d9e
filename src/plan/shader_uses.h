#pragma once

#include "plan/reflect.h"

namespace vkb {

// What a shader's code does with a resource, whatever its declaration allows.
struct ResourceUse {
  bool reads = false;
  bool writes = false;
  bool adds = false;  // Or changes it in another atomic way.

  bool changes() const { return writes || adds; }
};

// By Resource::id.
std::map<uint32_t, ResourceUse> resource_uses(const Program& program);

}  // namespace vkb
