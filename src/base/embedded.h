#pragma once

#include <map>
#include <string_view>

namespace vkb {

// The files of configs/ and shaders/, by their path in the repository. The build generates the definition.
const std::map<std::string_view, std::string_view>& embedded_files();

}  // namespace vkb
