#pragma once

#include <map>

#include "ggml/graph_op.h"

// A --test-file names an op by its place in `enum ggml_op`, which shifts between versions of ggml.
namespace vkb {

using OpsByNumber = std::map<int64_t, std::vector<const GraphOp*>>;

struct OpName {
  std::string name;      // Empty if it cannot be told.
  bool assumed = false;  // Nothing in the file speaks against ggml 0.21's number, and nothing proves it.
};

// By the tensors, where they fit one op alone, and for the other numbers by the places of those ops.
std::map<int64_t, OpName> infer_op_names(const OpsByNumber& ops);

// By the user's ggml.h. An input error where the tensors show that it is from another version.
std::map<int64_t, OpName> look_up_op_names(const OpsByNumber& ops, const std::vector<std::string>& header_ops,
                                           std::string_view file);

}  // namespace vkb
