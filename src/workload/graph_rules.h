#pragma once

#include <string_view>

#include "workload/graph_op.h"

namespace vkb {

// How to get from an op's tensors back to its keys.
struct GraphRule {
  std::string_view op;
  // Whether the sources' number and shapes are those of the op, whatever their types and strides.
  bool (*fits)(const GraphOp&);
  // For tensors that fit: the keys that might give them, the plainest first. The op's signature decides.
  std::vector<std::string> (*guesses)(const GraphOp&);
  // False where another op takes the same tensors, as MEAN takes those of SUM_ROWS.
  bool distinctive = true;
};

const std::vector<GraphRule>& graph_rules();
// Null if there is none.
const GraphRule* graph_rule(std::string_view op);

}  // namespace vkb
