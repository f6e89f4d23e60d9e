#pragma once

#include <map>
#include <optional>

#include "base/expression.h"
#include "ops/case.h"
#include "ops/tensor.h"

namespace vkb {

// An expression of a case's keys that a literal can stand for.
struct OfKeys : Expression {
  // NOLINTBEGIN(google-explicit-constructor)
  OfKeys(const char* text) : Expression(text) {}
  OfKeys(Expression expression) : Expression(std::move(expression)) {}
  // NOLINTEND(google-explicit-constructor)
};

struct Operand {
  std::vector<OfKeys> ne;                 // Those left out are 1.
  std::string type = "f32";               // A type, or the key that names one.
  std::optional<OfKeys> stored_row = {};  // Where rows may lie further apart than ne[0].
  OfKeys offset = "0";                    // Elements before the first.
  std::vector<OfKeys> order = {};         // In which the three outer dimensions are stored, if not in their own.
  OfKeys when = "1";
  std::optional<OfKeys> spare_rows = {};  // Unused ones before each step along the last dimension.

  Shape extents(const Scope& keys) const;
};

struct Signature {
  std::vector<Layout> sources;  // src0, src1, ...
  Layout dst;
  bool in_place = false;             // src0 and dst are one buffer.
  int64_t unwritten = 0;             // Elements at the end of dst that the op leaves as they were.
  std::vector<Layout> further = {};  // The results after dst, which only a user's op has.

  size_t result_count() const { return 1 + further.size(); }
  const Layout& result(size_t index) const { return index == 0 ? dst : further.at(index - 1); }
};

// dst, dst1, dst2, ...
std::string result_name(size_t index);

// As src0, src1, ... and the results.
std::map<std::string, Layout> named_layouts(const Signature& signature);

// An op's keys and shapes. The same expressions lay out a case's tensors, and plan in a table the shapes that were not
// tuned.
struct Description {
  struct Rule {
    OfKeys holds;
    std::string complaint;
  };

  std::string name;
  std::vector<CaseKey> keys;
  std::vector<Operand> tensors;                  // The sources, then dst.
  std::vector<std::string> sizes;                // The keys that a range of shapes spans.
  std::vector<std::string> scalars = {};         // Real keys that may take any value.
  std::vector<Rule> rules = {};                  // What a case must meet, beyond rows of whole blocks.
  std::map<std::string, OfKeys> variables = {};  // For manifests, beside the keys and the tensors' layouts.
  OfKeys is_view = "0";                          // A table serves such a case only as it was tuned.
  OfKeys in_place = "0";
  OfKeys unwritten = "0";
  std::vector<Operand> further = {};  // The results after dst.
  // The key at each place of ggml's op_params. A word is its place in `only`.
  std::vector<std::string> param_keys = {};
  std::string context = {};  // The key that grows with a conversation.

  // Throws an input error for a case that makes no sense.
  Signature signature(const Case& shape) const;
  bool has_ranges(const Case& shape) const { return !is_view.holds(shape.scope()); }
};

// Of a plain type or a block format; null if there is none.
const Type* find_type(std::string_view name);
std::vector<std::string> type_names();

}  // namespace vkb
