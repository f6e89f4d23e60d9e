#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace vkb {

std::string_view trim(std::string_view text);
std::string lower(std::string_view text);
std::string join(const std::vector<std::string>& parts, std::string_view separator);

bool is_utf8(std::string_view text);

// Trimmed pieces. A separator inside () or [] does not split.
std::vector<std::string> split_outside_brackets(std::string_view text, char separator);
std::vector<std::string> split_lines(std::string_view text);

// The whole text must be the number. Neither depends on the locale.
std::optional<int64_t> parse_integer(std::string_view text);
std::optional<double> parse_real(std::string_view text);

// "90s", "500ms", "2m", "1h" or a bare number of seconds.
double parse_seconds(std::string_view text);

// "unknown op 'MAT_MUL'; did you mean MUL_MAT?", or the valid names when none is close.
std::string unknown_name(std::string_view kind, std::string_view name, const std::vector<std::string>& valid);

// "1 run", "2 runs"
std::string counted(size_t count, std::string_view one, std::string_view many = "");

std::string format_bytes(double bytes);

}  // namespace vkb
