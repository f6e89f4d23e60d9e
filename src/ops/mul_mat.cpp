#include "core/error.h"
#include "ops/product.h"

namespace vkb {
namespace {

// Operands weights [k, m, bs] and activations [k, n, bs * nr]: each matrix serves nr adjacent batches.
class MulMat final : public Product {
 public:
  std::string name() const override { return "MUL_MAT"; }

  std::vector<CaseKey> keys() const override {
    std::vector<CaseKey> all = type_keys();
    for (const CaseKey& key : size_keys()) all.push_back(key);
    // Rows stay contiguous, and ggml's tests swap at most two other dimensions.
    const std::vector<Value> orders{IntList{0, 1, 2, 3}, IntList{0, 2, 1, 3}, IntList{0, 1, 3, 2}, IntList{0, 3, 2, 1}};
    all.insert(all.end(), {{"bs", IntList{1, 1}},
                           {"nr", IntList{1, 1}},
                           CaseKey::one_of("per", orders),
                           {"k_v", int64_t{0}, 0},
                           CaseKey::one_of("o", {int64_t{1}}),
                           CaseKey::one_of("src_overlap", {int64_t{0}})});
    return all;
  }

  Signature signature(const Case& shape) const override {
    const int64_t k = shape.integer("k");
    const int64_t stored_k = shape.integer("k_v") == 0 ? k : shape.integer("k_v");
    if (stored_k < k) throw input_error("k_v, the length of a row in memory, must be 0 or at least k");
    const IntList& per = shape.list("per");
    const auto operand = [&](const Type& type, int64_t rows, int64_t n2, int64_t n3) {
      Layout stored = Layout::dense(type, stored_k, rows, n2, n3).stored_as({per[0], per[1], per[2], per[3]});
      stored.ne = Layout::dense(type, k, rows, n2, n3).ne;
      return stored;
    };
    const IntList& bs = shape.list("bs");
    const int64_t batches2 = product({bs[0], shape.list("nr")[0]});
    const int64_t batches3 = product({bs[1], shape.list("nr")[1]});
    return {{operand(weight_type(shape), shape.integer("m"), bs[0], bs[1]),
             operand(activation_type(shape), shape.integer("n"), batches2, batches3)},
            Layout::dense(kF32, shape.integer("m"), shape.integer("n"), batches2, batches3)};
  }

  std::vector<Neighbour> neighbours(const Case& shape) const override {
    const IntList& bs = shape.list("bs");
    std::vector<Neighbour> all =
        resized(shape.with("k_v", 0).with("bs", IntList{std::min<int64_t>(bs[0], 3), std::min<int64_t>(bs[1], 2)}));
    const Case batched = all.back().shape.with("bs", IntList{2, 1}).with("nr", IntList{2, 1});
    all.push_back({batched.with("k", std::min<int64_t>(shape.integer("k"), 1024)), false});
    return all;
  }

  std::optional<Scaling> scaling(const Case& shape) const override {
    if (shape.integer("k_v") != 0 || shape.list("per") != IntList{0, 1, 2, 3}) return std::nullopt;
    const std::string batches2 = "bs[0] * nr[0]";
    const std::string batches3 = "bs[1] * nr[1]";
    return Scaling{
        {"m", "n", "k", "bs", "nr"},
        {{{"k", "m", "bs[0]", "bs[1]"}}, {{"k", "n", batches2, batches3}}, {{"m", "n", batches2, batches3}}}};
  }

  std::optional<GgmlCall> ggml_call(const Case& /*shape*/, Precision precision) const override {
    return call_with_precision(29, precision);
  }

 private:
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
