#include "ops/recurrence.h"

namespace vkb {
namespace {

// Operands k, v, r, u, w, state. y[j] = sum over i of r[i] (M[i][j] + u[i] k[i] v[j]), then M' = w[i] M + k[i] v[j].
class RwkvWkv6 final : public LinearRecurrence {
 public:
  RwkvWkv6()
      : LinearRecurrence(
            describe_recurrence("RWKV_WKV6"),
            {.vectors = 5, .key = 0, .value = 1, .query = 2, .gate = 4, .per_head = 3, .flops_per_state_element = 5}) {}

 private:
  void step(const Case& /*shape*/, const Token& token, std::span<double> state, std::span<double> y) const override {
    const auto k = token[0];
    const auto v = token[1];
    const auto r = token[2];
    const auto u = token[3];
    const auto w = token[4];
    for (size_t i = 0; i < y.size(); ++i) {
      const auto row = state.subspan(i * y.size(), y.size());
      for (size_t j = 0; j < y.size(); ++j) {
        const double written = double{k[i]} * v[j];
        y[j] += r[i] * (row[j] + u[i] * written);
        row[j] = w[i] * row[j] + written;
      }
    }
  }
};

}  // namespace

const Op& rwkv_wkv6() {
  static const RwkvWkv6 op;
  return op;
}

}  // namespace vkb
