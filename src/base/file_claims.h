#pragma once

#include <filesystem>
#include <stdexcept>

// Keeps a command from writing over a file that it reads, whichever of the two it learns of first.
namespace vkb {

enum class FileUse {
  Input,     // read_file() claims each file that it reads.
  Database,  // Read, and added to.
  Output,
};

// Bad input. Not an Error, since callers pass over those where a file is optional.
class FileClash : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Throws FileClash if the same file, under any name, is claimed for another use. Any thread may call it.
void claim_file(const std::filesystem::path& path, FileUse use);

}  // namespace vkb
