#pragma once

#include <string>
#include <string_view>

// Results go to standard output, and all else to standard error.
namespace vkb {

void print_result(std::string_view text);
void print_note(std::string_view text);
void print_error(std::string_view text);
// A line that the next one replaces. Shown on a terminal only.
void print_status(std::string_view text);

}  // namespace vkb
