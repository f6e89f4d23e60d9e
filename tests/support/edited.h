#pragma once

#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace vkb::test {

// With the first occurrence of each text replaced. One that is missing fails the test.
inline std::string edited(std::string text, const std::vector<std::pair<std::string, std::string>>& edits) {
  for (const auto& [before, after] : edits) {
    const size_t at = text.find(before);
    if (at == std::string::npos) throw std::invalid_argument("the text has no " + before);
    text.replace(at, before.size(), after);
  }
  return text;
}

}  // namespace vkb::test
