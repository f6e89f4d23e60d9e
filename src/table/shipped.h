#pragma once

#include <string>
#include <vector>

namespace vkb {

// The path of the table that is installed with the program, or none if the program was copied without it.
std::vector<std::string> shipped_tables();

}  // namespace vkb
