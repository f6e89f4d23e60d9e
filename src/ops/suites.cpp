
#include "base/embedded.h"
#include "base/error.h"
#include "base/text.h"
#include "ops/registry.h"

namespace vkb {
namespace {

constexpr std::string_view kSuiteFolder = "configs/suites/";

}  // namespace

std::vector<std::string> suite_names() {
  std::vector<std::string> names;
  for (const auto& [path, content] : embedded_files()) {
    if (path.starts_with(kSuiteFolder)) names.emplace_back(path.substr(0, path.rfind('.')).substr(kSuiteFolder.size()));
  }
  return names;
}

std::vector<Case> suite_cases(std::string_view suite, const Op& op) {
  const auto file = embedded_files().find(fmt::format("{}{}.txt", kSuiteFolder, lower(suite)));
  if (file == embedded_files().end()) throw input_error("{}", unknown_name("suite", suite, suite_names()));
  std::vector<Case> cases;
  for (const std::string& text : op.own_cases()) cases.push_back(parse_case(text));
  for (const std::string& line : split_lines(file->second)) {
    if (line.starts_with(op.name() + "(")) cases.push_back(parse_case(line));
  }
  return cases;
}

}  // namespace vkb
