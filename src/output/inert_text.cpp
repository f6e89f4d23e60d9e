#include "output/inert_text.h"

#include <fmt/format.h>

#include <cctype>
#include <tuple>

#include "base/os.h"
#include "base/text.h"

namespace vkb {
namespace {

std::string quoted_with(char quote, std::string_view text) {
  std::string result(1, quote);
  for (const char letter : text) result.append(letter == quote ? 2 : 1, letter);
  return result + quote;
}

bool is_among(char letter, std::string_view letters) { return letters.find(letter) != std::string_view::npos; }
bool is_alphanumeric(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0; }

}  // namespace

std::string one_line(std::string_view text) {
  std::string result(text);
  for (char& letter : result) {
    if (static_cast<unsigned char>(letter) < ' ' || letter == '\x7f') letter = ' ';
  }
  return result;
}

std::string markdown_text(std::string_view text) {
  std::string result;
  const std::string padded = " " + one_line(text) + " ";
  for (size_t i = 1; i + 1 < padded.size(); ++i) {
    const auto [before, letter, after] = std::tuple(padded[i - 1], padded[i], padded[i + 1]);
    // The signs of a formula mean nothing where they stand, and stay readable.
    const bool acts = is_among(letter, "|`\\") || (letter == '(' && before == ']') ||
                      (letter == '<' && !is_among(after, " =")) ||
                      (letter == '*' && (before != ' ' || after != ' ' || i == 1));
    if (acts) result += '\\';
    result += letter;
  }
  return result;
}

std::string shown_text(std::string_view text) { return terminal_width(stdout) ? one_line(text) : markdown_text(text); }

std::string markdown_code(std::string_view text) {
  if (text.empty()) return "";
  const std::string padded = " " + one_line(text) + " ";
  std::string result = "<code>";
  for (size_t i = 1; i + 1 < padded.size(); ++i) {
    const char before = padded[i - 1];
    const char letter = padded[i];
    const char after = padded[i + 1];
    // The underscores and brackets of a case string mean nothing where they stand, and stay readable.
    const bool acts = is_among(letter, "&<>|*`\\~$@:") || (letter == ']' && is_among(after, "([")) ||
                      (letter == '_' && !(is_alphanumeric(before) && is_alphanumeric(after))) ||
                      (letter == '.' && before == 'w');
    result += acts ? fmt::format("&#{};", int{letter}) : std::string(1, letter);
  }
  return result + "</code>";
}

std::string csv_text(std::string_view text) {
  const std::string line = one_line(text);
  const std::string_view start = trim(line);
  return quoted_with('"', !start.empty() && is_among(start.front(), "=+-@") ? "'" + line : line);
}

std::string sql_text(std::string_view text) { return quoted_with('\'', one_line(text)); }

}  // namespace vkb
