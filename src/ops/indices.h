#pragma once

#include "base/error.h"
#include "ops/op.h"

namespace vkb {

// For Op::check_inputs. `what` names the things that the operand chooses among.
inline void require_indices_below(const Tensors& sources, size_t operand, int64_t count, const char* what) {
  const auto indices = sources[operand].as<int32_t>();
  for (size_t i = 0; i < indices.size(); ++i) {
    if (indices[i] >= 0 && indices[i] < count) continue;
    throw input_error("src{} holds the index {} at position {}, and the {} are 0 to {}", operand, indices[i], i, what,
                      count - 1);
  }
}

}  // namespace vkb
