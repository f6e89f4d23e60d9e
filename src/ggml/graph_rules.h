#pragma once

#include <string_view>

#include "ggml/graph_op.h"
#include "ggml/workload.h"

namespace vkb {

// How to get from an op's tensors back to its keys.
struct GraphRule {
  // Whether the sources' number and shapes are those of the op, whatever their types and strides.
  bool fits(const GraphOp& given) const;

  std::string_view op;
  // The keys that might give these tensors, the plainest first. The op's description decides.
  std::vector<std::string> (*guesses)(const GraphOp&);
  // False where another op takes the same tensors, as MEAN takes those of SUM_ROWS.
  bool distinctive = true;
};

const std::vector<GraphRule>& graph_rules();
// Null if there is none.
const GraphRule* graph_rule(std::string_view op);

// The case whose own signature and op_params are these, with the class that ggml's precision flag asks for.
// Where there is none, the gap says what differs.
Reading graph_case(const std::string& op_name, const GraphOp& given);

}  // namespace vkb
