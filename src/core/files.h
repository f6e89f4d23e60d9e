#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "core/error.h"

namespace vkb {

class MissingFile : public Error {
 public:
  explicit MissingFile(const std::string& message) : Error(ExitCode::BadInput, message) {}
};

// Throws an input error that names the file and the cause.
std::string read_file(const std::filesystem::path& path, uint64_t max_bytes = uint64_t{256} << 20);

// Replaces the file in one step, so a reader never sees half of it and a failure leaves the old one.
void write_file(const std::filesystem::path& path, std::string_view content);

// 32 random hexadecimal digits.
std::string unique_token();

// A new folder under the system's temporary one, removed with its content on destruction.
class TemporaryFolder {
 public:
  TemporaryFolder();
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  // For a process that ends without destructors.
  static void remove_every_one();

  std::filesystem::path operator/(std::string_view name) const { return path_ / name; }
  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace vkb
