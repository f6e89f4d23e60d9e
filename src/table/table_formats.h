#pragma once

#include <string>

#include "lookup/contents.h"

// A table's contents as files. Each is the same, byte for byte, for the same contents.
namespace vkb {

// For libvkbench_lookup.
std::string table_export(const lookup::Contents& contents);
// C99 that includes only standard headers.
std::string header_export(const lookup::Contents& contents);
// All but the SPIR-V.
std::string json_export(const lookup::Contents& contents);

}  // namespace vkb
