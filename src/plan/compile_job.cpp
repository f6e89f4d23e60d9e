#include "plan/compile_job.h"

#include <set>

#include "base/text.h"

namespace vkb {

std::string CompileJob::text_of(const std::string& key) const {
  const std::string& original = sources->files.at(key);
  std::string text;
  std::set<std::string> undefined;  // After #undef, a macro is the shader's own again.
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
    const auto [directive, name] = macro_directive(line);
    if (directive == "undef") undefined.insert(name);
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
