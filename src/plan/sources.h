#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace vkb {

// Of a shader, an include or compiled SPIR-V.
inline constexpr uint64_t kMaxFileBytes = 16 << 20;

// A manifest with every file that it needs. Read once, so that an edit during a run cannot mix two versions, and
// complete, so that a database can hold it.
struct Sources {
  std::string manifest;                      // Its key in `files`.
  std::map<std::string, std::string> files;  // By normalised relative path; built-in includes as "<name>".
  std::filesystem::path folder = {};         // What the paths are relative to, for messages.
  bool on_disk = false;                      // The user named it just now, as opposed to a database holding it.

  std::string hash() const;
  std::string display_path(const std::string& path) const;
  // The shader and all that it includes, directly or not.
  std::vector<std::string> closure(const std::string& shader) const;
};

// Gives a file's content by its key, or throws an input error.
using FileReader = std::function<std::string(const std::string& path)>;

std::string read_source_file(const std::filesystem::path& path);
std::string read_embedded(const std::string& path);

// The key of the file that `from` names as `name`.
std::string relative_key(const std::string& from, std::string_view name);
std::string builtin_include_key(std::string_view name);

bool is_spirv_path(std::string_view path);
bool is_hlsl_path(std::string_view path);

// {"define", "WG"} for "#define WG 64". Empty for another line, and for a macro with arguments.
std::pair<std::string, std::string> macro_directive(std::string_view line);

// Adds a shader and its includes. A missing include is left to the compiler: it may stand in a dead #if.
// Throws an input error past the limits on their number and size.
void add_shader(Sources& sources, const std::string& shader, const FileReader& read);

}  // namespace vkb
