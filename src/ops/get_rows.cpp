#include "ops/blocks.h"
#include "ops/fill.h"
#include "ops/indices.h"

namespace vkb {
namespace {

// Operands a table of blocks and row indices. The result is those rows, decoded; each batch has a table of its own.
Description describe_get_rows() {
  // With v=1 the indices are a view of the first half of each row of them.
  return {.name = "GET_ROWS",
          .keys = {block_format_key("type"),
                   {"n", int64_t{256}},
                   {"m", int64_t{5}},
                   {"r", int64_t{4}},
                   {"be1", int64_t{1}},
                   {"be2", int64_t{1}},
                   CaseKey::flag("v")},
          .tensors = {{{"n", "m", "be1", "be2"}, "type"},
                      {{"v ? r / 2 : r", "be1", "be2"}, "i32", "r"},
                      {{"n", "v ? r / 2 : r", "be1", "be2"}}},
          .sizes = {"n", "m", "r", "be1", "be2"},
          .rules = {{"!v || r >= 2", "v=1 needs r of at least 2"}},
          .is_view = "v"};
}

class GetRows final : public Op {
 public:
  GetRows() : Op(describe_get_rows()) {}

  std::vector<InputKind> input_kinds() const override { return {{"every scale"}, {"edge rows"}}; }

  void fill(const Case& shape, const Draw& draw, Tensors& sources) const override {
    block_format(shape.word("type")).fill(sources, 0, draw, BlockFormat::Scales::WithinFloat);
    const size_t rows = shape.integer("m");
    const bool edges = draw.kind == "edge rows";
    fill_with<int32_t>(sources, 1, draw, [=](Random& random, size_t) {
      return static_cast<int32_t>(edges ? random.below(2) * (rows - 1) : random.below(rows));
    });
  }

  void check_inputs(const Case& shape, const Tensors& sources) const override {
    require_indices_below(sources, 1, shape.integer("m"), "rows");
  }

  Reference reference(const Case& shape, const Tensors& sources, Coverage /*coverage*/) const override {
    const Signature tensors = signature(shape);
    const Layout& table = tensors.sources[0];
    return block_format(shape.word("type")).decode_rows(sources[0], tensors.dst, [&](size_t row) {
      return row / tensors.dst.ne[1] * table.ne[1] + sources[1].as<int32_t>()[row];
    });
  }

  Tolerance tolerance(Precision /*precision*/) const override { return {0, 0}; }

  Cost cost(const Case& shape) const override {
    const Signature tensors = signature(shape);
    const int64_t rows_read = std::min(tensors.dst.rows(), tensors.sources[0].rows());
    return {static_cast<double>(rows_read * tensors.sources[0].row_bytes() + tensors.sources[1].dense_bytes() +
                                tensors.dst.dense_bytes())};
  }

  std::vector<Neighbour> neighbours(const Case& shape) const override {
    return {{shape.with("n", block_format(shape.word("type")).type.longer(shape.integer("n"), 64))
                 .with("m", 7)
                 .with("r", 11)
                 .with("be1", 2)
                 .with("be2", 1)},
            {shape.with("m", 5).with("r", 7).with("be1", 1).with("be2", 1)}};
  }
};

}  // namespace

const Op& get_rows() {
  static const GetRows op;
  return op;
}

}  // namespace vkb
