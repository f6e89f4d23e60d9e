#include "ggml/op_numbers.h"

#include <algorithm>

#include "base/error.h"
#include "ggml/ggml_names.h"
#include "ggml/graph_rules.h"
#include "ops/registry.h"

namespace vkb {
namespace {

using Lines = std::vector<const GraphOp*>;

bool may_be(const Op& op, const GraphOp& line) { return line.is_empty() || !fitting_cases(op, line).empty(); }

// Empty unless the tensors fit one op alone.
std::string_view identify(const Lines& lines) {
  // A product of squares has the shapes of a sum.
  const auto reshapes = [](const GraphOp* op) {
    return !op->is_empty() && !op->sources.empty() && op->dst.ne != op->sources[0].ne;
  };
  if (std::ranges::none_of(lines, reshapes)) return "";
  std::vector<std::string_view> fitting;
  for (const Op* op : all_ops()) {
    // Others take the same tensors as these, as MEAN takes those of SUM_ROWS.
    if (!usual_ggml_number(*op) || op->name() == "SOFT_MAX" || op->name() == "SUM_ROWS" || op->name() == "GLU")
      continue;
    if (std::ranges::all_of(lines, [&](const GraphOp* line) { return may_be(*op, *line); }))
      fitting.push_back(op->name());
  }
  return fitting.size() == 1 ? fitting.front() : "";
}

std::string name_at(const std::vector<std::string>& names, int64_t number) {
  return number >= 0 && number < std::ssize(names) ? names[number] : "";
}

// For each number whose op is known, how far it is from that op's usual one.
std::map<int64_t, int64_t> known_shifts(const OpsByNumber& ops) {
  std::map<std::string_view, std::vector<int64_t>> claims;
  for (const auto& [number, lines] : ops) claims[identify(lines)].push_back(number);
  claims.erase("");
  std::map<int64_t, int64_t> shifts{{0, 0}};
  for (const auto& [op, numbers] : claims) {
    const int64_t usual = std::ranges::find(usual_ggml_ops(), op) - usual_ggml_ops().begin();
    for (const int64_t number : numbers) {
      if (numbers.size() == 1 || number == usual) shifts[number] = number - usual;
    }
  }
  return shifts;
}

}  // namespace

std::map<int64_t, OpName> infer_op_names(const OpsByNumber& ops) {
  const std::map<int64_t, int64_t> shifts = known_shifts(ops);
  const auto contradicts = [](const std::string& name, const Lines& lines) {
    const auto op = std::ranges::find(all_ops(), name, &Op::name);
    return op != all_ops().end() &&
           std::ranges::none_of(lines, [&](const GraphOp* line) { return may_be(**op, *line); });
  };
  const bool looks_usual =
      std::ranges::all_of(shifts, [](const auto& known) { return known.second == 0; }) &&
      std::ranges::none_of(ops, [&](auto& op) { return contradicts(name_at(usual_ggml_ops(), op.first), op.second); });

  std::map<int64_t, OpName> names;
  for (const auto& [number, lines] : ops) {
    OpName& named = names[number];
    const auto above = shifts.lower_bound(number);
    if (above == shifts.end()) {
      if (looks_usual) named = {name_at(usual_ggml_ops(), number), true};
    } else if (above->first == number || std::prev(above)->second == above->second) {
      // Between two ops that have moved equally far, no op was added.
      named.name = name_at(usual_ggml_ops(), number - above->second);
    }
  }
  return names;
}

std::map<int64_t, OpName> look_up_op_names(const OpsByNumber& ops, const std::vector<std::string>& header_ops,
                                           std::string_view file) {
  std::map<int64_t, OpName> names;
  for (const auto& [number, lines] : ops) {
    const std::string name = name_at(header_ops, number);
    const std::string_view shown = identify(lines);
    const bool contradicted = !shown.empty() && shown != name && std::ranges::count(usual_ggml_ops(), name) > 0;
    if (name.empty() || contradicted) {
      throw input_error("{}: op {} is {} in the ggml.h{}; give the header of the ggml that wrote the file", file,
                        number, name.empty() ? "not" : name,
                        shown.empty() ? "" : fmt::format(", but has the tensors of {}", shown));
    }
    names[number] = {name};
  }
  return names;
}

}  // namespace vkb
