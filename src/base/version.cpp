#include "base/version.h"

namespace vkb {

std::string version() { return VKBENCH_VERSION; }

}  // namespace vkb
