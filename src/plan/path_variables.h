#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace vkb {

// Folders by name, from --path. A name that is not here is looked up in the environment.
using PathVariables = std::map<std::string, std::string>;

// The file that "${NAME}/a/b" stands for. In "${NAME}/**/a/b", the a/b may lie at any depth, but only once.
std::filesystem::path resolve_path(const std::string& key, const PathVariables& variables);

}  // namespace vkb
