#include "ggml/formats.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "ggml/case_reading.h"
#include "ggml/lines.h"

// A tensor's use is told from its name, by llama.cpp's conventions.
namespace vkb {
namespace {

using Tensor = GgufHeader::Tensor;

constexpr std::string_view kEmbedding = "token_embd.weight";
constexpr std::string_view kOutput = "output.weight";
// More tokens than this are a prompt, of which only the last needs logits.
constexpr int64_t kMostDecodedTokens = 64;

bool name_holds(const Tensor& tensor, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return holds(tensor.name, part); });
}

// Some weights of norms, convolutions and RWKV's mixing have two dimensions too. None of them is ever quantised.
bool is_matrix(const Tensor& tensor) {
  if (tensor.ne[1] <= 1 || tensor.ne[3] > 1) return false;
  if (tensor.type != "f32" && tensor.type != "f16" && tensor.type != "bf16") return true;
  return tensor.name.ends_with("weight") && !name_holds(tensor, {"norm", "conv", "lerp", "time_mix_first"});
}

Reading read_own_case(const std::string& text) { return read_case(text, Author::Program); }

Reading product(const Tensor& weights, int64_t tokens) {
  return read_own_case(fmt::format("MUL_MAT(type_a={},m={},n={},k={},bs=[{},1])", weights.type, weights.ne[1], tokens,
                                   weights.ne[0], weights.ne[2]));
}

Reading expert_product(const GgufHeader& model, const Tensor& experts, int64_t tokens) {
  const std::string key = model.architecture + ".expert_used_count";
  const auto used = model.integer(key);
  if (!used) return Gap{"MUL_MAT_ID", Gap::Kind::NoShape, "the metadata has no " + key};
  // All the experts of a token share their input, except in the projection back down.
  return read_own_case(fmt::format("MUL_MAT_ID(type_a={},n_mats={},n_used={},b={:d},m={},n={},k={})", experts.type,
                                   experts.ne[2], *used, *used > 1 && !holds(experts.name, "down"), experts.ne[1],
                                   tokens, experts.ne[0]));
}

Reading use_of(const GgufHeader& model, const Tensor& tensor, int64_t tokens) {
  if (!is_matrix(tensor))
    return Gap{"(other tensors)", Gap::Kind::Op, "norms, biases and other weights that are no matrix"};
  if (tensor.ne[2] > 1)
    return name_holds(tensor, {"exps", "experts"}) ? expert_product(model, tensor, tokens) : product(tensor, tokens);
  if (!name_holds(tensor, {"token_embd", "position_embd", "token_types", "embed_tokens"}))
    return product(tensor, tokens);
  return read_own_case(
      fmt::format("GET_ROWS(type={},n={},m={},r={})", tensor.type, tensor.ne[0], tensor.ne[1], tokens));
}

}  // namespace

void add_model(const GgufHeader& model, const std::string& name, const std::vector<int64_t>& token_counts,
               Workload& workload) {
  workload.add_source({name, "gguf"});
  workload.note(
      fmt::format("{}: one pass for each token count ({}; see --tokens). The tensor table shows only ops that "
                  "read weights, so attention and recurrences are not counted.",
                  name, fmt::join(token_counts, ", ")));
  // An encoder has no output matrix, and says that it is not causal.
  const bool tied = std::ranges::count(model.tensors, kOutput, &Tensor::name) == 0 &&
                    model.integer(model.architecture + ".attention.causal") != 0;
  const Usage once = Usage::once(name, 0);
  for (const int64_t tokens : token_counts) {
    const int64_t outputs = tokens > kMostDecodedTokens ? 1 : tokens;
    for (const Tensor& tensor : model.tensors) {
      workload.add(use_of(model, tensor, tensor.name == kOutput ? outputs : tokens), once);
      if (tied && tensor.name == kEmbedding) workload.add(product(tensor, outputs), once);
    }
  }
}

}  // namespace vkb
