#pragma once

#include "ggml/workload.h"

// The names under which GGML_VK_PERF_LOGGER times ops.
namespace vkb {

// What a name says: its op and, for a product, the type and the sizes.
struct LoggedOp {
  std::string op;
  bool fused = false;
  std::string type = {};
  std::map<std::string, int64_t> sizes = {{"batch", 1}};
  std::string keys = {};  // Of the case, for another op whose name has its shape.

  bool has_shape() const {
    if (!keys.empty()) return true;
    return !type.empty() && sizes.contains("m") && sizes.contains("n") && sizes.contains("k") &&
           (op == "MUL_MAT" || sizes.contains("n_expert"));
  }
};

// In lower case. Several if they ran together; an input error if there is none.
std::vector<LoggedOp> parse_logged_ops(std::string_view names);

// The calls of a log's expert products, by their sizes.
using ExpertCalls = std::map<std::map<std::string, int64_t>, int64_t>;

Reading reading_of(const LoggedOp& logged, const ExpertCalls& calls);

}  // namespace vkb
