#include "ggml/graph_rules.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>

#include "base/error.h"
#include "ops/registry.h"

namespace vkb {
namespace {

using Guesses = std::vector<std::string>;

float real_param(const GraphOp& op, size_t index) { return std::bit_cast<float>(op.params.at(index)); }

// How many elements, or blocks, a row takes up in memory. 0 where the strides do not tell.
int64_t row_room(const GraphTensor& tensor) {
  int64_t least = 0;
  for (size_t i = 1; tensor.nb && i < tensor.ne.size(); ++i) {
    const int64_t room = tensor.nb->at(i) / std::max<int64_t>(1, tensor.nb->front());
    if (tensor.ne.at(i) > 1 && (least == 0 || room < least)) least = room;
  }
  return least;
}

std::string row_keys(const GraphTensor& rows, const Shape& ne) {
  return fmt::format("type={},ne=[{}],row_pad={}", rows.type, fmt::join(ne, ","),
                     std::max<int64_t>(0, row_room(rows) - ne[0]));
}

Guesses guess_product(const GraphOp& op) {
  const GraphTensor& a = op.sources[0];
  const GraphTensor& b = op.sources[1];
  std::vector<int64_t> stored_lengths{0};
  // A single column has no stride to show the padding, so the matrix's is tried at each block length.
  for (const int64_t length : {row_room(b), row_room(a) * 32, row_room(a) * 64, row_room(a) * 256}) {
    if (length > a.ne[0]) stored_lengths.push_back(length);
  }
  Guesses guesses;
  for (const int64_t k_v : stored_lengths) {
    for (const char* order : {"0,1,2,3", "0,2,1,3", "0,1,3,2", "0,3,2,1"}) {
      guesses.push_back(fmt::format("type_a={},type_b={},m={},n={},k={},bs=[{},{}],nr=[{},{}],per=[{}],k_v={}", a.type,
                                    b.type, a.ne[1], b.ne[1], a.ne[0], a.ne[2], a.ne[3], b.ne[2] / a.ne[2],
                                    b.ne[3] / a.ne[3], order, k_v));
    }
  }
  return guesses;
}

Guesses guess_experts(const GraphOp& op) {
  const GraphTensor& experts = op.sources[0];
  return {fmt::format("type_a={},type_b={},n_mats={},n_used={},b={:d},m={},n={},k={}", experts.type, op.sources[1].type,
                      experts.ne[2], op.dst.ne[1], op.sources[1].ne[1] < op.dst.ne[1], experts.ne[1], op.dst.ne[2],
                      experts.ne[0])};
}

Guesses guess_gather(const GraphOp& op) {
  if (op.params != GraphOp{}.params) return {};
  const GraphTensor& table = op.sources[0];
  const auto keys = [&](int64_t rows, int view) {
    return fmt::format("type={},n={},m={},r={},be1={},be2={},v={}", table.type, table.ne[0], table.ne[1], rows,
                       table.ne[2], table.ne[3], view);
  };
  return {keys(op.dst.ne[1], 0), keys(row_room(op.sources[1]), 1)};
}

std::string recurrence_keys(const GraphTensor& key, int64_t length, int64_t sequences) {
  return fmt::format("type={},head_count={},head_size={},n_seq_tokens={},n_seqs={}", key.type, key.ne[1], key.ne[0],
                     length, sequences);
}

Guesses guess_recurrence(const GraphOp& op) {
  const int64_t sequences = op.sources.back().ne[1];
  return {recurrence_keys(op.sources[0], op.sources[0].ne[2] / sequences, sequences)};
}

Guesses guess_linear_attention(const GraphOp& op) {
  const std::string keys = guess_recurrence(op).front();
  return {keys, fmt::format("{},scale={}", keys, real_param(op, 0))};
}

Guesses guess_delta_net(const GraphOp& op) {
  const GraphTensor& key = op.sources[1];
  const std::string keys =
      fmt::format("{},v_repeat={},kda={:d},K={}", recurrence_keys(key, key.ne[2], key.ne[3]),
                  op.sources[2].ne[1] / key.ne[1], op.sources[3].ne[0] > 1, std::max(1, op.params[0]));
  return {keys, keys + ",permuted=1"};
}

Guesses guess_soft_max(const GraphOp& op) {
  const Shape& ne = op.dst.ne;
  const bool masked = op.sources.size() > 1;
  const GraphTensor& mask = op.sources[masked ? 1 : 0];
  return {fmt::format("{},mask={:d},sinks={:d},m_prec={},nr23=[{},{}],scale={},max_bias={}",
                      row_keys(op.sources[0], {ne[0], ne[1], mask.ne[2], mask.ne[3]}), masked, op.sources.size() > 2,
                      mask.type, ne[2] / mask.ne[2], ne[3] / mask.ne[3], real_param(op, 0), real_param(op, 1))};
}

Guesses guess_sum_rows(const GraphOp& op) {
  const GraphTensor& rows = op.sources[0];
  return {row_keys(rows, rows.ne), row_keys(rows, {rows.ne[0], rows.ne[2], rows.ne[3], rows.ne[1]}) + ",permute=1"};
}

Guesses guess_loss(const GraphOp& op) {
  return op.dst.type == op.sources[1].type ? Guesses{row_keys(op.sources[1], op.sources[1].ne)} : Guesses{};
}

// Whether the op's description gives the tensors these extents, even at values that are not implemented.
bool has_extents(const Op& op, const std::string& guess, const GraphOp& given) {
  std::vector<CaseKey> keys = op.keys();
  for (CaseKey& key : keys) key.only.clear();
  try {
    const Scope scope = Case(op.name(), keys, split_case("(" + guess + ")")).scope();
    size_t next = 0;
    for (const Operand& operand : op.description().tensors) {
      if (!operand.when.holds(scope)) continue;
      const GraphTensor& tensor = next < given.sources.size() ? given.sources[next] : given.dst;
      Shape ne = operand.extents(scope);
      // A mask may have rows of padding.
      if (operand.when.text() == "mask") ne[1] = tensor.ne[1];
      if (ne != tensor.ne || (operand.type == "i32" && tensor.type != "i32")) return false;
      ++next;
    }
    return next == given.sources.size() + 1;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

const std::vector<GraphRule>& graph_rules() {
  static const std::vector<GraphRule> rules{
      {"MUL_MAT", guess_product},
      {"MUL_MAT_ID", guess_experts},
      {"GET_ROWS", guess_gather},
      {"GATED_LINEAR_ATTN", guess_linear_attention},
      {"RWKV_WKV6", guess_recurrence},
      {"RWKV_WKV7", guess_recurrence},
      {"GATED_DELTA_NET", guess_delta_net},
      {"CROSS_ENTROPY_LOSS", guess_loss},
      {"CROSS_ENTROPY_LOSS_BACK", guess_loss},
      {"SOFT_MAX", guess_soft_max, false},
      {"SUM_ROWS", guess_sum_rows, false},
  };
  return rules;
}

bool GraphRule::fits(const GraphOp& given) const {
  const Op& described = find_op(op);
  const std::vector<Operand>& tensors = described.description().tensors;
  const size_t needed =
      std::ranges::count(tensors, "1", [](const Operand& operand) { return operand.when.text(); }) - 1;
  return given.sources.size() >= needed && given.sources.size() < tensors.size() &&
         std::ranges::any_of(
             guesses(given), [&](const std::string& guess) { return has_extents(described, guess, given); });
}

const GraphRule* graph_rule(std::string_view op) {
  const auto found = std::ranges::find(graph_rules(), op, &GraphRule::op);
  return found == graph_rules().end() ? nullptr : &*found;
}

}  // namespace vkb
