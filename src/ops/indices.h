#pragma once

#include <utility>

#include "base/error.h"
#include "ops/op.h"

namespace vkb {

// For Op::check_inputs. `what` names the things that the operand chooses among.
inline void require_indices_below(const Tensors& sources, size_t operand, int64_t count, const char* what,
                                  const Type& type = kI32) {
  for (size_t i = 0; i < sources[operand].size() / type.block_bytes; ++i) {
    const Element index = Element::at(type, sources[operand].as<std::byte>(), i);
    if (std::cmp_less(index.bits, count)) continue;
    throw input_error("src{} holds the index {} at position {}, and the {} are 0 to {}", operand, index.text(), i, what,
                      count - 1);
  }
}

}  // namespace vkb
