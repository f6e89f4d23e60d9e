#pragma once

#include <string>

namespace vkb {

std::string version();

}  // namespace vkb
