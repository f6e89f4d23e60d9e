#include "ggml/logged_op.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "ggml/case_reading.h"
#include "ggml/graph_op.h"
#include "ggml/lines.h"

namespace vkb {
namespace {

// Of "q(64,128,16,1)" and the like.
std::optional<Shape> extents_after(std::string_view name, std::string_view label) {
  const size_t at = name.find(label);
  if (at == std::string_view::npos) return std::nullopt;
  name.remove_prefix(at + label.size());
  const auto numbers = words_of(name.substr(0, name.find(')')), ", ");
  Shape ne{};
  if (numbers.size() != ne.size()) return std::nullopt;
  for (size_t i = 0; i < ne.size(); ++i) ne.at(i) = read_bounded("a size", numbers[i], 0, kMaxExtent);
  return ne;
}

std::string attention_keys(std::string_view name) {
  const auto q = extents_after(name, "q(");
  const auto k = extents_after(name, "k(");
  const auto v = extents_after(name, "v(");
  const auto mask = extents_after(name, "m(");
  if (!q || !k || !v || !mask || (*k)[2] == 0 || (*q)[2] % (*k)[2] != 0) return "";
  return fmt::format("hsk={},hsv={},nh={},nr23=[{},{}],kv={},nb={},mask={:d},permute=[0,2,1,3]", (*k)[0], (*v)[0],
                     (*k)[2], (*q)[2] / (*k)[2], (*q)[3], (*k)[1], (*q)[1], (*mask)[0] > 0);
}

std::string norm_keys(std::string_view name, bool multiplies) {
  const auto ne = extents_after(name, "rms_norm(");
  return ne ? fmt::format("ne=[{}],mul={:d}", fmt::join(*ne, ","), multiplies) : "";
}

// The label of a fusion may stand before the op, and sizes after it.
LoggedOp parse_name(const std::string& name) {
  const auto words = words_of(name);
  const bool fused = words.size() > 1 && leading_name(words[1]).size() > 1 && !words[1].starts_with("dst(");
  auto word = std::ranges::find_if(words, [](std::string_view one) {
    return one == "mul_mat" || one == "mul_mat_vec" || one == "mul_mat_id" || one == "mul_mat_id_vec";
  });
  if (word == words.end()) {
    LoggedOp other{upper(leading_name(words[fused ? 1 : 0])), fused};
    if (other.op == "FLASH_ATTN_EXT") other.keys = attention_keys(name);
    if (other.op == "RMS_NORM" && (!fused || words[0] == "rms_norm_mul"))
      other.keys = norm_keys(name, std::exchange(other.fused, false));
    return other;
  }
  LoggedOp product{holds(*word, "_id") ? "MUL_MAT_ID" : "MUL_MAT", word != words.begin()};
  while (++word != words.end()) {
    const auto sides = words_of(*word, "=");
    if (sides.size() == 1 && product.type.empty()) product.type = sides[0];
    if (sides.size() == 2) product.sizes[std::string(sides[0])] = read_bounded(sides[0], sides[1], 0, kMaxExtent);
  }
  return product;
}

// A layer's gate and up projections share their input. They are twice as many as its down projection, whose matrix
// is transposed, or else are merged into one of twice the height.
bool shares_input(const LoggedOp& experts, const ExpertCalls& calls) {
  const auto down_calls = [&](int64_t width) {
    auto sizes = experts.sizes;
    sizes["m"] = experts.sizes.at("k");
    sizes["k"] = width;
    return calls.contains(sizes) ? calls.at(sizes) : 0;
  };
  const int64_t m = experts.sizes.at("m");
  const int64_t own = calls.at(experts.sizes);
  return experts.sizes.at("n") > 1 &&
         ((down_calls(m) > 0 && down_calls(m) < own) || (m != experts.sizes.at("k") * 2 && down_calls(m / 2) == own));
}

}  // namespace

// Ops that ran together are joined by commas, which also stand within FLASH_ATTN_EXT, before "q(", and within
// CONV_2D, before "K=".
std::vector<LoggedOp> parse_logged_ops(std::string_view names) {
  std::vector<std::string> each;
  for (const std::string& piece : split_outside_brackets(names, ',')) {
    if (leading_name(piece).size() > 1) {
      each.push_back(piece);
    } else if (!each.empty()) {
      each.back() += " " + piece;
    }
  }
  std::vector<LoggedOp> ops;
  for (const std::string& name : each) ops.push_back(parse_name(name));
  if (ops.empty()) throw input_error("the timing has no op before it");
  return ops;
}

Reading reading_of(const LoggedOp& logged, const ExpertCalls& calls) {
  if (!op_named(logged.op)) return missing_op(logged.op);
  if (!logged.has_shape()) return Gap{logged.op, Gap::Kind::NoShape, "the log does not give its type and shape"};
  if (!logged.keys.empty()) {
    Reading reading = read_case(fmt::format("{}({})", logged.op, logged.keys), Author::Program);
    if (auto* wanted = std::get_if<Wanted>(&reading); wanted && logged.op == "FLASH_ATTN_EXT")
      wanted->assumption =
          "FLASH_ATTN_EXT: a log gives only the sizes. The cases have an f16 cache in llama.cpp's layout, and no sinks "
          "or cap.";
    return reading;
  }
  const auto size = [&](const char* key) { return logged.sizes.at(key); };
  const bool experts = logged.op == "MUL_MAT_ID";
  // For experts, n counts those that a token uses, and batch the tokens.
  const std::string own = experts ? fmt::format("n_mats={},n_used={},b={:d},n={}", size("n_expert"), size("n"),
                                                shares_input(logged, calls), size("batch"))
                                  : fmt::format("n={},bs=[{},1]", size("n"), size("batch"));
  Reading reading = read_case(
      fmt::format("{}(type_a={},m={},k={},{})", logged.op, logged.type, size("m"), size("k"), own), Author::Program);
  auto* wanted = std::get_if<Wanted>(&reading);
  if (wanted && experts) {
    wanted->assumption =
        "MUL_MAT_ID: a log does not give b. It is 1 for a product that pairs with a down projection, else 0.";
  } else if (wanted && size("batch") > 1) {
    wanted->assumption = "MUL_MAT: a log does not say whether a batch shares its matrix; nr=[1,1] is taken.";
  }
  return reading;
}

}  // namespace vkb
