#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

namespace vkb {

// By command and option, what stands for the value in the help: empty for a flag, "a|b" for a choice.
using Grammar = std::map<std::string, std::map<std::string, std::string>>;

// What the last of a command line's words may become. Nothing where it is a path or free text.
std::vector<std::string> completions(const Grammar& grammar, std::span<const std::string> words);

}  // namespace vkb
