#include <numeric>

#include "ops/fill.h"
#include "ops/recurrence.h"

namespace vkb {
namespace {

enum DeltaOperand : uint8_t { Query, Key, Values, LogGate, Beta, State };

struct Sizes : RecurrenceSizes {
  explicit Sizes(const Case& shape)
      : RecurrenceSizes(shape),
        value_heads(product({heads, shape.integer("v_repeat")})),
        gates(shape.integer("kda") != 0 ? size : 1),
        snapshots(shape.integer("K")) {}

  size_t outputs() const { return size * value_heads * length * sequences; }
  size_t snapshot_length() const { return size * size * value_heads * sequences; }

  int64_t value_heads;
  int64_t gates;
  int64_t snapshots;
};

// Each state row M[j], over the key index, is decayed to D; then M'[j] = D + beta (v[j] - D . k) k, and
// y[j] = M'[j] . q / sqrt(S). Value head h uses the q and k of head h mod head_count.
void run_head(const Sizes& sizes, const Tensors& sources, size_t pair, Reference& result) {
  const size_t size = sizes.size;
  const size_t head = pair % sizes.value_heads;
  const auto vector_of = [&](DeltaOperand operand, size_t index, size_t length) {
    return sources[operand].as<float>().subspan(index * length, length);
  };
  const auto initial = vector_of(State, pair, size * size);
  std::vector<double> state(initial.begin(), initial.end());
  std::vector<double> decay(size);
  std::vector<double> y(size);
  for (int64_t position = 0; position < sizes.length; ++position) {
    const size_t token = pair / sizes.value_heads * sizes.length + position;
    const size_t at = token * sizes.value_heads + head;
    const auto q = vector_of(Query, token * sizes.heads + head % sizes.heads, size);
    const auto k = vector_of(Key, token * sizes.heads + head % sizes.heads, size);
    const auto v = vector_of(Values, at, size);
    const auto g = vector_of(LogGate, at, sizes.gates);
    const double beta = vector_of(Beta, at, 1)[0];
    for (size_t i = 0; i < size; ++i) decay[i] = std::exp(double{g[i % g.size()]});
    for (size_t j = 0; j < size; ++j) {
      const auto row = std::span(state).subspan(j * size, size);
      for (size_t i = 0; i < size; ++i) row[i] *= decay[i];
      const double delta = beta * (v[j] - std::transform_reduce(row.begin(), row.end(), k.begin(), 0.0));
      for (size_t i = 0; i < size; ++i) row[i] += delta * k[i];
      y[j] = std::transform_reduce(row.begin(), row.end(), q.begin(), 0.0) / std::sqrt(size);
    }
    result.set_row(at * size, y);
    // A query that is nearly orthogonal to the state leaves a whole output row small, but not its rounding errors.
    const double typical =
        std::sqrt(std::transform_reduce(state.begin(), state.end(), state.begin(), 0.0)) / std::pow(size, 1.5);
    for (float& scale : result.scales.as<float>().subspan(at * size, size)) scale += static_cast<float>(typical);
    if (const int64_t snapshot = sizes.length - 1 - position; snapshot < sizes.snapshots) {
      result.set_row(sizes.outputs() + snapshot * sizes.snapshot_length() + pair * size * size, state);
    }
  }
}

Description describe_gated_delta_net() {
  const auto per_token = [](const char* length, const char* heads, bool may_be_permuted) {
    Operand operand{{length, heads, "n_seq_tokens", "n_seqs"}};
    if (may_be_permuted) operand.order = {"permuted ? 2 : 1", "permuted ? 1 : 2", "3"};
    return operand;
  };
  const char* value_heads = "head_count * v_repeat";
  Description op = describe_recurrence(
      "GATED_DELTA_NET",
      {{"v_repeat", int64_t{1}}, CaseKey::flag("permuted"), CaseKey::flag("kda"), {"K", int64_t{1}}});
  op.tensors = {per_token("head_size", "head_count", true),
                per_token("head_size", "head_count", true),
                per_token("head_size", value_heads, true),
                per_token("kda ? head_size : 1", value_heads, false),
                per_token("1", value_heads, false),
                {{"head_size", "head_size", value_heads, "n_seqs"}},
                {{"head_size * head_count * v_repeat", "(n_seq_tokens + K * head_size) * n_seqs"}}};
  op.is_view = "permuted";
  op.unwritten = "max(0, K - n_seq_tokens) * head_size * head_size * head_count * v_repeat * n_seqs";
  return op;
}

class GatedDeltaNet final : public Op {
 public:
  GatedDeltaNet() : Op(describe_gated_delta_net()) {}

  // Under ggml's own gates the state is forgotten within a token, so they are not the ones to screen with.
  std::vector<InputKind> input_kinds() const override {
    return with_value_kinds({{"mild decay"}, {"slow decay"}, {"fast decay"}, {"edge gates"}});
  }

  void fill(const Case& shape, const Draw& draw, Tensors& sources) const override {
    for (const DeltaOperand operand : {Query, Key}) {
      fill_uniform(sources, operand, draw);
      normalise_rows(sources[operand], shape.integer("head_size"));
    }
    fill_uniform(sources, Values, draw, -0.3F, 5);
    fill_uniform(sources, LogGate, draw,
                 draw.kind == "slow decay"   ? -0.005F
                 : draw.kind == "fast decay" ? -20
                                             : -0.5F,
                 0);
    fill_uniform(sources, Beta, draw, 0, 1);
    fill_uniform(sources, State, draw);
    harden_values(draw, shape.integer("head_size"), sources, Values);
    if (draw.kind != "edge gates") return;
    // Mostly no decay at all, and now and then a wipe. A kernel that subtracts sums of log gates fails here.
    fill_with(sources, LogGate, draw, [](Random& random, size_t index) {
      const float wipe = random.below(2) == 0 ? -INFINITY : std::numeric_limits<float>::lowest();
      return index == 0 || random.below(24) == 0 ? wipe : 0;
    });
  }

  Reference reference(const Case& shape, const Tensors& sources, Coverage /*coverage*/) const override {
    const Sizes sizes(shape);
    const size_t total = sizes.outputs() + sizes.snapshots * sizes.snapshot_length();
    Reference result(total);
    result.parts = {{"outputs", 0, sizes.outputs()}, {"states", sizes.outputs(), total}};
    const size_t written = total - signature(shape).unwritten;
    std::ranges::fill(result.values.as<float>().subspan(written), 0.0F);
    std::ranges::fill(result.scales.as<float>().subspan(written), Reference::kNotWritten);
    parallel_for(sizes.value_heads * sizes.sequences, [&](size_t pair) { run_head(sizes, sources, pair, result); });
    return result;
  }

  Cost cost(const Case& shape) const override {
    const Sizes sizes(shape);
    return {tensor_bytes(shape), 7.0 * static_cast<double>(sizes.outputs() * sizes.size)};
  }

  std::vector<Neighbour> neighbours(const Case& shape) const override { return recurrence_neighbours(shape); }

  std::vector<int32_t> ggml_params(const Case& shape, Precision /*precision*/) const override {
    return {static_cast<int32_t>(shape.integer("K"))};
  }
};

}  // namespace

const Op& gated_delta_net() {
  static const GatedDeltaNet op;
  return op;
}

}  // namespace vkb
