#include "plan/path_variables.h"

#include <algorithm>
#include <vector>

#include "base/error.h"
#include "base/os.h"

namespace vkb {
namespace {

namespace fs = std::filesystem;

// Deeper than any build tree puts its shaders, and an end to the search of a whole disk.
constexpr int kMaxDepth = 8;

fs::path find_below(const fs::path& root, const std::string& name, const fs::path& tail) {
  std::vector<fs::path> found;
  std::error_code error;
  if (fs::is_regular_file(root / tail, error)) found.push_back(root / tail);
  for (fs::recursive_directory_iterator entry(root, fs::directory_options::skip_permission_denied, error), end;
       !error && entry != end; entry.increment(error)) {
    std::error_code ignored;
    if (!entry->is_directory(ignored)) continue;
    if (entry.depth() == kMaxDepth || entry->path().filename().string().starts_with('.'))
      entry.disable_recursion_pending();
    if (fs::is_regular_file(entry->path() / tail, ignored)) found.push_back(entry->path() / tail);
  }
  if (found.empty()) throw input_error("{}, which is {}, holds no {}", name, root.string(), tail.string());
  std::ranges::sort(found);
  if (found.size() > 1) {
    throw input_error("{} holds both {} and {}; set it to the one build that you mean", name, found[0].string(),
                      found[1].string());
  }
  return found.front();
}

}  // namespace

fs::path resolve_path(const std::string& key, const PathVariables& variables) {
  const size_t end = key.find("}/");
  if (!key.starts_with("${") || end == std::string::npos) throw input_error("'{}' must start with ${{NAME}}/", key);
  const std::string name = key.substr(2, end - 2);
  const auto given = variables.find(name);
  const auto folder = given != variables.end() ? given->second : environment_variable(name.c_str());
  if (!folder) throw input_error("say where {} is, with --path {}=FOLDER or in the environment", name, name);
  std::error_code ignored;
  if (!fs::is_directory(*folder, ignored)) throw input_error("{} is {}, which is no folder", name, *folder);
  const std::string tail = key.substr(end + 2);
  return tail.starts_with("**/") ? find_below(*folder, name, tail.substr(3)) : fs::path(*folder) / tail;
}

}  // namespace vkb
