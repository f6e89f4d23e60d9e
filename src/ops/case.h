#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/value.h"

namespace vkb {

// One key of an op's case string. The default also gives the key's type and, for a list, its length.
struct CaseKey {
  std::string name;
  Value fallback;
  int64_t minimum = 1;           // For integers and the elements of lists.
  std::vector<Value> only = {};  // When not empty, the only values that are implemented.
  bool extension = false;        // Not ggml's: left out of the text at its default, so ggml's spelling stays ours.

  static CaseKey flag(std::string name) { return {std::move(name), int64_t{0}, 0, {int64_t{0}, int64_t{1}}}; }
  static CaseKey one_of(std::string name, std::vector<Value> values) {
    Value first = values.front();
    return {std::move(name), std::move(first), 0, std::move(values)};
  }
  static CaseKey extra(std::string name, Value fallback) { return {std::move(name), std::move(fallback), 0, {}, true}; }
};

// A key of our own that counts, from 0 to `most`, what an engine does in the same dispatch.
CaseKey fusion_key(std::string name, int64_t most);

// A case string taken apart, before any op has looked at it.
struct CaseText {
  std::string op;
  std::vector<std::pair<std::string, std::string>> settings;
};

CaseText split_case(std::string_view text);

// A user's op keeps its name when a built-in one takes it. Within vkbench, and in no case string, it then has this
// mark.
inline constexpr std::string_view kOwnMark = " (own)";
inline std::string spoken_name(const std::string& op) { return op.substr(0, op.find(kOwnMark)); }

// An op at one shape, with every key present.
class Case {
 public:
  Case() = default;
  Case(std::string op, std::vector<CaseKey> keys, const CaseText& text);

  const std::string& op() const { return op_; }
  // The one spelling under which results are stored.
  std::string text() const;
  // Only the keys in which the cases of the same op in `others` differ: a short name for a table row.
  std::string label(const std::vector<Case>& others) const;
  // The case string without those keys: a heading for such rows.
  std::string shared_text(const std::vector<Case>& others) const;

  int64_t integer(std::string_view key) const { return std::get<int64_t>(values_[index_of(key)]); }
  double real(std::string_view key) const { return std::get<double>(values_[index_of(key)]); }
  const std::string& word(std::string_view key) const { return std::get<std::string>(values_[index_of(key)]); }
  const IntList& list(std::string_view key) const { return std::get<IntList>(values_[index_of(key)]); }

  // How unlike another case of the op it is: the octaves between their sizes, and one for each other difference.
  double distance(const Case& other) const;

  const Value& value(std::string_view key) const { return values_[index_of(key)]; }
  Case with(std::string_view key, Value value) const;
  void add_to(Scope& scope) const;
  Scope scope() const;
  bool operator==(const Case& other) const { return op_ == other.op_ && values_ == other.values_; }

 private:
  size_t index_of(std::string_view key) const;
  std::string settings(const std::vector<Case>& others, bool differing) const;

  std::string op_;
  std::vector<CaseKey> keys_;
  std::vector<Value> values_;
};

// Every case string that the braces in `text` stand for, the last braces varying fastest. Between braces stand values
// and ranges: {1,2,8}, {1..8}, {0..100+10}, {64..4096*2}.
std::vector<std::string> expand_ranges(std::string_view text);

}  // namespace vkb
