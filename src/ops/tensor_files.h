#pragma once

#include <filesystem>

#include "ops/op.h"

namespace vkb {

// Reads FOLDER/src0.npy and so on, and checks their types, shapes and contents against the case.
Tensors read_inputs(const Case& shape, const std::filesystem::path& folder);

// With at least `rank` dimensions, so that a script meets the same ones at every shape.
void write_source(const Layout& layout, size_t rank, const Storage& source, const std::filesystem::path& path);
// Reads a dense result of any floating-point type.
std::vector<double> read_result(const Layout& dst, const std::filesystem::path& path);
// Writes a dense result as float32, whatever its type on the device.
void write_result(const Layout& dst, std::span<const float> values, const std::filesystem::path& path);

}  // namespace vkb
