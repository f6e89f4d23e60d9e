#pragma once

#include <string>
#include <string_view>

// Labels, names and messages come from anywhere. These keep them text in each kind of output.
namespace vkb {

// With a space for each control character.
std::string one_line(std::string_view text);

// On one line, with a backslash before what would become markup, a tag or a link.
std::string markdown_text(std::string_view text);
// For standard output, which is Markdown unless it is a terminal.
std::string shown_text(std::string_view text);

// In <code>, where GitHub makes no links or mentions, and with entities for all that Markdown or HTML would act on.
std::string markdown_code(std::string_view text);

// Quoted, and after an apostrophe if a spreadsheet would take it for a formula.
std::string csv_text(std::string_view text);

std::string sql_text(std::string_view text);

}  // namespace vkb
