#pragma once

#include <filesystem>
#include <string_view>

// Where the build put things. main() also points every variable that vkbench and Mesa read away from the user's files.
namespace vkb::test {

std::filesystem::path vkbench_executable();
std::filesystem::path compiler_program();
std::filesystem::path cmake_program();
std::filesystem::path build_folder();
// Where the libraries that the build uses are installed.
std::string dependency_prefix();
// A path under tests/.
std::filesystem::path test_file(std::string_view relative);
// Shared by all tests, since lavapipe is slow to compile.
std::filesystem::path shared_caches();

}  // namespace vkb::test
