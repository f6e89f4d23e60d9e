#include "ops/recurrence.h"

#include "ops/fill.h"

namespace vkb {
namespace {

// By channel: never forgets, flips sign, is wiped now and then, is ordinary. A kernel that takes a gate's logarithm or
// divides by it fails here.
float edge_gate(Random& random, size_t index) {
  switch (index % 5) {
    case 0:
      return 1;
    case 1:
      return random.uniform(-1, -0.999F);
    case 2:
      return random.below(24) == 0 ? 0 : 0.999F;
    case 3:
      return random.uniform(0.999F, 1);
    default:
      return random.uniform(-1, 1);
  }
}

}  // namespace

RecurrenceSizes::RecurrenceSizes(const Case& shape)
    : size(shape.integer("head_size")),
      heads(shape.integer("head_count")),
      length(shape.integer("n_seq_tokens")),
      sequences(shape.integer("n_seqs")) {}

Description describe_recurrence(std::string name, const std::vector<CaseKey>& own_keys) {
  std::vector<CaseKey> keys{CaseKey::one_of("type", {"f32"}),
                            {"head_count", int64_t{32}},
                            {"head_size", int64_t{64}, 1, {int64_t{16}, int64_t{32}, int64_t{64}, int64_t{128}}},
                            {"n_seq_tokens", int64_t{32}},
                            {"n_seqs", int64_t{1}}};
  keys.insert(keys.end(), own_keys.begin(), own_keys.end());
  return {std::move(name), std::move(keys), {}, {"head_count", "n_seq_tokens", "n_seqs"}};
}

std::vector<Neighbour> recurrence_neighbours(const Case& shape) {
  const int64_t length = shape.integer("n_seq_tokens");
  return {{shape.with("head_count", 3).with("n_seqs", 2).with("n_seq_tokens", length + 1)},
          {shape.with("head_count", 1).with("n_seqs", 3).with("n_seq_tokens", std::max<int64_t>(1, length - 3))}};
}

std::vector<InputKind> with_value_kinds(std::vector<InputKind> kinds) {
  kinds.insert(kinds.end(), {{"zero"}, {"tiny"}, {"huge"}, {"outlier", true}});
  return kinds;
}

void harden_values(const Draw& draw, size_t size, Tensors& sources, size_t value_operand) {
  if (draw.kind == "tiny" || draw.kind == "huge") {
    for (Storage* tensor : {&sources[value_operand], &sources.back()})
      scale_all(*tensor, draw.kind == "tiny" ? 1e-8F : 1e8F);
  }
  if (draw.kind == "zero") scale_all(sources.back(), 0);
  const auto values = sources[value_operand].as<float>();
  draw_each(values.size() / size, size, draw, sources.size(), [&](Random& random, size_t token) {
    const auto own = values.subspan(token * size, size);
    if (draw.kind == "zero" && random.below(4) == 0) std::ranges::fill(own, 0.0F);
    // Much larger ones would leave more in fp32's rounding than their neighbours may be off.
    if (draw.kind == "outlier" && random.below(4) == 0) own[random.below(size)] *= 300;
  });
}

Description LinearRecurrence::with_tensors(Description op, const Operands& operands) {
  for (size_t i = 0; i < operands.vectors; ++i)
    op.tensors.push_back({{"head_size", "head_count", i == operands.per_head ? "1" : "n_seq_tokens * n_seqs"}});
  op.tensors.push_back({{"head_size * head_size * head_count", "n_seqs"}});
  op.tensors.push_back({{"head_size * head_count", "(n_seq_tokens + head_size) * n_seqs"}});
  return op;
}

void LinearRecurrence::fill(const Case& shape, const Draw& draw, Tensors& sources) const {
  // From a zero state, an output is one dot product times the values. Of positive terms, that cannot cancel.
  for (size_t i = 0; i < sources.size(); ++i) {
    const bool is_factor = i == operands_.key || i == operands_.query || i == operands_.gate || i == operands_.per_head;
    fill_uniform(sources, i, draw, draw.kind == "zero" && is_factor ? 0 : -1);
  }
  harden_values(draw, shape.integer("head_size"), sources, operands_.value);
  if (draw.kind == "tiny" || draw.kind == "huge") {
    const float factor = draw.kind == "tiny" ? 1e-6F : 1e6F;
    for (const size_t operand : {operands_.key, operands_.query, operands_.vectors})
      scale_all(sources[operand], factor);
  }
  if (draw.kind == "slow decay") fill_uniform(sources, operands_.gate, draw, 0.99F, 1);
  if (draw.kind == "edge gates") {
    const auto size = static_cast<size_t>(shape.integer("head_size"));
    fill_with(sources, operands_.gate, draw,
              [=](Random& random, size_t index) { return edge_gate(random, index % size); });
  }
}

Reference LinearRecurrence::reference(const Case& shape, const Tensors& sources, Coverage /*coverage*/) const {
  const RecurrenceSizes sizes(shape);
  const size_t size = sizes.size;
  const size_t outputs = size * sizes.heads * sizes.length * sizes.sequences;
  const size_t total = outputs + size * size * sizes.heads * sizes.sequences;
  Reference result(total);
  result.parts = {{"outputs", 0, outputs}, {"final states", outputs, total}};

  parallel_for(sizes.heads * sizes.sequences, [&](size_t pair) {
    const size_t head = pair % sizes.heads;
    const auto initial = sources.back().as<float>().subspan(pair * size * size, size * size);
    std::vector<double> state(initial.begin(), initial.end());
    std::vector<double> y;
    Token token(operands_.vectors);
    for (int64_t position = 0; position < sizes.length; ++position) {
      const size_t at = ((pair / sizes.heads * sizes.length + position) * sizes.heads + head) * size;
      for (size_t i = 0; i < token.size(); ++i) {
        token[i] = sources[i].as<float>().subspan(i == operands_.per_head ? head * size : at, size);
      }
      y.assign(size, 0);
      step(shape, token, state, y);
      result.set_row(at, y);
    }
    result.set_row(outputs + pair * size * size, state);
  });
  return result;
}

Cost LinearRecurrence::cost(const Case& shape) const {
  const auto [size, heads, length, sequences] = RecurrenceSizes(shape);
  return {tensor_bytes(shape),
          operands_.flops_per_state_element * static_cast<double>(size * size * heads * length * sequences)};
}

}  // namespace vkb
