#pragma once

#include "workload/gguf.h"
#include "workload/workload.h"

namespace vkb {

// The ops that read a model's weights, in one pass for each count of tokens.
void add_model(const GgufHeader& model, const std::string& name, const std::vector<int64_t>& token_counts,
               Workload& workload);

}  // namespace vkb
