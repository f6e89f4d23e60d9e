#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "ggml/case_reading.h"
#include "ggml/formats.h"
#include "ggml/ggml_names.h"
#include "ggml/lines.h"
#include "ops/case.h"

// Case strings as people write them: one or several on a line, with comments.
namespace vkb {
namespace {

constexpr size_t kMaxCases = 100'000;

// The cases in the cells of a Markdown table's row, without the markup around them.
std::string cases_in_row(std::string_view row) {
  std::vector<std::string> cases;
  for (std::string_view cell : words_of(row, "|")) {
    const size_t open = cell.find('(');
    if (open == std::string_view::npos) continue;
    size_t begin = open;
    while (begin > 0 && is_name_letter(cell[begin - 1])) --begin;
    const size_t close = cell.find(')', open);
    cell = cell.substr(begin, close == std::string_view::npos ? close : close + 1 - begin);
    if (starts_like_case(cell) || op_named(leading_name(cell))) cases.emplace_back(cell);
  }
  return join(cases, ",");
}

// Without its comment, and without the marks that Markdown, a shell or a spreadsheet puts around a case.
std::string bare_cases(std::string_view line) {
  if (is_comment(line)) return "";
  if (holds(line, "|") && (line.starts_with('|') || !holds(line, "#"))) return cases_in_row(line);
  // Within a case, a '#' is part of a tensor's name.
  std::string text = split_outside_brackets(line.substr(0, line.find("//")), '#').front();
  std::erase_if(text, [](char letter) { return letter == '"' || letter == '\'' || letter == '`'; });
  std::ranges::replace(text, ';', ',');
  const size_t digits = text.find_first_not_of("0123456789");
  if (digits > 0 && digits < text.size() && (text[digits] == '.' || text[digits] == ')')) text.erase(0, digits + 1);
  return text.substr(std::min(text.find_first_not_of("-+*•>, \t"), text.size()));
}

// As "Shapes (batch=1, fp4)" is: a sentence, and then brackets.
bool is_prose(std::string_view text) {
  const std::string_view head = text.substr(0, text.find('('));
  return head.ends_with(' ') && !holds(head, "_") &&
         std::ranges::any_of(head, [](char c) { return c >= 'a' && c <= 'z'; });
}

// Generous, so that a typo in the first case is an error and not a banner.
bool resembles_case(std::string_view text) {
  const std::string name(leading_name(text));
  const std::string_view rest = trim(text.substr(name.size()));
  const bool known = op_named(name) || std::ranges::count(ggml_test_names(), name) > 0;
  if (!known && is_prose(text)) return false;
  const bool has_keys = holds(rest, "=") && !holds(rest, ": ") && !holds(rest, " = ");
  return starts_like_case(text) ||
         (known && (rest.empty() || rest.starts_with('(') || rest.starts_with(',') || has_keys)) ||
         (has_keys && holds(rest, "(") && holds(rest, ","));
}

}  // namespace

bool add_case_list(std::string_view text, const std::string& name, Workload& workload) {
  size_t cases = 0;
  size_t banner_lines = 0;
  for_each_line(text, name, [&](std::string_view line, size_t number) {
    const std::string bare = bare_cases(line);
    if (bare.empty()) return;
    if (cases == 0 && !resembles_case(bare)) {
      ++banner_lines;
      return;
    }
    for (const std::string& pattern : split_outside_brackets(bare, ',')) {
      if (pattern.empty()) continue;
      for (const std::string& one : expand_ranges(pattern)) {
        if (++cases > kMaxCases) throw input_error("the file has more than {} cases", kMaxCases);
        workload.add(read_case(one, Author::Person), Usage::once(name, number));
      }
    }
  });
  if (cases == 0) return false;
  workload.add_source({name, "cases"});
  if (banner_lines > 0) {
    workload.note(fmt::format("{}: the text above the first case ({}) is taken for a banner.", name,
                              counted(banner_lines, "line")));
  }
  return true;
}

void add_stray_cases(std::string_view log, const std::string& name, Workload& workload) {
  std::string list;
  size_t lines = 1;
  for_each_line(log, name, [&](std::string_view line, size_t number) {
    if (holds(line.substr(0, line.find_first_of("#/")), ":")) return;
    const std::string bare = bare_cases(line);
    if (!starts_like_case(bare) || !op_named(leading_name(bare))) return;
    list.append(number - std::exchange(lines, number), '\n').append(line);
  });
  add_case_list(list, name, workload);
}

}  // namespace vkb
