#include "plan/sources.h"

#include <algorithm>
#include <set>

#include "base/embedded.h"
#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/text.h"

namespace vkb {
namespace {

// Links can give one file ever more names.
constexpr size_t kMaxIncludes = 1024;
constexpr size_t kMaxIncludeName = 4096;
constexpr uint64_t kMaxSourcesBytes = 256 << 20;

// Each once, and no more than it takes to show that there are too many.
std::vector<std::string> includes_of(const std::string& path, std::string_view text) {
  std::vector<std::string> keys;
  if (is_spirv_path(path)) return keys;
  std::set<std::string_view> spellings;
  for (size_t start = 0; start < text.size() && keys.size() <= kMaxIncludes;) {
    const size_t line_end = std::min(text.find('\n', start), text.size());
    std::string_view rest = trim(text.substr(start, line_end - start));
    start = line_end + 1;
    if (!rest.starts_with('#')) continue;
    rest = trim(rest.substr(1));
    if (!rest.starts_with("include")) continue;
    rest = trim(rest.substr(std::string_view("include").size()));
    const size_t end = rest.find_first_of("\">", 1);
    if (end > kMaxIncludeName || !spellings.insert(rest.substr(0, end)).second) continue;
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
  std::set<std::string> seen{shader};
  for (size_t i = 0; i < paths.size(); ++i) {
    for (const std::string& key : includes_of(paths[i], files.at(paths[i]))) {
      if (files.contains(key) && seen.insert(key).second) paths.push_back(key);
    }
  }
  return paths;
}

std::string read_source_file(const std::filesystem::path& path) {
  std::error_code ignored;
  // It may never end, nor even start.
  if (std::filesystem::is_other(path, ignored))
    throw input_error("cannot read {}: it is a device or a pipe", path.string());
  return read_file(path, kMaxFileBytes);
}

std::string read_embedded(const std::string& path) {
  const char* folder = path.starts_with("<formats/") ? "shaders/" : "shaders/include/";
  const auto file = embedded_files().find(path.starts_with('<') ? folder + path.substr(1, path.size() - 2) : path);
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

bool is_hlsl_path(std::string_view path) { return lower(path).ends_with(".hlsl"); }

std::pair<std::string, std::string> macro_directive(std::string_view line) {
  line = trim(line);
  if (!line.starts_with('#')) return {};
  line.remove_prefix(1);
  const auto take_word = [&] {
    line = trim(line);
    const auto ends_it = [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '_'; };
    std::string word(line.begin(), std::ranges::find_if(line, ends_it));
    line.remove_prefix(word.size());
    return word;
  };
  std::string directive = take_word();
  std::string name = take_word();
  if (line.starts_with('(')) return {};
  return {std::move(directive), std::move(name)};
}

void add_shader(Sources& sources, const std::string& shader, const FileReader& read) {
  const auto too_much = [&](const std::string& limit) {
    return input_error("{}: {}", sources.display_path(shader), limit);
  };
  uint64_t bytes = 0;
  for (const auto& [path, content] : sources.files) bytes += content.size();
  // Apart until all are read, so that a refused shader does not pass for complete when it is named again.
  std::map<std::string, std::string> added;
  std::set<std::string> named{shader};
  for (std::vector<std::string> pending{shader}; !pending.empty();) {
    const std::string key = std::move(pending.back());
    pending.pop_back();
    if (sources.files.contains(key)) continue;
    std::string content;
    try {
      content = read(key);
    } catch (const MissingFile&) {
      if (key == shader) throw;
      continue;
    }
    bytes += content.size();
    if (bytes > kMaxSourcesBytes) throw too_much("a kernel's files have at most " + format_bytes(kMaxSourcesBytes));
    if (!is_spirv_path(key)) content = decode_saved_text(content, sources.display_path(key));
    const std::vector<std::string> includes = includes_of(key, content);
    for (const std::string& include : includes) {
      if (named.insert(include).second) pending.push_back(include);
    }
    if (std::max(includes.size(), named.size() - 1) > kMaxIncludes)
      throw too_much(fmt::format("a shader names at most {} includes, directly or not", kMaxIncludes));
    added[key] = std::move(content);
  }
  sources.files.merge(added);
}

}  // namespace vkb
