#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace vkb {

// A dispatch that the layer saved, as a manifest with its shader and its one sample.
struct Captured {
  std::string shader;
  std::string manifest;                      // A key of `files`.
  std::map<std::string, std::string> files;  // By their paths in the folder.
};

// Throws if no manifest can express it.
Captured read_captured(const std::filesystem::path& report, bool can_be_robust);

}  // namespace vkb
