#include "ggml/case_reading.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "ggml/ggml_names.h"
#include "ggml/graph_rules.h"
#include "ggml/lines.h"
#include "ops/registry.h"

namespace vkb {
namespace {

// Keys that older versions of ggml printed.
std::optional<Gap> update_keys(CaseText& parts) {
  for (auto& [key, value] : parts.settings) {
    if (parts.op == "GET_ROWS" && lower(key) == "b") key = "be1";
    if (parts.op != "MUL_MAT" || lower(key) != "v") continue;
    if (value != "0") return Gap{parts.op, Gap::Kind::Layout, "v=" + value + " is not implemented"};
    key = "k_v";
  }
  return std::nullopt;
}

// The first value that ggml takes and the op does not. Throws for one that nothing takes.
std::optional<Gap> unimplemented_value(const Op& op, const CaseText& parts, Author author) {
  std::vector<CaseKey> unlimited = op.keys();
  for (CaseKey& key : unlimited) {
    if (key.only != CaseKey::flag("").only) key.only.clear();
  }
  Scope values;
  Case(op.name(), unlimited, parts).add_to(values);
  for (const CaseKey& key : op.keys()) {
    const Value& value = *values.find(key.name);
    const auto is_it = [&](const Value& choice) { return lower(to_text(choice)) == to_text(value); };
    if (key.only.empty() || std::ranges::any_of(key.only, is_it)) continue;
    const auto* word = std::get_if<std::string>(&value);
    if (word && author == Author::Person && !is_ggml_type(*word)) {
      std::vector<std::string> offered;
      for (const Value& choice : key.only) offered.push_back(to_text(choice));
      throw input_error("{}", unknown_name(key.name, *word, offered));
    }
    return Gap{op.name(), word ? Gap::Kind::Type : Gap::Kind::Layout,
               fmt::format("{}={:.100} is not implemented", key.name, to_text(value))};
  }
  return std::nullopt;
}

Reading read_keys(std::string_view text, Author author) {
  CaseText parts = split_case(text);
  const Op& op = op_of(parts);
  parts.op = op.name();
  if (auto gap = update_keys(parts)) return *gap;
  if (auto gap = unimplemented_value(op, parts, author)) return *gap;
  const Case shape(op.name(), op.keys(), parts);
  op.signature(shape);
  try {
    return Wanted{parse_case(shape.text())};
  } catch (const Error& error) {
    // Only the size is left to object to.
    return Gap{op.name(), Gap::Kind::TooLarge, error.what()};
  }
}

void require_ggml_op(std::string_view name) {
  std::vector<std::string> names;
  for (const Op* op : all_ops()) names.push_back(op->name());
  if (std::ranges::count(ggml_test_names(), upper(name)) > 0) return;
  names.insert(names.end(), ggml_test_names().begin(), ggml_test_names().end());
  const std::string complaint = unknown_name("op", name.substr(0, 100), names);
  // The list of all of ggml's ops would bury the message.
  throw input_error("{}", complaint.ends_with('?') ? complaint : fmt::format("unknown op '{:.100}'", name));
}

}  // namespace

const Op* op_named(std::string_view name) {
  try {
    // Unlike all_ops(), it also knows a user's own.
    return &find_op(name);
  } catch (const Error&) {
    return nullptr;
  }
}

Gap missing_op(std::string_view name) { return {upper(name), Gap::Kind::Op, "vkbench lacks the op"}; }

Reading read_case(std::string_view text, Author author) {
  const std::string spelled = respelled(text);
  text = spelled;
  const std::string_view name = trim(text.substr(0, text.find('(')));
  const Op* op = op_named(name);
  if (!op) {
    if (author == Author::Person) require_ggml_op(name);
    return missing_op(name);
  }
  if (is_graph_op_text(text)) return graph_case(op->name(), parse_graph_op(text));
  try {
    return read_keys(text, author);
  } catch (const Error& error) {
    if (author == Author::Person) throw;
    return Gap{op->name(), Gap::Kind::Layout, fmt::format("{:.300}", error.what())};
  }
}

}  // namespace vkb
