#include "workload/graph_rules.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>

namespace vkb {
namespace {

using Guesses = std::vector<std::string>;

constexpr Shape kScalar{1, 1, 1, 1};

// Every extent is positive by the time that a rule sees it.
bool divides(int64_t part, int64_t whole) { return whole % part == 0; }

bool all_shaped(const GraphOp& op, std::initializer_list<size_t> operands, const Shape& ne) {
  return std::ranges::all_of(operands, [&](size_t i) { return op.sources[i].ne == ne; });
}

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

bool fits_product(const GraphOp& op) {
  if (op.sources.size() != 2) return false;
  const Shape& a = op.sources[0].ne;
  const Shape& b = op.sources[1].ne;
  return a[0] == b[0] && divides(a[2], b[2]) && divides(a[3], b[3]) && op.dst.ne == Shape{a[1], b[1], b[2], b[3]};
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

bool fits_experts(const GraphOp& op) {
  if (op.sources.size() != 3 || op.sources[2].type != "i32") return false;
  const Shape& experts = op.sources[0].ne;
  const Shape& ids = op.sources[2].ne;
  return experts[0] == op.sources[1].ne[0] && op.sources[1].ne[2] == ids[1] &&
         op.dst.ne == Shape{experts[1], ids[0], ids[1], 1};
}

Guesses guess_experts(const GraphOp& op) {
  const GraphTensor& experts = op.sources[0];
  return {fmt::format("type_a={},type_b={},n_mats={},n_used={},b={:d},m={},n={},k={}", experts.type, op.sources[1].type,
                      experts.ne[2], op.dst.ne[1], op.sources[1].ne[1] < op.dst.ne[1], experts.ne[1], op.dst.ne[2],
                      experts.ne[0])};
}

bool fits_gather(const GraphOp& op) {
  if (op.sources.size() != 2 || op.sources[1].type != "i32" || op.params != GraphOp{}.params) return false;
  const Shape& table = op.sources[0].ne;
  const Shape& indices = op.sources[1].ne;
  return table[2] == indices[1] && op.dst.ne == Shape{table[0], indices[0], indices[1], indices[2]};
}

Guesses guess_gather(const GraphOp& op) {
  const GraphTensor& table = op.sources[0];
  const auto keys = [&](int64_t rows, int view) {
    return fmt::format("type={},n={},m={},r={},be1={},be2={},v={}", table.type, table.ne[0], table.ne[1], rows,
                       table.ne[2], table.ne[3], view);
  };
  return {keys(op.dst.ne[1], 0), keys(row_room(op.sources[1]), 1)};
}

// Per-token vectors and then a state; the result has a row for each token and the states' rows after them.
template <size_t Sources>
bool fits_recurrence(const GraphOp& op) {
  if (op.sources.size() != Sources) return false;
  const Shape& vector = op.sources[0].ne;
  const Shape& state = op.sources.back().ne;
  return all_shaped(op, {1, 2, Sources - 2}, vector) && divides(vector[0], op.dst.ne[0]) &&
         op.dst.ne[0] / vector[0] == vector[1] && divides(op.dst.ne[0], state[0]) &&
         state[0] / op.dst.ne[0] == vector[0] && divides(state[1], vector[2]);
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

bool fits_delta_net(const GraphOp& op) {
  if (op.sources.size() != 6) return false;
  const Shape& values = op.sources[2].ne;
  return op.sources[0].ne == op.sources[1].ne && divides(op.sources[0].ne[1], values[1]) &&
         op.sources[4].ne == Shape{1, values[1], values[2], values[3]};
}

Guesses guess_delta_net(const GraphOp& op) {
  const GraphTensor& key = op.sources[1];
  const std::string keys =
      fmt::format("{},v_repeat={},kda={:d},K={}", recurrence_keys(key, key.ne[2], key.ne[3]),
                  op.sources[2].ne[1] / key.ne[1], op.sources[3].ne[0] > 1, std::max(1, op.params[0]));
  return {keys, keys + ",permuted=1"};
}

bool fits_soft_max(const GraphOp& op) {
  return !op.sources.empty() && op.sources.size() <= 3 && op.sources[0].ne == op.dst.ne &&
         (op.sources.size() == 1 || op.sources[1].ne[0] == op.dst.ne[0]);
}

Guesses guess_soft_max(const GraphOp& op) {
  const Shape& ne = op.dst.ne;
  const bool masked = op.sources.size() > 1;
  const GraphTensor& mask = op.sources[masked ? 1 : 0];
  return {fmt::format("{},mask={:d},sinks={:d},m_prec={},nr23=[{},{}],scale={},max_bias={}",
                      row_keys(op.sources[0], {ne[0], ne[1], mask.ne[2], mask.ne[3]}), masked, op.sources.size() > 2,
                      mask.type, ne[2] / mask.ne[2], ne[3] / mask.ne[3], real_param(op, 0), real_param(op, 1))};
}

bool fits_sum_rows(const GraphOp& op) {
  return op.sources.size() == 1 && op.dst.ne == Shape{1, op.sources[0].ne[1], op.sources[0].ne[2], op.sources[0].ne[3]};
}

Guesses guess_sum_rows(const GraphOp& op) {
  const GraphTensor& rows = op.sources[0];
  return {row_keys(rows, rows.ne), row_keys(rows, {rows.ne[0], rows.ne[2], rows.ne[3], rows.ne[1]}) + ",permute=1"};
}

bool fits_loss(const GraphOp& op) {
  return op.sources.size() == 2 && op.sources[0].ne == op.sources[1].ne && op.dst.ne == kScalar &&
         op.dst.type == op.sources[0].type;
}

bool fits_loss_back(const GraphOp& op) {
  return op.sources.size() == 3 && op.sources[0].ne == kScalar && all_shaped(op, {1, 2}, op.dst.ne);
}

Guesses guess_loss(const GraphOp& op) { return {row_keys(op.sources[1], op.sources[1].ne)}; }

}  // namespace

const std::vector<GraphRule>& graph_rules() {
  static const std::vector<GraphRule> rules{
      {"MUL_MAT", fits_product, guess_product},
      {"MUL_MAT_ID", fits_experts, guess_experts},
      {"GET_ROWS", fits_gather, guess_gather},
      {"GATED_LINEAR_ATTN", fits_recurrence<5>, guess_linear_attention},
      {"RWKV_WKV6", fits_recurrence<6>, guess_recurrence},
      {"RWKV_WKV7", fits_recurrence<7>, guess_recurrence},
      {"GATED_DELTA_NET", fits_delta_net, guess_delta_net},
      {"CROSS_ENTROPY_LOSS", fits_loss, guess_loss},
      {"CROSS_ENTROPY_LOSS_BACK", fits_loss_back, guess_loss},
      {"SOFT_MAX", fits_soft_max, guess_soft_max, false},
      {"SUM_ROWS", fits_sum_rows, guess_sum_rows, false},
  };
  return rules;
}

const GraphRule* graph_rule(std::string_view op) {
  const auto found = std::ranges::find(graph_rules(), op, &GraphRule::op);
  return found == graph_rules().end() ? nullptr : &*found;
}

}  // namespace vkb
