#include "plan/compile_job.h"

#include <set>

#include "base/text.h"

namespace vkb {

namespace {

bool ends_in_comment(std::string_view line, bool in_comment) {
  for (size_t at = 0;; at += 2, in_comment = !in_comment) {
    const size_t rest_ignored = in_comment ? std::string_view::npos : line.find("//", at);
    at = line.find(in_comment ? "*/" : "/*", at);
    if (at >= rest_ignored) return in_comment;
  }
}

}  // namespace

std::string CompileJob::text_of(const std::string& key) const {
  const std::string& original = sources->files.at(key);
  std::string text;
  // A macro that the shader undefines anywhere is its own.
  std::set<std::string> undefined;
  for (const std::string& path : sources->closure(shader)) {
    const std::string& content = sources->files.at(path);
    for (size_t at = content.find("undef"); at != std::string::npos; at = content.find("undef", at + 1))
      undefined.insert(macro_directive("#" + content.substr(at, 256)).second);
  }
  bool in_comment = false;
  bool is_continued = false;
  for (size_t start = 0; start < original.size();) {
    const size_t end = std::min(original.find('\n', start), original.size());
    const std::string_view line = std::string_view(original).substr(start, end - start);
    start = end + 1;
    if (is_continued) {
      is_continued = line.ends_with('\\');
      text += '\n';
      continue;
    }
    const auto [directive, name] = macro_directive(in_comment ? "" : line);
    in_comment = ends_in_comment(line, in_comment);
    if (directive != "define" || !defines.contains(name) || undefined.contains(name)) {
      text.append(line) += '\n';
      continue;
    }
    text += "#define " + name + " " + defines.at(name);
    // A comment that opens here may close on a later line.
    if (const size_t comment = line.find("/*"); comment < line.find("//"))
      text.append(" ").append(line.substr(comment));
    text += '\n';
    is_continued = line.ends_with('\\');
  }
  return text;
}

}  // namespace vkb
