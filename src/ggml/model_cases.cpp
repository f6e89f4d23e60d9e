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
constexpr int64_t kUsualContext = 4096;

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

std::optional<float> real_of(const GgufHeader& model, const std::string& key) {
  const auto found = model.reals.find(model.architecture + "." + key);
  return found == model.reals.end() ? std::nullopt : std::optional(found->second);
}

// What a layer does between its projections of q, k and v and that of its output.
std::vector<Reading> attention_of(const GgufHeader& model, const Tensor& output, int64_t tokens) {
  const auto number = [&](const char* key, int64_t fallback) {
    return model.integer(model.architecture + "." + key).value_or(fallback);
  };
  const int64_t heads = number("attention.head_count", 0);
  const int64_t cache_heads = number("attention.head_count_kv", heads);
  if (heads <= 0 || cache_heads <= 0 || heads % cache_heads != 0)
    return {Gap{"FLASH_ATTN_EXT", Gap::Kind::NoShape, "the metadata has no one count of heads for all layers"}};
  const int64_t size = number("attention.key_length", output.ne[0] / heads);
  std::vector<Reading> cases{
      read_own_case(fmt::format("FLASH_ATTN_EXT(hsk={},hsv={},nh={},nr23=[{},1],kv={},nb={},permute=[0,2,1,3])", size,
                                output.ne[0] / heads, cache_heads, heads / cache_heads, kUsualContext, tokens))};
  const auto base = real_of(model, "rope.freq_base");
  for (const int64_t count : {heads, cache_heads}) {
    if (base)
      cases.push_back(read_own_case(fmt::format("ROPE(ne_a=[{},{},{},1],n_dims={},mode={},n_ctx=32768,freq_base={})",
                                                size, count, tokens, number("rope.dimension_count", size),
                                                model.architecture == "llama" ? 0 : 2, *base)));
  }
  return cases;
}

// The ops without weights that this tensor is a sign of.
std::vector<Reading> neighbours_of(const GgufHeader& model, const Tensor& tensor, int64_t tokens) {
  if (tensor.name.ends_with("attn_output.weight")) return attention_of(model, tensor, tokens);
  const bool of_experts = tensor.name.ends_with("ffn_gate_exps.weight");
  if (!of_experts && !tensor.name.ends_with("ffn_gate.weight")) return {};
  const int64_t used = model.integer(model.architecture + ".expert_used_count").value_or(1);
  return {read_own_case(fmt::format("GLU(ne_a=[{},{},{},1],split=1,op={})", tensor.ne[1], of_experts ? used : tokens,
                                    of_experts ? tokens : 1,
                                    model.architecture.starts_with("gemma") ? "geglu" : "swiglu"))};
}

Reading norm(const GgufHeader& model, const Tensor& weights, float eps, int64_t tokens) {
  const bool of_heads = name_holds(weights, {"attn_q_norm", "attn_k_norm"});
  const std::string key = model.architecture + ".attention.head_count" + (holds(weights.name, "attn_k") ? "_kv" : "");
  return read_own_case(fmt::format("RMS_NORM(ne=[{},{},{},1],eps={},mul=1)", weights.ne[0],
                                   of_heads ? model.integer(key).value_or(1) : tokens, of_heads ? tokens : 1, eps));
}

Reading use_of(const GgufHeader& model, const Tensor& tensor, int64_t tokens) {
  const auto eps = real_of(model, "attention.layer_norm_rms_epsilon");
  if (eps && tensor.name.ends_with("norm.weight") && tensor.ne[1] == 1) return norm(model, tensor, *eps, tokens);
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
      fmt::format("{}: one pass for each token count ({}; see --tokens). Attention is over an f16 cache of {} keys. "
                  "Additions and recurrences are not counted.",
                  name, fmt::join(token_counts, ", "), kUsualContext));
  // An encoder has no output matrix, and says that it is not causal.
  const bool tied = std::ranges::count(model.tensors, kOutput, &Tensor::name) == 0 &&
                    model.integer(model.architecture + ".attention.causal") != 0;
  const Usage once = Usage::once(name, 0);
  for (const int64_t tokens : token_counts) {
    const int64_t outputs = tokens > kMostDecodedTokens ? 1 : tokens;
    for (const Tensor& tensor : model.tensors) {
      workload.add(use_of(model, tensor, tensor.name == kOutput ? outputs : tokens), once);
      for (const Reading& reading : neighbours_of(model, tensor, tokens)) workload.add(reading, once);
      if (tied && tensor.name == kEmbedding) workload.add(product(tensor, outputs), once);
    }
  }
}

}  // namespace vkb
