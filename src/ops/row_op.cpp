#include "ops/row_op.h"

#include <array>
#include <bit>
#include <numeric>

#include "ops/fill.h"

namespace vkb {
namespace {

// So many elements at each end of a row.
constexpr size_t kEdge = 16;

}  // namespace

Operand row_operand(std::vector<OfKeys> ne) { return {std::move(ne), "f32", "ne[0] + row_pad", "offset"}; }

Description describe_rows(std::string name, std::vector<Operand> tensors, std::vector<CaseKey> own) {
  own.insert(own.begin(), {CaseKey::one_of("type", {"f32"}), {"ne", IntList{10, 5, 4, 3}}});
  own.insert(own.end(), {CaseKey::extra("row_pad", int64_t{0}), CaseKey::extra("offset", int64_t{0})});
  return {.name = std::move(name),
          .keys = std::move(own),
          .tensors = std::move(tensors),
          .sizes = {"ne"},
          .is_view = "row_pad != 0 || offset != 0"};
}

// One keeps the row's alignment, so that kernels with vector loads accept it. The others leave the least and the most
// over of a small power of two.
std::vector<Neighbour> RowOp::neighbours(const Case& shape) const {
  const IntList& ne = shape.list("ne");
  const auto resized = [&](int64_t length, int64_t rows) {
    return shape.with("ne", IntList{length, rows, std::min<int64_t>(ne[2], 3), std::min<int64_t>(ne[3], 2)});
  };
  return {{resized(ne[0] > 4 ? ne[0] - 4 : ne[0] + 4, 5)}, {resized(ne[0] + 1, 5)}, {resized(ne[0] + 15, 3), false}};
}

std::vector<InputKind> RowOp::input_kinds() const {
  return {{"uniform"},        {.name = "edge peaks", .shows_edges = true},
          {"wide"},           {"far above zero"},
          {"far below zero"}, {"tiny"},
          {"huge"},           {"outlier", true},
          {"masked"},         {"lowest"}};
}

float RowOp::centre_of(const Draw& draw) {
  return draw.kind == "far above zero" ? 1000 : draw.kind == "far below zero" ? -1000 : 0;
}

std::optional<float> RowOp::masking_value(const Draw& draw) {
  if (draw.kind == "masked") return -INFINITY;
  if (draw.kind == "lowest") return std::numeric_limits<float>::lowest();
  return std::nullopt;
}

void RowOp::fill_logits(const Case& shape, const Draw& draw, Tensors& sources, size_t operand) {
  const float spread = draw.kind == "wide" || draw.kind == "huge" ? 100 : draw.kind == "tiny" ? 1e-8F : 3;
  fill_uniform(sources, operand, draw, centre_of(draw) - spread, centre_of(draw) + spread);
  const auto values = sources[operand].as<float>();
  const size_t length = row_length(shape);
  const std::optional<float> masking = masking_value(draw);
  draw_each(values.size() / length, length, draw, operand + sources.size(), [&](Random& random, size_t index) {
    const auto row = values.subspan(index * length, length);
    if (draw.kind == "tiny" && index % 2 == 1) std::ranges::fill(row, 0.0F);
    if (draw.kind == "outlier") row[random.below(length)] = std::array{3e5F, -3e5F, 1e32F}.at(index % 3);
    // Equal or far apart, so that no rounding of them decides which is the largest.
    if (draw.kind == "huge") std::ranges::transform(row, row.begin(), [](float x) { return std::round(x) * 0x1p20F; });
    // An element that a kernel leaves out of a long, flat row changes almost nothing, unless it carries the row.
    for (size_t i = 0, edge = draw.kind == "edge peaks" ? std::min(kEdge, length) : 0; i < edge; ++i) {
      row[i] = random.uniform(13, 15);
      row[length - 1 - i] = random.uniform(13, 15);
    }
    for (size_t i = 0; masking && i < length; ++i) row[i] = is_special_place(index, i, length) ? *masking : row[i];
  });
}

void RowOp::fill_labels(const Case& shape, const Draw& draw, Tensors& sources, size_t operand) {
  fill_uniform(sources, operand, draw, 0.01F, 1);
  const size_t length = row_length(shape);
  const auto logits = sources[operand - 1].as<float>();
  const auto values = sources[operand].as<float>();
  const std::optional<float> masking = masking_value(draw);
  draw_each(values.size() / length, length, draw, operand + sources.size(), [&](Random& random, size_t index) {
    const auto row = values.subspan(index * length, length);
    const auto own_logits = logits.subspan(index * length, length);
    // A row that is the lowest float throughout is as good as any other flat one.
    if (masking && (std::isinf(*masking) || std::ranges::max(own_logits) > *masking)) {
      for (size_t i = 0; i < length; ++i) row[i] = own_logits[i] == *masking ? 0 : row[i];
    }
    if (draw.kind == "outlier") {
      std::ranges::fill(row, 0.0F);
      row[random.below(length)] = 1;
    }
    const double sum = std::max(std::reduce(row.begin(), row.end(), 0.0), kNegligible);
    for (float& label : row) label = static_cast<float>(label / sum);
    // These rows no longer sum to one.
    for (size_t i = 0, edge = draw.kind == "edge peaks" ? std::min(kEdge, length) : 0; i < edge; ++i) {
      row[i] += random.uniform(0.02F, 0.1F);
      row[length - 1 - i] += random.uniform(0.02F, 0.1F);
    }
  });
}

void RowOp::for_each_row(size_t rows, size_t length, const std::function<void(size_t, std::span<double>)>& visit) {
  constexpr size_t elements_per_piece = 1 << 16;
  parallel_ranges(rows, elements_per_piece / length, [&](size_t begin, size_t end) {
    std::vector<double> buffer(length);
    for (size_t row = begin; row < end; ++row) visit(row, buffer);
  });
}

double alibi_slope(double max_bias, size_t head, size_t heads) {
  const size_t whole = std::bit_floor(heads);
  const double steps = head < whole ? static_cast<double>(head + 1) : static_cast<double>(head - whole) + 0.5;
  return std::exp2(-max_bias * steps / static_cast<double>(whole));
}

LogSum soft_max_in_place(std::span<double> logits, double extra_logit) {
  const double peak = std::max(*std::ranges::max_element(logits), extra_logit);
  double sum = std::exp(extra_logit - peak);
  for (double& value : logits) {
    value = std::exp(value - peak);
    sum += value;
  }
  for (double& value : logits) value /= sum;
  return {peak, std::log(sum)};
}

}  // namespace vkb
