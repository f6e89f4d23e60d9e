#pragma once

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/expression.h"
#include "base/text.h"
#include "base/toml.h"

// Typed reading of TOML, where every error starts with file, line and column.
namespace vkb::manifest {

inline std::string position(const toml::source_region& source) {
  return fmt::format("{}:{}:{}", source.path ? *source.path : "manifest", source.begin.line, source.begin.column);
}

[[noreturn]] inline void fail(const toml::source_region& source, const std::string& problem) {
  throw input_error("{}: {}", position(source), problem);
}

template <class T>
const auto& as(const toml::node& node, std::string_view expected) {
  const auto* typed = node.as<T>();
  if (!typed) fail(node.source(), fmt::format("expected {}", expected));
  return *typed;
}

inline std::string text(const toml::node& node) { return *as<std::string>(node, "a string in quotes"); }
inline int64_t integer(const toml::node& node) { return *as<int64_t>(node, "a whole number"); }
inline bool flag(const toml::node& node) { return *as<bool>(node, "true or false"); }
inline const toml::array& list(const toml::node& node) { return as<toml::array>(node, "a list in [ ]"); }

// A plain number is an expression too.
inline Expression expression(const toml::node& node) {
  if (const auto* number = node.as_integer()) return Expression(std::to_string(**number), position(node.source()));
  if (const auto* number = node.as_floating_point()) return Expression(to_text(**number), position(node.source()));
  return Expression(*as<std::string>(node, "a number or an expression in quotes"), position(node.source()));
}

// A table's entries as they stand in the file; toml++ sorts them by key.
inline std::vector<std::pair<std::string, const toml::node*>> entries(const toml::node* node) {
  std::vector<std::pair<std::string, const toml::node*>> result;
  if (!node) return result;
  for (const auto& [key, value] : as<toml::table>(*node, "a table")) result.emplace_back(key.str(), &value);
  std::ranges::sort(result, [](auto& a, auto& b) { return a.second->source().begin < b.second->source().begin; });
  return result;
}

inline bool is_identifier_letter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

inline std::string identifier(const std::string& name, const toml::node& node) {
  if (name.empty() || !std::ranges::all_of(name, is_identifier_letter) || (name[0] >= '0' && name[0] <= '9')) {
    fail(node.source(), fmt::format("'{}' is not a name that a shader could use", name));
  }
  return name;
}

// Puts the node's position before an error of `action`.
template <class Action>
auto at_node(const toml::node& node, Action action) {
  try {
    return action();
  } catch (const Error& error) {
    fail(node.source(), error.what());
  }
}

inline toml::table parse(const std::string& content, const std::string& path) {
  constexpr size_t max_bytes = 256 << 10;
  // toml++ recurses once for each part of a dotted key, without a limit.
  constexpr ptrdiff_t max_dots = 4096;
  if (content.size() > max_bytes) throw input_error("{}: a manifest has at most {}", path, format_bytes(max_bytes));
  if (std::ranges::count(content, '.') > max_dots)
    throw input_error("{}: a manifest has at most {} dots, which bounds how deep its keys nest", path, max_dots);
  try {
    return toml::parse(content, path);
  } catch (const toml::parse_error& error) {
    fail(error.source(), std::string(error.description()));
  }
}

// A table whose keys are fixed.
class Record {
 public:
  Record(const toml::node& node, const std::vector<std::string>& keys) : table_(as<toml::table>(node, "a table")) {
    for (const auto& [key, value] : table_) {
      if (std::ranges::find(keys, key.str()) == keys.end()) fail(key.source(), unknown_name("key", key.str(), keys));
    }
  }

  const toml::node* find(std::string_view key) const { return table_.get(key); }

  const toml::node& at(std::string_view key) const {
    const toml::node* node = find(key);
    if (!node) fail(table_.source(), fmt::format("the key '{}' is missing", key));
    return *node;
  }

  template <class T, class Convert>
  void read(std::string_view key, T& target, Convert convert) const {
    if (const toml::node* node = find(key)) target = convert(*node);
  }

  template <class T, class Convert>
  void read_each(std::string_view key, std::vector<T>& target, Convert convert) const {
    if (!find(key)) return;
    for (const toml::node& item : list(at(key))) target.push_back(convert(item));
  }

 private:
  const toml::table& table_;
};

}  // namespace vkb::manifest
