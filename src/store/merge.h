#pragma once

#include <filesystem>
#include <vector>

namespace vkb {

struct MergeSummary {
  size_t runs = 0;
  size_t new_runs = 0;  // Or runs that gained rows.
  size_t measurements = 0;
  size_t devices = 0;
};

// Adds the runs of the inputs to `output`, all or nothing, and never changes an input. Runs are then in the order of
// their start, so the result depends only on which runs there are.
MergeSummary merge_databases(const std::filesystem::path& output, const std::vector<std::filesystem::path>& inputs);

}  // namespace vkb
