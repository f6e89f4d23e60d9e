
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "ggml/case_reading.h"
#include "ggml/ggml_names.h"
#include "ggml/graph_rules.h"

namespace vkb {
namespace {

// The stride of a dimension of one element means nothing.
bool same_layout(const GraphTensor& given, const Layout& own) {
  if (find_type(given.type) != own.type || given.ne != own.ne) return false;
  const Shape strides = given.nb.value_or(own.padded(0).nb);
  for (size_t i = 0; i < strides.size(); ++i) {
    if (own.ne.at(i) > 1 && strides.at(i) != own.nb.at(i)) return false;
  }
  return true;
}

// Empty if nothing differs.
std::string difference(const GraphOp& given, Signature own) {
  std::erase_if(own.sources, [](const Layout& source) { return source.absent(); });
  if (given.sources.size() != own.sources.size()) return fmt::format("a form with {} sources", given.sources.size());
  for (size_t i = 0; i < own.sources.size(); ++i) {
    if (same_layout(given.sources[i], own.sources[i])) continue;
    if (same_layout(given.sources[i], own.sources[i].padded(0))) return fmt::format("a dense src{} beside a view", i);
    return fmt::format("src{} as {}", i, given.sources[i].text());
  }
  return same_layout(given.dst, own.dst) ? "" : "dst as a dense " + given.dst.text();
}

// Two differences are let pass, and named: neither changes which values are read.
std::string excuse_differences(const std::string& op, GraphOp& given, const Signature& own) {
  if (op == "MUL_MAT_ID") {
    GraphTensor& ids = given.sources[2];
    if (same_layout(ids, own.sources[2]) || !same_layout(ids, own.sources[2].padded(0))) return "";
    ids.nb = own.sources[2].nb;
    return "MUL_MAT_ID: the file packs the expert IDs; the cases give each token a row of n_mats, as a model does.";
  }
  const size_t masked = op == "SOFT_MAX" ? 1 : op == "FLASH_ATTN_EXT" ? 3 : SIZE_MAX;
  if (masked < given.sources.size()) {
    Shape& mask = given.sources[masked].ne;
    const int64_t rows = given.sources[0].ne[1];
    if (mask[1] <= rows || mask[2] > 1 || mask[3] > 1) return "";
    mask[1] = rows;
    return op + ": the cases' masks lack the rows of padding that the op never reads.";
  }
  return "";
}

std::vector<Precision> classes_with_params(const Op& op, const Case& shape, const GraphOp& given) {
  std::vector<Precision> classes;
  for (const Precision precision : {Precision::F32, Precision::F16}) {
    std::vector<int32_t> own = op.ggml_params(shape, precision);
    own.resize(given.params.size());
    if (std::ranges::equal(own, given.params)) classes.push_back(precision);
  }
  return classes;
}

Reading checked_guess(const Op& op, const std::string& guess, GraphOp given) {
  Reading reading = read_case(guess, Author::Program);
  auto* wanted = std::get_if<Wanted>(&reading);
  if (!wanted) return reading;
  const Signature own = op.signature(wanted->shape);
  wanted->assumption = excuse_differences(op.name(), given, own);
  std::string differing = difference(given, own);
  const std::vector<Precision> classes = classes_with_params(op, wanted->shape, given);
  if (differing.empty() && classes.empty()) differing = fmt::format("op_params [{}]", fmt::join(given.params, ","));
  if (!differing.empty()) return Gap{op.name(), Gap::Kind::Layout, differing + " is not implemented"};
  if (classes.size() == 1) wanted->precision = classes.front();
  return reading;
}

}  // namespace

Reading graph_case(const std::string& op_name, const GraphOp& given) {
  const Op* op = op_named(op_name);
  if (!op) return missing_op(op_name);
  if (!usual_ggml_number(*op))
    return Gap{op_name, Gap::Kind::NoShape, "its keys cannot be told from tensors; write them as a case"};
  if (given.is_empty()) return Gap{op_name, Gap::Kind::NoShape, "a tensor is empty"};
  const std::vector<std::string> guesses = fitting_cases(*op, given);
  if (guesses.empty()) return Gap{op_name, Gap::Kind::Layout, "the sources are not those that vkbench's op takes"};
  for (const std::string& keys : guesses) {
    if (Reading reading = checked_guess(*op, keys, given); std::holds_alternative<Wanted>(reading)) return reading;
  }
  return checked_guess(*op, guesses.front(), given);
}

}  // namespace vkb
