#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "ops/tensor.h"

// An op as it stands in a model's graph: tensors, where a case has keys.
namespace vkb {

struct GraphTensor {
  // "f32[64,32,1,1]", with "nb[...]" if it has strides.
  std::string text() const;

  std::string type;
  Shape ne{};
  std::optional<Shape> nb = {};  // Nothing if it is dense.
};

struct GraphOp {
  // A graph holds such ops where a batch asks for no output.
  bool is_empty() const;

  GraphTensor dst;
  std::array<int32_t, 16> params{};
  std::vector<GraphTensor> sources;
};

// The second syntax of a case: OP(name=...,type=f32,ne=[...],op_params=[INDEX:VALUE,...],sources=f32[...],...).
bool is_graph_op_text(std::string_view text);
GraphOp parse_graph_op(std::string_view text);

// An input error unless the text is a whole number within the bounds.
int64_t read_bounded(std::string_view what, std::string_view text, int64_t least, int64_t most);
// Bounds under which the arithmetic on a tensor's numbers cannot overflow.
inline constexpr int64_t kMaxExtent = int64_t{1} << 40;
inline constexpr int64_t kMaxStride = int64_t{1} << 50;

}  // namespace vkb
