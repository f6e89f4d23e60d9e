#include <numeric>

#include "ops/fill.h"
#include "ops/recurrence.h"

namespace vkb {
namespace {

// Operands r, w, k, v, a, b, state. Here i is the value and j the key index. With p[i] = M[i] . a,
// M'[i][j] = M[i][j] w[j] + v[i] k[j] + p[i] b[j], and y[i] = M'[i] . r.
class RwkvWkv7 final : public LinearRecurrence {
 public:
  RwkvWkv7()
      : LinearRecurrence(
            describe_recurrence("RWKV_WKV7"),
            {.vectors = 6, .key = 2, .value = 3, .query = 0, .gate = 1, .per_head = {}, .flops_per_state_element = 9}) {
  }

  void fill(const Case& shape, const Draw& draw, Tensors& sources) const override {
    LinearRecurrence::fill(shape, draw, sources);
    normalise_rows(sources[4], shape.integer("head_size"));
    normalise_rows(sources[5], shape.integer("head_size"));
    if (draw.kind == "uniform") return;
    // With decays near one, unrelated a and b would make the state grow without bound. As in the model, b is -a,
    // damped.
    const auto w = sources[1].as<float>();
    const auto a = sources[4].as<float>();
    fill_with(sources, 5, draw, [&](Random& random, size_t i) { return -a[i] * w[i] * random.uniform(0.4F, 0.6F); });
  }

 private:
  void step(const Case& /*shape*/, const Token& token, std::span<double> state, std::span<double> y) const override {
    const auto r = token[0];
    const auto w = token[1];
    const auto k = token[2];
    const auto v = token[3];
    const auto a = token[4];
    const auto b = token[5];
    for (size_t i = 0; i < y.size(); ++i) {
      const auto row = state.subspan(i * y.size(), y.size());
      const double p = std::transform_reduce(row.begin(), row.end(), a.begin(), 0.0);
      for (size_t j = 0; j < y.size(); ++j) row[j] = row[j] * w[j] + double{v[i]} * k[j] + p * b[j];
      y[i] = std::transform_reduce(row.begin(), row.end(), r.begin(), 0.0);
    }
  }
};

}  // namespace

const Op& rwkv_wkv7() {
  static const RwkvWkv7 op;
  return op;
}

}  // namespace vkb
