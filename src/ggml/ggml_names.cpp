#include "ggml/ggml_names.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "ggml/lines.h"
#include "ops/registry.h"

namespace vkb {
namespace {

constexpr std::string_view kOps =
    "NONE DUP ADD ADD_ID ADD1 ACC SUB MUL DIV SQR SQRT LOG SIN COS SUM SUM_ROWS CUMSUM MEAN ARGMAX COUNT_EQUAL "
    "REPEAT REPEAT_BACK CONCAT SILU_BACK NORM RMS_NORM RMS_NORM_BACK GROUP_NORM L2_NORM MUL_MAT MUL_MAT_ID OUT_PROD "
    "SCALE SET CPY CONT RESHAPE VIEW PERMUTE TRANSPOSE GET_ROWS GET_ROWS_BACK SET_ROWS DIAG DIAG_MASK_INF "
    "DIAG_MASK_ZERO SOFT_MAX SOFT_MAX_BACK ROPE ROPE_BACK CLAMP CONV_TRANSPOSE_1D IM2COL IM2COL_BACK IM2COL_3D "
    "COL2IM_1D CONV_2D CONV_3D CONV_2D_DW CONV_TRANSPOSE_2D POOL_1D POOL_2D POOL_2D_BACK UPSCALE PAD PAD_REFLECT_1D "
    "ROLL ARANGE TIMESTEP_EMBEDDING ARGSORT TOP_K LEAKY_RELU TRI FILL FLASH_ATTN_EXT FLASH_ATTN_BACK SSM_CONV "
    "SSM_SCAN WIN_PART WIN_UNPART GET_REL_POS ADD_REL_POS RWKV_WKV6 GATED_LINEAR_ATTN RWKV_WKV7 SOLVE_TRI "
    "GATED_DELTA_NET LIGHTNING_INDEXER DSV4_HC_COMB DSV4_HC_PRE DSV4_HC_POST UNARY MAP_CUSTOM1 MAP_CUSTOM2 "
    "MAP_CUSTOM3 CUSTOM CROSS_ENTROPY_LOSS CROSS_ENTROPY_LOSS_BACK OPT_STEP_ADAMW OPT_STEP_SGD GLU";

// Activations, gates and fused groups.
constexpr std::string_view kOtherTests =
    "ABS SGN NEG STEP TANH ELU RELU SIGMOID GELU GELU_QUICK SILU HARDSWISH HARDSIGMOID EXP EXPM1 SOFTPLUS GELU_ERF "
    "XIELU FLOOR CEIL ROUND TRUNC REGLU GEGLU SWIGLU SWIGLU_OAI GEGLU_ERF GEGLU_QUICK ROPE_SET_ROWS "
    "RMS_NORM_MUL_ROPE SOFTCAP NORM_MUL_ADD RMS_NORM_MUL_ADD ADD_RMS_NORM RELU_SQR SNAKE_FUSE SSM_CONV_BIAS_SILU "
    "SSM_SCAN_ROLLBACK MUL_MAT_HADAMARD MUL_MAT_ID_FUSION TOPK_MOE MUL_MAT_VEC_FUSION GROUP_NORM_MUL_ADD";

// By ID; a dash stands for a type that was withdrawn.
constexpr std::string_view kTypes =
    "f32 f16 q4_0 q4_1 - - q5_0 q5_1 q8_0 q8_1 q2_k q3_k q4_k q5_k q6_k q8_k iq2_xxs iq2_xs iq3_xxs iq1_s iq4_nl iq3_s "
    "iq2_s iq4_xs i8 i16 i32 i64 f64 iq1_m bf16 - - - tq1_0 tq2_0 - - - mxfp4 nvfp4 q1_0 q2_0";

const std::vector<std::string>& ggml_types() {
  static const auto names = split_outside_brackets(kTypes, ' ');
  return names;
}

std::string without_comments(std::string_view code) {
  std::string result;
  while (!code.empty()) {
    const bool line = code.starts_with("//");
    const bool comment = line || code.starts_with("/*");
    const std::string_view closer = line ? "\n" : "*/";
    result += comment ? ' ' : code.front();
    code.remove_prefix(comment ? std::min(std::min(code.find(closer, 2), code.size()) + closer.size(), code.size())
                               : 1);
  }
  return result;
}

}  // namespace

const std::vector<std::string>& usual_ggml_ops() {
  static const auto names = split_outside_brackets(kOps, ' ');
  return names;
}

std::optional<int> usual_ggml_number(const Op& op) {
  const auto found = std::ranges::find(usual_ggml_ops(), op.name());
  if (found == usual_ggml_ops().end() || std::ranges::count(all_ops(), &op) == 0) return std::nullopt;
  return found - usual_ggml_ops().begin();
}

const std::vector<std::string>& ggml_test_names() {
  static const auto names = split_outside_brackets(fmt::format("{} {}", kOps, kOtherTests), ' ');
  return names;
}

std::vector<std::string> read_ggml_ops(std::string_view header, std::string_view name) {
  constexpr std::string_view prefix = "GGML_OP_";
  const std::string code = without_comments(header);
  const size_t first = code.find("GGML_OP_NONE");
  const size_t end = code.find('}', first);
  if (end == std::string::npos) throw input_error("{} has no enum ggml_op; give ggml's include/ggml.h", name);
  std::vector<std::string> names;
  for (const std::string& entry : split_outside_brackets(std::string_view(code).substr(first, end - first), ',')) {
    const auto words = words_of(entry, " \t\n=");
    if (words.empty() || words[0] == "GGML_OP_COUNT") continue;
    const bool in_sequence = words.size() == 1 || (words.size() == 2 && words[1] == std::to_string(names.size()));
    if (!words[0].starts_with(prefix) || !in_sequence) {
      throw input_error("{}: cannot tell the number of '{:.100}' in enum ggml_op", name, entry);
    }
    names.emplace_back(words[0].substr(prefix.size()));
  }
  return names;
}

std::string ggml_type_name(int64_t id) {
  const bool known = id >= 0 && id < std::ssize(ggml_types()) && ggml_types()[id] != "-";
  return known ? ggml_types()[id] : fmt::format("type_{}", id);
}

bool is_ggml_type(std::string_view name) { return name != "-" && std::ranges::count(ggml_types(), name) > 0; }

}  // namespace vkb
