#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// What the readers of text formats share.
namespace vkb {

// Visits each line that is not blank, trimmed and without colour codes, with its number. An error from `visit` is
// passed on after "NAME:LINE: ".
void for_each_line(std::string_view text, std::string_view name,
                   const std::function<void(std::string_view line, size_t number)>& visit);

std::string upper(std::string_view text);
bool holds(std::string_view text, std::string_view part);
// The pieces between any of `separators`; none is empty.
std::vector<std::string_view> words_of(std::string_view text, std::string_view separators = " \t");

// Trimmed. Nothing if a quote stays open.
std::optional<std::vector<std::string>> csv_fields(std::string_view line, char separator);

// Also the fence of a block of Markdown.
bool is_comment(std::string_view line);
bool is_name_letter(char letter);
// The letters, digits and underscores that the text starts with.
std::string_view leading_name(std::string_view text);
// Whether the text starts as NAME(KEY= does.
bool starts_like_case(std::string_view text);

// ggml's line "ggml_vulkan: 0 = NAME (DRIVER) | ...".
struct VulkanBanner {
  std::string index;
  std::string device;
};
std::optional<VulkanBanner> read_vulkan_banner(std::string_view line);

}  // namespace vkb
