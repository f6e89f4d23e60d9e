#include "base/error.h"
#include "ops/product.h"

namespace vkb {
namespace {

// Operands weights [k, m, bs] and activations [k, n, bs * nr]: each matrix serves nr adjacent batches.
// Then `add` addends, of the result's shape.
Description describe_mul_mat() {
  // Rows stay contiguous, and ggml's tests swap at most two other dimensions.
  const std::vector<Value> orders{IntList{0, 1, 2, 3}, IntList{0, 2, 1, 3}, IntList{0, 1, 3, 2}, IntList{0, 3, 2, 1}};
  const auto factor = [](std::vector<OfKeys> ne, const char* type) {
    return Operand{std::move(ne), type, "k_v ? k_v : k", "0", {"per[1]", "per[2]", "per[3]"}};
  };
  const auto like_result = [](const char* when) {
    return Operand{.ne = {"m", "n", "bs[0] * nr[0]", "bs[1] * nr[1]"}, .when = when};
  };
  return {.name = "MUL_MAT",
          .keys = product_keys({}, {{"bs", IntList{1, 1}},
                                    {"nr", IntList{1, 1}},
                                    CaseKey::one_of("per", orders),
                                    {"k_v", int64_t{0}, 0},
                                    CaseKey::one_of("o", {int64_t{1}}),
                                    CaseKey::one_of("src_overlap", {int64_t{0}}),
                                    fusion_key("add", 2)}),
          .tensors = {factor({"k", "m", "bs[0]", "bs[1]"}, "type_a"),
                      factor({"k", "n", "bs[0] * nr[0]", "bs[1] * nr[1]"}, "type_b"), like_result("add > 0"),
                      like_result("add > 1"), like_result("1")},
          .sizes = {"m", "n", "k", "bs", "nr"},
          .rules = {{"k_v == 0 || k_v >= k", "k_v, the length of a row in memory, must be 0 or at least k"}},
          .is_view = "k_v != 0 || per[1] != 1 || per[2] != 2"};
}

class MulMat final : public Product {
 public:
  MulMat() : Product(describe_mul_mat()) {}

  void fill(const Case& shape, const Draw& draw, Tensors& sources) const override {
    Product::fill(shape, draw, sources);
    for (const size_t addend : {2, 3}) fill_addend(sources, addend, draw);
  }

  std::vector<Neighbour> neighbours(const Case& shape) const override {
    const IntList& bs = shape.list("bs");
    std::vector<Neighbour> all =
        resized(shape.with("k_v", 0).with("bs", IntList{std::min<int64_t>(bs[0], 3), std::min<int64_t>(bs[1], 2)}));
    const Case batched = all.back().shape.with("bs", IntList{2, 1}).with("nr", IntList{2, 1});
    all.push_back({batched.with("k", std::min<int64_t>(shape.integer("k"), 1024)), false});
    return all;
  }

 private:
  Epilogue epilogue(const Tensors& sources, size_t m, size_t /*matrix*/, size_t column, size_t row) const override {
    return {{element_of(sources[2], column * m + row), element_of(sources[3], column * m + row)}};
  }

  std::vector<Factors> factors(const Case& shape, const Tensors& /*sources*/) const override {
    const Layout dst = signature(shape).dst;
    const IntList& nr = shape.list("nr");
    std::vector<Factors> columns(dst.rows());
    for (size_t column = 0; column < columns.size(); ++column) {
      const size_t batch = column / dst.ne[1];
      columns[column] = {batch / dst.ne[2] / nr[1] * (dst.ne[2] / nr[0]) + batch % dst.ne[2] / nr[0], column};
    }
    return columns;
  }
};

}  // namespace

const Op& mul_mat() {
  static const MulMat op;
  return op;
}

}  // namespace vkb
