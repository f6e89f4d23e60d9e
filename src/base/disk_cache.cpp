#include "base/disk_cache.h"

#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"

namespace vkb {
namespace {

constexpr size_t kSealLength = 32;

std::string seal(const std::string& key, std::string_view content) { return Hasher().add(key).add(content).hex(); }

}  // namespace

std::optional<std::string> DiskCache::get(const std::string& key) const {
  try {
    const std::string entry = read_file(folder_ / key);
    if (entry.size() < kSealLength) return std::nullopt;
    std::string content = entry.substr(kSealLength);
    if (!entry.starts_with(seal(key, content))) return std::nullopt;
    return content;
  } catch (const Error&) {
    return std::nullopt;
  }
}

void DiskCache::put(const std::string& key, std::string_view content) const {
  std::error_code ignored;
  std::filesystem::create_directories(folder_, ignored);
  try {
    write_file(folder_ / key, seal(key, content).append(content));
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the only cost is compiling again.
  }
}

}  // namespace vkb
