#pragma once

#include <filesystem>

#include "ops/op.h"

namespace vkb {

// Reads FOLDER/src0.npy and so on, and checks their types, shapes and contents against the case.
Tensors read_inputs(const Case& shape, const std::filesystem::path& folder);

// Writes a dense result as float32, whatever its type on the device.
void write_result(const Layout& dst, std::span<const float> values, const std::filesystem::path& path);

}  // namespace vkb
