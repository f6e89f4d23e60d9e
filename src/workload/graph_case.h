#pragma once

#include "workload/graph_op.h"
#include "workload/workload.h"

namespace vkb {

// The case whose own signature and op_params are these, with the class that ggml's precision flag asks for.
// Where there is none, the gap says what differs.
Reading graph_case(const std::string& op_name, const GraphOp& given);

}  // namespace vkb
