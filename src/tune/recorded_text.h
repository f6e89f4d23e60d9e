#pragma once

#include <cstdint>
#include <string>

// Turns the bytes of a recorded space into text that a JSON parser accepts. The errors do not name the file.
namespace vkb {

// A stream that ends early yields what it holds.
std::string gunzip_if_gzipped(std::string bytes, uint64_t max_bytes);

// If the text ends inside its outer object, drops the unfinished entry and closes what is open. Returns whether it did.
bool close_cut_off_json(std::string& text);

}  // namespace vkb
