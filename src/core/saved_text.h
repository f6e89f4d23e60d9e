#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace vkb {

// A text file's bytes as UTF-8, without a byte-order mark and with '\n' for every line end. A mark also tells UTF-16,
// which PowerShell writes. `name` is for the error on damaged UTF-16.
std::string decode_saved_text(std::string_view bytes, std::string_view name);

std::string read_saved_text(const std::filesystem::path& path);

}  // namespace vkb
