#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "base/value.h"

namespace vkb {

// A NumPy array file in C order.
struct NpyArray {
  std::string dtype;  // By NumPy's name: "float32", "uint8".
  IntList shape;
  std::string data;
};

NpyArray read_npy(const std::filesystem::path& path, uint64_t max_bytes = UINT64_MAX);
std::string npy_bytes(const NpyArray& array);
void write_npy(const std::filesystem::path& path, const NpyArray& array);

}  // namespace vkb
