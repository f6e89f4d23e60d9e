#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace vkb {

// Blobs by key, shared between concurrent runs. A damaged entry is a miss, and a folder that cannot be written is a
// cache that never hits.
class DiskCache {
 public:
  explicit DiskCache(std::filesystem::path folder) : folder_(std::move(folder)) {}

  std::optional<std::string> get(const std::string& key) const;
  void put(const std::string& key, std::string_view content) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace vkb
