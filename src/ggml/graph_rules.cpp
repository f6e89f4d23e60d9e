// Solves an op's description for its keys.
#include "ggml/graph_rules.h"

#include <algorithm>
#include <bit>
#include <set>

#include "base/error.h"
#include "ggml/lines.h"
#include "ops/registry.h"

namespace vkb {
namespace {

struct Equation {
  const Expression* side;
  int64_t value;
  bool may_be_less = false;
};

// How many values a row takes up in memory. 0 where the strides do not tell.
int64_t row_room(const GraphTensor& tensor) {
  const Type* type = find_type(tensor.type);
  int64_t least = 0;
  for (size_t i = 1; type && tensor.nb && i < tensor.ne.size(); ++i) {
    const int64_t room = tensor.nb->at(i) / type->block_bytes * type->block_length;
    if (tensor.ne.at(i) > 1 && (least == 0 || room < least)) least = room;
  }
  return least;
}

// Finds each whole number from an equation in which it is the last one unknown.
void solve(const std::vector<Equation>& equations, std::set<std::pair<std::string, size_t>> unknown, Scope& keys) {
  const auto set = [&](const std::pair<std::string, size_t>& place, int64_t number) {
    Value value = *keys.find(place.first);
    auto* list = std::get_if<IntList>(&value);
    std::swap(number, list ? list->at(place.second) : std::get<int64_t>(value));
    keys.set(place.first, value);
    return number;
  };
  // Where none has only one, the first key takes all.
  for (const size_t most : {1, 1, 2}) {
    for (const auto& [side, value, may_be_less] : equations) {
      std::vector<std::pair<std::pair<std::string, size_t>, int64_t>> roots;
      for (const auto& place : unknown) {
        if (std::ranges::count(side->names(), place.first) == 0) continue;
        const int64_t before = set(place, 2);
        const int64_t at_two = side->integer(keys);
        set(place, 4);
        const int64_t rise = side->integer(keys) - at_two;
        set(place, before);
        if (rise > 0)
          roots.emplace_back(place, side->integer(keys) == value ? before : 2 + (value - at_two) * 2 / rise);
      }
      if (roots.empty() || roots.size() > most) continue;
      set(roots.front().first, roots.front().second);
      unknown.erase(roots.front().first);
    }
  }
}

// `keys` has the choices, and gets the rest.
bool solve_tensors(const Op& op, const GraphOp& given, const std::set<std::pair<std::string, size_t>>& unknown,
                   Scope& keys) {
  std::vector<Equation> extents;
  std::vector<Equation> strides;
  size_t next = 0;
  if (keys.find("type")) keys.set("type", given.sources.front().type);
  for (const Operand& operand : op.description().tensors) {
    if (!operand.when.holds(keys)) continue;
    const GraphTensor& tensor = next++ < given.sources.size() ? given.sources[next - 1] : given.dst;
    if (keys.find(operand.type)) keys.set(operand.type, tensor.type);
    if (operand.type == "i32" && tensor.type != "i32") return false;
    for (size_t axis = 0; axis < tensor.ne.size(); ++axis) {
      // A mask may have rows of padding.
      const bool padded = axis == 1 && operand.when.text() == "mask";
      if (axis < operand.ne.size()) extents.push_back({&operand.ne[axis], tensor.ne.at(axis), padded});
      if (axis >= operand.ne.size() && tensor.ne.at(axis) != 1) return false;
    }
    if (operand.stored_row && row_room(tensor) > tensor.ne[0])
      strides.push_back({&*operand.stored_row, row_room(tensor)});
  }
  if (next != given.sources.size() + 1) return false;
  // A repeat is what is left over, so the tensors without one come first.
  std::ranges::stable_partition(extents, [](const Equation& one) { return !holds(one.side->text(), "* nr"); });
  std::vector<Equation> equations = extents;
  // Where a view takes half of a row, only the stride shows whether its length is odd.
  const auto halves = std::ranges::find_if(equations, [](const Equation& one) { return holds(one.side->text(), "/"); });
  equations.insert(halves, strides.begin(), strides.end());
  solve(equations, unknown, keys);
  return std::ranges::all_of(extents, [&](const Equation& one) {
    return one.side->integer(keys) == one.value || (one.may_be_less && one.side->integer(keys) < one.value);
  });
}

}  // namespace

std::vector<std::string> fitting_cases(const Op& op, const GraphOp& given) {
  const Case usual(op.name(), op.keys(), {});
  // Other ops take these tensors too, and differ in having op_params or in counting.
  if (given.sources.empty() || given.sources.size() >= op.description().tensors.size() || given.dst.type == "i64" ||
      (given.params != GraphOp{}.params && op.ggml_params(usual, Precision::F32).empty()))
    return {};
  std::vector<Scope> choices{usual.scope()};
  std::string reals;
  const std::vector<std::string>& param_keys = op.description().param_keys;
  std::set<std::pair<std::string, size_t>> unknown;
  for (const CaseKey& key : op.keys()) {
    if (const auto place = std::ranges::find(param_keys, key.name); place != param_keys.end()) {
      const int32_t word = given.params.at(place - param_keys.begin());
      if (std::holds_alternative<double>(key.fallback)) {
        reals += fmt::format("{}={},", key.name, std::bit_cast<float>(word));
      } else {
        const bool is_word = std::holds_alternative<std::string>(key.fallback);
        if (is_word && (word < 0 || word >= std::ssize(key.only))) return {};
        for (Scope& keys : choices) keys.set(key.name, is_word ? key.only[word] : Value(int64_t{word}));
      }
      continue;
    }
    const auto* list = std::get_if<IntList>(&key.fallback);
    if (!list && !std::holds_alternative<int64_t>(key.fallback)) continue;
    const bool is_size = key.only.empty() || key.minimum > 0;
    for (size_t i = 0; is_size && i < (list ? list->size() : 1); ++i) unknown.emplace(key.name, i);
    for (Scope& keys : choices) {
      if (is_size && key.minimum > 0) keys.set(key.name, list ? Value(IntList(list->size(), 1)) : Value(int64_t{1}));
    }
    for (size_t i = 0, plain = choices.size(); !is_size && !key.extension && i < plain * (key.only.size() - 1); ++i)
      choices.emplace_back(choices[i % plain]).set(key.name, key.only[1 + i / plain]);
  }
  std::vector<std::string> cases;
  for (Scope& keys : choices) {
    try {
      if (!solve_tensors(op, given, unknown, keys)) continue;
    } catch (const Error&) {
      continue;
    }
    // Real keys keep their defaults if those give the op_params.
    std::string plain = op.name() + "(";
    for (const CaseKey& key : op.keys()) {
      if (!std::holds_alternative<double>(key.fallback))
        plain += fmt::format("{}={},", key.name, to_text(*keys.find(key.name)));
    }
    cases.push_back(plain + ")");
    if (!reals.empty()) cases.push_back(plain + reals + ")");
  }
  return cases;
}

}  // namespace vkb
