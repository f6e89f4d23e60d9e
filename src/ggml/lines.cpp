#include "ggml/lines.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace vkb {
namespace {

constexpr size_t kMaxLineBytes = size_t{1} << 20;

// The length of the colour code that the text starts with, or 0. Pasting often loses the escape character.
size_t colour_code_length(std::string_view text) {
  const size_t escape = text.starts_with('\x1B') ? 1 : text.starts_with("^[") ? 2 : 0;
  if (!text.substr(escape).starts_with('[')) return 0;
  const size_t end = text.find_first_not_of("0123456789;", escape + 1);
  if (end == std::string_view::npos) return 0;
  return (escape > 0 ? is_name_letter(text[end]) : end > 1 && text[end] == 'm') ? end + 1 : 0;
}

std::string as_shown(std::string_view line) {
  constexpr std::string_view no_break_space = "\xC2\xA0";
  // Stands within a text that was joined from several files.
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  std::string shown;
  while (!line.empty()) {
    size_t length = colour_code_length(line);
    if (length == 0) {
      length = line.starts_with(no_break_space) ? 2 : line.starts_with(byte_order_mark) ? 3 : 1;
      shown += length == 1 ? line.front() : ' ';
    }
    line.remove_prefix(length);
  }
  return shown;
}

}  // namespace

void for_each_line(std::string_view text, std::string_view name,
                   const std::function<void(std::string_view, size_t)>& visit) {
  for (size_t number = 1; !text.empty(); ++number) {
    const size_t end = std::min(text.find('\n'), text.size());
    try {
      if (end > kMaxLineBytes) throw input_error("the line is longer than {}", format_bytes(kMaxLineBytes));
      const std::string shown = as_shown(text.substr(0, end));
      if (const std::string_view line = trim(shown); !line.empty()) visit(line, number);
    } catch (const Error& error) {
      throw input_error("{}:{}: {:.600}", name, number, error.what());
    }
    text.remove_prefix(std::min(end + 1, text.size()));
  }
}

std::string upper(std::string_view text) {
  std::string result(text);
  for (char& letter : result) {
    if (letter >= 'a' && letter <= 'z') letter = static_cast<char>(letter - 'a' + 'A');
  }
  return result;
}

bool holds(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

std::vector<std::string_view> words_of(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> words;
  for (size_t begin = text.find_first_not_of(separators); begin != std::string_view::npos;) {
    const size_t end = text.find_first_of(separators, begin);
    words.push_back(text.substr(begin, end - begin));
    begin = text.find_first_not_of(separators, end);
  }
  return words;
}

std::optional<std::vector<std::string>> csv_fields(std::string_view line, char separator) {
  std::vector<std::string> fields(1);
  bool quoted = false;
  for (size_t i = 0; i < line.size(); ++i) {
    if (quoted && line.substr(i).starts_with("\"\"")) {
      fields.back() += line[++i];
    } else if (line[i] == '"') {
      quoted = !quoted;
    } else if (line[i] == separator && !quoted) {
      fields.emplace_back();
    } else {
      fields.back() += line[i];
    }
  }
  for (std::string& field : fields) field = std::string(trim(field));
  return quoted ? std::nullopt : std::optional(fields);
}

bool is_comment(std::string_view line) {
  return line.starts_with('#') || line.starts_with("//") || line.starts_with("```");
}

bool is_name_letter(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || (letter >= '0' && letter <= '9') ||
         letter == '_';
}

std::string_view leading_name(std::string_view text) {
  return text.substr(0, std::ranges::find_if_not(text, is_name_letter) - text.begin());
}

bool starts_like_case(std::string_view text) {
  for (const char mark : {'(', '='}) {
    const size_t length = leading_name(text).size();
    text = trim(text.substr(length));
    if (length == 0 || !text.starts_with(mark)) return false;
    text = trim(text.substr(1));
  }
  return true;
}

std::optional<VulkanBanner> read_vulkan_banner(std::string_view line) {
  constexpr std::string_view heading = "ggml_vulkan:";
  const size_t at = line.find('|') == std::string_view::npos ? std::string::npos : lower(line).find(heading);
  const size_t bar = line.find('|', at);
  if (bar == std::string_view::npos) return std::nullopt;
  const auto sides = words_of(line.substr(0, bar).substr(at + heading.size()), "=");
  if (sides.size() != 2) return std::nullopt;
  return VulkanBanner{std::string(trim(sides[0])), std::string(trim(sides[1].substr(0, sides[1].rfind(" ("))))};
}

}  // namespace vkb
