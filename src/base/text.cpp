#include "base/text.h"

#include <utf8.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <numeric>

#include "base/error.h"

namespace vkb {
namespace {

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), size_t{0});
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t best = std::min({row[j] + 1, row[j - 1] + 1, diagonal + (letter == b[j - 1] ? 0 : 1)});
      diagonal = std::exchange(row[j], best);
    }
  }
  return row.back();
}

std::string with_sorted_words(std::string_view name) {
  auto words = split_outside_brackets(name, '_');
  std::sort(words.begin(), words.end());
  return join(words, "_");
}

// Swapped words (MAT_MUL) and a cut-off name (GATED_LINEAR) are as common as misspellings.
size_t name_distance(const std::string& typed, const std::string& valid) {
  const size_t spelling =
      std::min(edit_distance(typed, valid), edit_distance(with_sorted_words(typed), with_sorted_words(valid)));
  return typed.size() >= 4 && valid.find(typed) != std::string::npos ? std::min<size_t>(spelling, 2) : spelling;
}

template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  if (text.size() > 1 && text[0] == '+' && text[1] != '-') text.remove_prefix(1);
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

}  // namespace

std::string_view trim(std::string_view text) {
  const size_t first = text.find_first_not_of(" \t\r\n");
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(" \t\r\n") - first + 1);
}

std::string lower(std::string_view text) {
  std::string result(text);
  for (char& letter : result) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return result;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string result;
  for (size_t i = 0; i < parts.size(); ++i) result.append(i > 0 ? separator : "").append(parts[i]);
  return result;
}

std::vector<std::string> split_outside_brackets(std::string_view text, char separator) {
  std::vector<std::string> pieces;
  int depth = 0;
  size_t start = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '[' || text[i] == '(') ++depth;
    if (text[i] == ']' || text[i] == ')') --depth;
    if (text[i] != separator || depth > 0) continue;
    pieces.emplace_back(trim(text.substr(start, i - start)));
    start = i + 1;
  }
  pieces.emplace_back(trim(text.substr(start)));
  return pieces;
}

std::vector<std::string> split_lines(std::string_view text) {
  std::vector<std::string> lines;
  while (!text.empty()) {
    const size_t end = std::min(text.find('\n'), text.size());
    lines.emplace_back(text.substr(0, end > 0 && text[end - 1] == '\r' ? end - 1 : end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return lines;
}

std::optional<int64_t> parse_integer(std::string_view text) { return parse_number<int64_t>(text); }

std::optional<double> parse_real(std::string_view text) {
  const auto value = parse_number<double>(text);
  return value && std::isfinite(*value) ? value : std::nullopt;
}

double parse_seconds(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, double>, 6> units{
      {{"ms", 1e-3}, {"s", 1}, {"min", 60}, {"m", 60}, {"h", 3600}, {"", 1}}};
  constexpr double year = 365 * 86400.0;
  for (const auto& [suffix, seconds] : units) {
    if (!text.ends_with(suffix)) continue;
    const auto count = parse_real(trim(text.substr(0, text.size() - suffix.size())));
    if (count && *count > 0 && *count * seconds <= year) return *count * seconds;
  }
  throw input_error("'{}' is not a duration between zero and a year; write 500ms, 90s, 5m or 1h", text);
}

std::string unknown_name(std::string_view kind, std::string_view name, const std::vector<std::string>& valid) {
  const std::string typed = lower(name.substr(0, 100));
  const std::string* nearest = nullptr;
  size_t least = std::max<size_t>(2, typed.size() / 3) + 1;
  for (const auto& candidate : valid) {
    const size_t distance = name_distance(typed, lower(candidate));
    if (distance < least && distance < candidate.size()) {
      least = distance;
      nearest = &candidate;
    }
  }
  if (nearest) return fmt::format("unknown {} '{}'; did you mean {}?", kind, name, *nearest);
  if (valid.empty()) return fmt::format("unknown {} '{}'; there are none here", kind, name);
  return fmt::format("unknown {} '{}'; choose from {}", kind, name, join(valid, ", "));
}

bool is_utf8(std::string_view text) { return utf8::is_valid(text.begin(), text.end()); }

std::string counted(size_t count, std::string_view one, std::string_view many) {
  if (count != 1 && !many.empty()) return fmt::format("{} {}", count, many);
  return fmt::format("{} {}{}", count, one, count == 1 ? "" : "s");
}

std::string format_bytes(double bytes) {
  for (const char* unit : {"bytes", "KiB", "MiB", "GiB", "TiB"}) {
    if (bytes < 1024) return fmt::format("{:.4g} {}", bytes, unit);
    bytes /= 1024;
  }
  return fmt::format("{:.4g} PiB", bytes);
}

}  // namespace vkb
