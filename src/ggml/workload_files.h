#pragma once

#include "ggml/workload.h"

namespace vkb {

struct WorkloadOptions {
  std::vector<int64_t> token_counts = {1, 8, 32, 512};  // For a model. Their ranges meet, and reach 2,048.
  std::vector<std::string> header_ops = {};             // For a --test-file: those of the user's ggml.h.
};

// Tells the format of a saved text by its content. An input error if it is none.
void add_workload_text(std::string_view bytes, const std::string& name, const WorkloadOptions& options,
                       Workload& workload);

// Each file is read once, so it may be a pipe. Of a model, only the start is read; any part of a split one stands for
// all of it.
Workload read_workload(const std::vector<std::string>& files, const WorkloadOptions& options = {});

}  // namespace vkb
