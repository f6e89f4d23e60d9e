#pragma once

namespace vkb {

// With "-dirty" if the checkout had changes, or "unknown". The build generates the definition.
const char* built_commit();

}  // namespace vkb
