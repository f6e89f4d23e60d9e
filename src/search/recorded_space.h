#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <variant>
#include <vector>
#include "store/database.h"

namespace vkb {

using RecordedValue = std::variant<int64_t, double, bool, std::string>;

struct RecordedConfiguration {
  std::vector<RecordedValue> values;  // One for each of the space's parameters.
  std::optional<double> time;         // None if it failed. Any unit, but the same throughout a recording.
};

// The measured configurations of one kernel. What is not listed counts as not allowed.
struct RecordedSpace {
  std::string name;
  std::vector<std::string> parameters;
  std::vector<RecordedConfiguration> configurations;
  size_t untimed = 0;  // Those that count as failed since their time was 0, NaN or infinite.
};

// The spaces of kernels that compete on one case.
using Recording = std::vector<RecordedSpace>;

// Reads a Kernel Tuner cache, finished or cut off, or T4 results; either may be gzipped. `max_bytes` limits the size
// after decompression. Throws an input error that names the file and the cause.
Recording read_recording(const std::filesystem::path& path, uint64_t max_bytes = uint64_t{512} << 20);

// A case's screening results of one precision class, as spaces to replay. Of a kernel that changed, the last version.
Recording stored_spaces(Database& database, const Question& question, Precision precision);

// A stream that ends early yields what it holds.
std::string gunzip_if_gzipped(std::string bytes, uint64_t max_bytes);

// If the text ends inside its outer object, drops the unfinished entry and closes what is open. Returns whether it did.
bool close_cut_off_json(std::string& text);

}  // namespace vkb
