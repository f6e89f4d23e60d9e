#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "measure/runner.h"

namespace vkb {

// Submits `count` batches of `batch` runs each, and returns each batch's microseconds, or nothing for bad timestamps.
using TakeBatches = std::function<std::vector<std::optional<double>>(uint32_t batch, uint32_t count)>;

// Sizes the batches and the submissions, and replaces invalid samples.
Outcome collect_samples(const TimingRequest& request, uint32_t max_batch, const TakeBatches& take);

}  // namespace vkb
