#pragma once

#include "ggml/graph_op.h"
#include "ggml/workload.h"
#include "ops/op.h"

namespace vkb {

// The cases to which the op's description gives tensors of this number and these extents, whatever their types; the
// plainest first.
std::vector<std::string> fitting_cases(const Op& op, const GraphOp& given);

// The case whose own signature and op_params are these, with the class that ggml's precision flag asks for.
// Where there is none, the gap says what differs.
Reading graph_case(const std::string& op_name, const GraphOp& given);

}  // namespace vkb
