#pragma once

#include <functional>
#include <optional>

#include "measure/pipelines.h"

namespace vkb {

// One piece of work on two clocks, in microseconds. The host's includes the cost of submitting it.
struct TwoClocks {
  std::optional<double> device;
  double host = 0;
};

// Whether more work adds as much on the device's clock as on the host's. `run` takes an amount of work, from 1.
bool clocks_agree(const std::function<TwoClocks(uint32_t amount)>& run);

// Has the host time the device if its timestamps fail that test.
void choose_timer(gpu::Device& device, Pipelines& pipelines);

}  // namespace vkb
