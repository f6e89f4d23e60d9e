#include "kernel/sources.h"

#include <algorithm>

#include "core/embedded.h"
#include "core/error.h"
#include "core/files.h"
#include "core/hash.h"
#include "core/saved_text.h"
#include "core/text.h"

namespace vkb {
namespace {

std::vector<std::string> includes_of(const std::string& path, std::string_view text) {
  std::vector<std::string> keys;
  if (is_spirv_path(path)) return keys;
  for (const std::string& line : split_lines(text)) {
    std::string_view rest = trim(line);
    if (!rest.starts_with('#')) continue;
    rest = trim(rest.substr(1));
    if (!rest.starts_with("include")) continue;
    rest = trim(rest.substr(std::string_view("include").size()));
    const size_t end = rest.find_first_of("\">", 1);
    if (end == std::string_view::npos) continue;
    const std::string_view name = rest.substr(1, end - 1);
    keys.push_back(rest[0] == '<' ? builtin_include_key(name) : relative_key(path, name));
  }
  return keys;
}

}  // namespace

std::string Sources::hash() const {
  Hasher hasher;
  for (const auto& [path, content] : files) hasher.add(path).add(content);
  return hasher.hex();
}

std::string Sources::display_path(const std::string& path) const {
  return path.starts_with('<') || path.starts_with('$') ? path : (folder / path).lexically_normal().string();
}

std::vector<std::string> Sources::closure(const std::string& shader) const {
  std::vector<std::string> paths{shader};
  for (size_t i = 0; i < paths.size(); ++i) {
    for (const std::string& key : includes_of(paths[i], files.at(paths[i]))) {
      if (files.contains(key) && std::ranges::find(paths, key) == paths.end()) paths.push_back(key);
    }
  }
  return paths;
}

std::string read_embedded(const std::string& path) {
  const auto file =
      embedded_files().find(path.starts_with('<') ? "shaders/include/" + path.substr(1, path.size() - 2) : path);
  if (file == embedded_files().end()) throw MissingFile("there is no built-in file " + path);
  return std::string(file->second);
}

std::string relative_key(const std::string& from, std::string_view name) {
  if (name.starts_with('$')) return std::string(name);
  // A variable may stand for any depth, so no ".." may cancel it.
  const size_t fixed = from.starts_with('$') ? from.find('/') + 1 : 0;
  return from.substr(0, fixed) +
         (std::filesystem::path(from.substr(fixed)).parent_path() / name).lexically_normal().generic_string();
}

std::string builtin_include_key(std::string_view name) { return fmt::format("<{}>", name); }

bool is_spirv_path(std::string_view path) { return lower(path).ends_with(".spv"); }

void add_shader(Sources& sources, const std::string& shader, const FileReader& read) {
  if (sources.files.contains(shader)) return;
  std::string content = read(shader);
  if (!is_spirv_path(shader)) content = decode_saved_text(content, sources.display_path(shader));
  const auto includes = includes_of(shader, content);
  sources.files[shader] = std::move(content);
  for (const std::string& key : includes) {
    try {
      add_shader(sources, key, read);
    } catch (const MissingFile&) {
      continue;
    }
  }
}

}  // namespace vkb
