#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "base/error.h"
#include "base/temporary_path.h"

namespace vkb {

class MissingFile : public Error {
 public:
  explicit MissingFile(const std::string& message) : Error(ExitCode::BadInput, message) {}
};

// Throws an input error that names the file and the cause.
std::string read_file(const std::filesystem::path& path, uint64_t max_bytes = uint64_t{256} << 20);

// Replaces the file in one step, so a reader never sees half of it and a failure leaves the old one. It also
// removes the partial files that killed processes left in that folder.
void write_file(const std::filesystem::path& path, std::string_view content);

// 32 random hexadecimal digits.
std::string unique_token();

// A new folder under the system's temporary one, removed with its content on destruction.
class TemporaryFolder {
 public:
  TemporaryFolder();

  // Those that this user's killed processes left.
  static void remove_abandoned();

  std::filesystem::path operator/(std::string_view name) const { return path() / name; }
  const std::filesystem::path& path() const { return name_->path(); }

 private:
  std::optional<TemporaryPath> name_;
};

// A text file's bytes as UTF-8, without a byte-order mark and with '\n' for every line end. A mark also tells UTF-16,
// which PowerShell writes. `name` is for the error on damaged UTF-16.
std::string decode_saved_text(std::string_view bytes, std::string_view name);

std::string read_saved_text(const std::filesystem::path& path);

}  // namespace vkb
