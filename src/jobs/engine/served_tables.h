#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace vkb {

// A database's winners as tables in the user's cache, the cold ones first. They are made again when it has changed.
// None if it has no winner.
std::vector<std::string> served_tables(const std::filesystem::path& database);

}  // namespace vkb
