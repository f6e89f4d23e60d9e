#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <variant>
#include <vector>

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
};

// The spaces of kernels that compete on one case.
using Recording = std::vector<RecordedSpace>;

// Reads a Kernel Tuner cache, finished or cut off, or T4 results; either may be gzipped. `max_bytes` limits the size
// after decompression. Throws an input error that names the file and the cause.
Recording read_recording(const std::filesystem::path& path, uint64_t max_bytes = uint64_t{512} << 20);

}  // namespace vkb
