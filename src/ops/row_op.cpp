#include "ops/row_op.h"

#include <numeric>

#include "ops/fill.h"

namespace vkb {

std::vector<CaseKey> RowOp::row_keys(const std::vector<CaseKey>& own) {
  std::vector<CaseKey> keys{CaseKey::one_of("type", {"f32"}), {"ne", IntList{10, 5, 4, 3}}};
  keys.insert(keys.end(), own.begin(), own.end());
  keys.insert(keys.end(), {CaseKey::extra("row_pad", int64_t{0}), CaseKey::extra("offset", int64_t{0})});
  return keys;
}

Layout RowOp::view_of(const Case& shape, const IntList& ne) {
  return Layout::dense(kF32, ne[0], ne[1], ne[2], ne[3]).padded(shape.integer("row_pad"), shape.integer("offset"));
}

std::optional<Scaling> RowOp::unless_view(const Case& shape, Scaling dense) {
  if (shape.integer("row_pad") != 0 || shape.integer("offset") != 0) return std::nullopt;
  return dense;
}

// One keeps the row's alignment, so that kernels with vector loads accept it; one breaks it.
std::vector<Case> RowOp::neighbours(const Case& shape) const {
  const IntList& ne = shape.list("ne");
  const auto resized = [&](int64_t length, int64_t rows) {
    return shape.with("ne", IntList{length, rows, std::min<int64_t>(ne[2], 3), std::min<int64_t>(ne[3], 2)});
  };
  return {resized(ne[0] > 4 ? ne[0] - 4 : ne[0] + 4, 5), resized(ne[0] + 1, 3)};
}

std::vector<InputKind> RowOp::logit_kinds() { return {{"uniform"}, {"wide"}, {"offset"}, {"edge peaks"}}; }

void RowOp::fill_logits(const Case& shape, const Draw& draw, Tensors& sources, size_t operand) {
  const float spread = draw.kind == "wide" ? 100 : 3;
  const float centre = draw.kind == "offset" ? 1000 : 0;
  fill_uniform(sources, operand, draw, centre - spread, centre + spread);
  if (draw.kind != "edge peaks") return;
  // An element that a kernel leaves out of a long, flat row changes almost nothing, unless it carries the row.
  const auto values = sources[operand].as<float>();
  const size_t length = row_length(shape);
  for (size_t begin = 0; begin < values.size(); begin += length) {
    values[begin] = 14;
    values[begin + length - 1] = 15;
  }
}

void RowOp::fill_labels(const Case& shape, const Draw& draw, Tensors& sources, size_t operand) {
  fill_uniform(sources, operand, draw, 0.01F, 1);
  const size_t length = row_length(shape);
  const auto values = sources[operand].as<float>();
  draw_each(values.size() / length, length, draw, operand + sources.size(), [&](Random& random, size_t index) {
    const auto row = values.subspan(index * length, length);
    const double sum = std::reduce(row.begin(), row.end(), 0.0);
    for (float& label : row) label = static_cast<float>(label / sum);
    if (draw.kind != "edge peaks") return;
    // These rows no longer sum to one.
    row.front() += random.uniform(0.2F, 1);
    row.back() += random.uniform(0.2F, 1);
  });
}

void RowOp::for_each_row(size_t rows, size_t length, const std::function<void(size_t, std::span<double>)>& visit) {
  constexpr size_t elements_per_piece = 1 << 16;
  parallel_ranges(rows, elements_per_piece / length, [&](size_t begin, size_t end) {
    std::vector<double> buffer(length);
    for (size_t row = begin; row < end; ++row) visit(row, buffer);
  });
}

double soft_max_in_place(std::span<double> logits, double extra_logit) {
  const double peak = std::max(*std::ranges::max_element(logits), extra_logit);
  double sum = std::exp(extra_logit - peak);
  for (double& value : logits) {
    value = std::exp(value - peak);
    sum += value;
  }
  for (double& value : logits) value /= sum;
  return peak + std::log(sum);
}

}  // namespace vkb
