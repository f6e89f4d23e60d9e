#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace vkb {

// Every case string that the braces in `text` stand for, the last braces varying fastest. Between braces stand values
// and ranges: {1,2,8}, {1..8}, {0..100+10}, {64..4096*2}.
std::vector<std::string> expand_ranges(std::string_view text);

}  // namespace vkb
