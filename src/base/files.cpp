#include "base/files.h"

#include <array>
#include <cerrno>
#include <fstream>
#include <random>

#include "base/error.h"
#include "base/file_claims.h"
#include "base/text.h"

namespace vkb {
namespace fs = std::filesystem;
namespace {

std::error_code last_error() { return {errno != 0 ? errno : EIO, std::generic_category()}; }

std::error_code write_directly(const fs::path& path, std::string_view content) {
  std::ofstream file(path, std::ios::binary);
  file.write(content.data(), static_cast<std::streamsize>(content.size()));
  file.close();
  return file ? std::error_code{} : last_error();
}

// A link such as /dev/stdout stands for an open descriptor, whatever file that has.
fs::path behind_links(const fs::path& path) {
  std::error_code error;
  const std::string place = fs::absolute(path, error).lexically_normal().generic_string();
  if (!fs::is_symlink(path, error) || place.starts_with("/dev/fd/") || place.starts_with("/dev/std") ||
      place.starts_with("/proc/"))
    return path;
  fs::path target = fs::canonical(path, error);
  return error ? path : target;
}

}  // namespace

std::string read_file(const fs::path& path, uint64_t max_bytes) {
  claim_file(path, FileUse::Input);
  std::error_code error;
  if (fs::is_directory(path, error)) throw input_error("cannot read {}: it is a folder", path.string());
  std::ifstream file(path, std::ios::binary);
  if (!file) {
    error = last_error();
    const std::string problem = fmt::format("cannot read {}: {}", path.string(), error.message());
    if (error == std::errc::no_such_file_or_directory || error == std::errc::not_a_directory)
      throw MissingFile(problem);
    throw Error(ExitCode::BadInput, problem);
  }
  const auto require_within_limit = [&](uint64_t bytes) {
    if (bytes <= max_bytes) return;
    throw input_error("{} is larger than the limit of {}", path.string(), format_bytes(static_cast<double>(max_bytes)));
  };
  std::string content;
  if (const uint64_t bytes = fs::file_size(path, error); !error) {
    require_within_limit(bytes);
    content.reserve(bytes);
  }
  std::array<char, 1 << 16> block{};
  while (file.read(block.data(), block.size()), file.gcount() > 0) {
    content.append(block.data(), static_cast<size_t>(file.gcount()));
    require_within_limit(content.size());
  }
  if (file.bad()) throw input_error("cannot read {}: {}", path.string(), last_error().message());
  return content;
}

void write_file(const fs::path& path, std::string_view content) {
  std::error_code error;
  const fs::path target = behind_links(path);
  const auto status = fs::symlink_status(target, error);
  if (fs::exists(status) && !fs::is_regular_file(status)) {
    // Renaming would replace the link, pipe or device itself.
    error = write_directly(path, content);
  } else {
    const fs::path folder = target.has_parent_path() ? target.parent_path() : ".";
    TemporaryPath::remove_abandoned(folder);
    const TemporaryPath partial(folder, error);
    if (!error) error = write_directly(partial.path(), content);
    if (!error) fs::rename(partial.path(), target, error);
  }
  if (!error) return;
  const bool bad_path = error == std::errc::no_such_file_or_directory || error == std::errc::is_a_directory;
  throw Error(bad_path ? ExitCode::BadInput : ExitCode::Environment,
              fmt::format("cannot write {}: {}", path.string(), error.message()));
}

std::string unique_token() {
  std::random_device entropy;
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", entropy(), entropy(), entropy(), entropy());
}

TemporaryFolder::TemporaryFolder() {
  std::error_code error;
  const fs::path parent = fs::temp_directory_path(error);
  if (!error) name_.emplace(parent, error);
  if (!error) fs::create_directory(path(), error);
  if (error)
    throw environment_error("cannot make a temporary folder: {}; set TMPDIR to one that you can write",
                            error.message());
}

void TemporaryFolder::remove_abandoned() {
  std::error_code error;
  const fs::path parent = fs::temp_directory_path(error);
  if (!error) TemporaryPath::remove_abandoned(parent);
}

}  // namespace vkb
