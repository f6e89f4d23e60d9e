#include "ggml/graph_op.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "ggml/lines.h"

namespace vkb {
namespace {

std::string squeezed(std::string_view text) {
  std::string plain = lower(text);
  std::erase_if(plain, [](char letter) { return letter == ' ' || letter == '\t'; });
  return plain;
}

// Takes "[...]" from the start of the text.
std::vector<std::string_view> take_list(std::string_view& text) {
  const size_t end = text.find(']');
  if (!text.starts_with('[') || end == std::string_view::npos) throw input_error("'{:.60}' is no [list]", text);
  const auto items = words_of(text.substr(1, end - 1), ",");
  text.remove_prefix(end + 1);
  return items;
}

Shape take_shape(std::string_view& text, std::string_view what, int64_t most) {
  const auto items = take_list(text);
  Shape shape{};
  if (items.size() != shape.size()) throw input_error("{} has {} numbers, not 4", what, items.size());
  for (size_t i = 0; i < shape.size(); ++i) shape.at(i) = read_bounded(what, items[i], 0, most);
  return shape;
}

GraphTensor parse_source(std::string_view text) {
  GraphTensor tensor{std::string(leading_name(text))};
  text.remove_prefix(tensor.type.size());
  tensor.ne = take_shape(text, "ne", kMaxExtent);
  if (text.starts_with("nb")) {
    text.remove_prefix(2);
    tensor.nb = take_shape(text, "nb", kMaxStride);
  }
  if (!text.empty()) throw input_error("'{:.60}' follows a source", text);
  return tensor;
}

}  // namespace

std::string GraphTensor::text() const {
  return fmt::format("{}[{}]{}", type, fmt::join(ne, ","), nb ? fmt::format("nb[{}]", fmt::join(*nb, ",")) : "");
}

bool GraphOp::is_empty() const {
  const auto empty = [](const GraphTensor& tensor) { return std::ranges::count(tensor.ne, 0) > 0; };
  return empty(dst) || std::ranges::any_of(sources, empty);
}

int64_t read_bounded(std::string_view what, std::string_view text, int64_t least, int64_t most) {
  const auto value = parse_integer(text);
  if (value && *value >= least && *value <= most) return *value;
  throw input_error("{} must be a whole number from {} to {}, not '{:.60}'", what, least, most, text);
}

bool is_graph_op_text(std::string_view text) { return holds(squeezed(text), "sources="); }

GraphOp parse_graph_op(std::string_view text) {
  const std::string plain = squeezed(text);
  if (!plain.ends_with(')')) throw input_error("the case does not end with ')'");
  // From the right, since the name comes first and may hold anything.
  const auto after = [&](std::string_view key) {
    const size_t at = plain.rfind(key);
    if (at == std::string::npos) throw input_error("a case with sources= also needs {}", key);
    return std::string_view(plain).substr(0, plain.size() - 1).substr(at + key.size());
  };
  GraphOp op;
  op.dst.type = leading_name(after("type="));
  std::string_view rest = after("ne=");
  op.dst.ne = take_shape(rest, "ne", kMaxExtent);
  rest = after("op_params=");
  for (const std::string_view item : take_list(rest)) {
    const auto sides = words_of(item, ":");
    if (sides.size() != 2) throw input_error("'{:.60}' in op_params is not INDEX:VALUE", item);
    const int64_t index = read_bounded("an index of op_params", sides[0], 0, std::ssize(op.params) - 1);
    op.params.at(index) = static_cast<int32_t>(read_bounded("op_params", sides[1], INT32_MIN, INT32_MAX));
  }
  for (const std::string& source : split_outside_brackets(after("sources="), ',')) {
    if (!source.empty()) op.sources.push_back(parse_source(source));
  }
  return op;
}

}  // namespace vkb
