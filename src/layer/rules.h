#pragma once

#include <map>
#include <optional>
#include <regex>
#include <string>
#include <vector>

#include "base/expression.h"

// What is known of engines' shaders: the files of configs/engines, parsed.
namespace vkb::layer {

// A case string with expressions in braces.
class CaseTemplate {
 public:
  CaseTemplate(const std::string& text, const std::string& origin);

  std::string text(const Scope& scope) const { return filled(scope, false); }
  // The same for all cases that differ only a little in their counts of tokens.
  std::string family(const Scope& scope) const { return filled(scope, true); }

 private:
  struct Field {
    std::string before;
    char mark = 0;  // '~' for a count of tokens, '?' for a key that is left out at 0.
    Expression value;
  };
  std::string filled(const Scope& scope, bool roughly) const;

  std::vector<Field> fields_;
  std::string end_;
};

struct ShaderRule {
  std::regex name;
  std::vector<std::string> captures;
  std::optional<Expression> type_number;
  std::vector<std::string> push;
  std::vector<std::string> bindings;
  std::vector<std::string> constants;
  std::vector<std::pair<std::string, Expression>> derived;
  std::vector<Expression> requirements;

  // One of these three says what the shader does.
  std::optional<CaseTemplate> case_text;
  std::vector<Expression> converts;  // The bytes that it reads and writes.
  std::optional<Expression> adds_up;

  std::string tokens;
  std::vector<std::string> varies;
  Expression precision{"'f32'"};
  Expression errs_as;
  std::vector<Expression> sources;
  std::vector<Expression> addends;
  std::optional<size_t> may_be_converted;
  // For fused ops: as the first, when and with which keys; as the last, the binding that is fed and its floats.
  Expression leads{"0"};
  std::optional<CaseTemplate> leading_keys;
  size_t fed = 0;
  Expression fed_floats{"0"};
  std::map<std::string, Expression> offsets;
  size_t result = 1;
  Expression row;
  Expression rows;
  Expression in_parts{"0"};

  std::map<std::string, IntList> tunable;
  std::vector<Expression> tuning_requirements;
  std::vector<Expression> tuned_groups;

  size_t binding(const std::string& named) const;
  bool has_push_words(size_t count) const;
};

// Push constants that a shader never reads. Left as the engine gave them, they could keep a recording from repeating.
struct UnreadPush {
  std::regex name;
  size_t words = 0;  // With another count, it is another version.
  Expression first;
  Expression last;
};

struct EngineType {
  int64_t number = 0;
  int64_t block_length = 1;
  int64_t block_bytes = 1;
};

struct Rules {
  // Throws an input error that names the place.
  void add(std::string_view toml, const std::string& origin);

  std::map<std::string, std::string> environment;
  std::vector<std::string> ignored_labels;
  std::map<std::string, EngineType> types;
  std::vector<UnreadPush> unread_push;
  std::vector<ShaderRule> shaders;
};

// Those of the file, or else the built-in ones.
Rules read_rules(const std::string& file);

const std::map<std::string_view, std::string_view>& engine_files();

}  // namespace vkb::layer
