#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace vkb::test {

// One of the project's readers of foreign bytes, for the fuzzer and for the seeded tests.
struct Parser {
  std::string name;
  // Bad input is an Error. Any other exception is a fault, as is a result that breaks one of the reader's properties.
  void (*read)(std::string_view bytes);
  // Inputs that it accepts.
  std::vector<std::string> samples;
};

// `data` is the folder tests/data.
std::vector<Parser> all_parsers(const std::filesystem::path& data);
// Those of them that are the layer's.
std::vector<Parser> layer_parsers();

}  // namespace vkb::test
