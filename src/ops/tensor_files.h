#pragma once

#include <filesystem>

#include "ops/op.h"

namespace vkb {

// Reads FOLDER/src0.npy and so on, and checks their types, shapes and contents against the case.
Tensors read_inputs(const Case& shape, const std::filesystem::path& folder);

// With at least `rank` dimensions, so that a script meets the same ones at every shape.
void write_source(const Layout& layout, size_t rank, const Storage& source, const std::filesystem::path& path);
// The values of FOLDER/dst.npy, dst1.npy and so on, which may be of any plain type.
Reference read_results(const Signature& tensors, const std::filesystem::path& folder);
// Writes dst to `path`, and dst1 to NAME.dst1.npy beside it. Halves become float32.
void write_results(const Signature& tensors, const Reference& results, const std::filesystem::path& path);

}  // namespace vkb
