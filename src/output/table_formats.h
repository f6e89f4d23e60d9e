#pragma once

#include <string>

#include <vector>
#include "lookup/contents.h"

// A table's contents as files. Each is the same, byte for byte, for the same contents.
namespace vkb {

// For libvkbench_lookup.
std::string table_export(const lookup::Contents& contents);
// C99 that includes only standard headers.
std::string header_export(const lookup::Contents& contents);
// All but the SPIR-V.
std::string json_export(const lookup::Contents& contents);

// Each of a recipe's values, as a manifest would write it.
std::vector<std::string> formula_texts(const lookup::Recipe& recipe, const lookup::OpKeys& op);

// In double quotes, with nothing in it that C or C++ would act on.
std::string c_string(std::string_view text);
// "m=1024..16384 n=1..4"; empty for an entry that serves its tuned shape only.
std::string range_text(const lookup::Family& family, const lookup::Entry& entry);

}  // namespace vkb
