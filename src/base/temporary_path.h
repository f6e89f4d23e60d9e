#pragma once

#include <filesystem>
#include <optional>
#include <system_error>

#include "base/os.h"

namespace vkb {

// A new name in a folder, for a file or a folder that must not outlive its process. It is removed on destruction.
// A locked file beside it tells other processes that it is in use; unlike a process ID, that holds across containers
// and ends with the process.
class TemporaryPath {
 public:
  TemporaryPath(const std::filesystem::path& folder, std::error_code& error);
  ~TemporaryPath();
  TemporaryPath(const TemporaryPath&) = delete;
  TemporaryPath& operator=(const TemporaryPath&) = delete;

  const std::filesystem::path& path() const { return path_; }

  // For a process that ends without destructors.
  static void remove_every_one();
  // Those that this user's killed processes left in the folder. It is listed only at the first call.
  static void remove_abandoned(const std::filesystem::path& folder);

 private:
  std::filesystem::path path_;
  std::optional<FileLock> lock_;
};

}  // namespace vkb
