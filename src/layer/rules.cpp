#include "layer/rules.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "base/error.h"
#include "base/text.h"
#include "base/toml.h"

namespace vkb::layer {
namespace {

// Without backtracking, with which a careless pattern would hang the engine. Only the layer matches, and it has
// libstdc++.
std::regex name_pattern(const std::string& text) {
#ifdef __GLIBCXX__
  return std::regex(text, std::regex::ECMAScript | std::regex_constants::__polynomial);
#else
  return std::regex(text);
#endif
}

class RuleReader {
 public:
  RuleReader(toml::table table, std::string origin) : table_(std::move(table)), origin_(std::move(origin)) {}

  ShaderRule read() const {
    static const std::vector<std::string> known{
        "like",      "name",   "captures",  "type_number", "push",     "bindings",
        "constants", "let",    "requires",  "case",        "converts", "adds_up",
        "tokens",    "varies", "precision", "sources",     "addends",  "may_be_converted",
        "offsets",   "result", "tune",      "errs_as",     "leads",    "follows"};
    for (const auto& [key, value] : table_) {
      if (std::ranges::count(known, key.str()) == 0)
        throw input_error("{}: {}", origin_, unknown_name("key", key.str(), known));
    }
    ShaderRule rule;
    rule.name = name_pattern(text("name"));
    rule.captures = texts("captures");
    if (rule.captures.size() != rule.name.mark_count())
      throw input_error("{}: 'captures' must name each group of 'name'", origin_);
    rule.type_number = expression("type_number");
    rule.push = texts("push");
    rule.bindings = texts("bindings");
    rule.constants = texts("constants");
    for (const std::string& line : texts("let")) {
      const size_t equals = line.find('=');
      rule.derived.emplace_back(trim(std::string_view(line).substr(0, equals)),
                                Expression(line.substr(equals + 1), origin_));
    }
    rule.requirements = expressions("requires");
    rule.converts = expressions("converts");
    rule.adds_up = expression("adds_up");
    if (table_.contains("case")) {
      read_op(rule);
    } else if (rule.bindings.size() < 2 || (rule.converts.size() == 2) == rule.adds_up.has_value()) {
      throw input_error("{}: give 'case' or, with two bindings or more, 'converts' or 'adds_up'", origin_);
    } else if (rule.adds_up) {
      rule.result = rule.bindings.size() - 1;
    }
    return rule;
  }

 private:
  void read_op(ShaderRule& rule) const {
    rule.case_text.emplace(text("case"), origin_);
    rule.tokens = table_["tokens"].value_or("");
    rule.varies = texts("varies");
    if (!rule.tokens.empty()) rule.varies.push_back(rule.tokens);
    rule.precision = expression("precision").value_or(rule.precision);
    rule.errs_as = expression("errs_as").value_or(rule.precision);
    rule.sources = expressions("sources");
    rule.addends = expressions("addends");
    if (table_.contains("may_be_converted")) rule.may_be_converted = rule.binding(text("may_be_converted"));
    if (table_.contains("leads")) {
      rule.leads = Expression(text("leads.when"), origin_);
      rule.leading_keys.emplace(text("leads.keys"), origin_);
    }
    if (table_.contains("follows")) {
      rule.fed = rule.binding(text("follows.binding"));
      rule.fed_floats = Expression(text("follows.floats"), origin_);
    }
    for (const std::string& name : keys("offsets"))
      rule.offsets.emplace(name, Expression(text("offsets." + name), origin_));
    rule.result = rule.binding(text("result.binding"));
    rule.row = Expression(text("result.row"), origin_);
    rule.rows = Expression(text("result.rows"), origin_);
    rule.in_parts = expression("result.in_parts").value_or(rule.in_parts);
    for (const std::string& name : keys("tune.values")) {
      const toml::array* values = table_.at_path("tune.values." + name).as_array();
      if (!values || std::ranges::count(rule.constants, name) == 0)
        throw input_error("{}: {} must be one of 'constants', with a list of values", origin_, name);
      for (const toml::node& value : *values) rule.tunable[name].push_back(value.value_or(int64_t{1}));
    }
    rule.tuning_requirements = expressions("tune.requires");
    rule.tuned_groups = expressions("tune.groups");
    if (rule.tuned_groups.size() > 3) throw input_error("{}: 'groups' has three counts", origin_);
  }

  std::string text(const std::string& path) const {
    const auto value = table_.at_path(path).value<std::string>();
    if (!value) throw input_error("{}: '{}' must be a string", origin_, path);
    return *value;
  }

  std::vector<std::string> texts(const std::string& path) const {
    std::vector<std::string> found;
    const auto node = table_.at_path(path);
    if (node && !node.is_array()) throw input_error("{}: '{}' must be a list", origin_, path);
    for (size_t i = 0; node[i]; ++i) found.push_back(text(fmt::format("{}[{}]", path, i)));
    return found;
  }

  std::vector<std::string> keys(const std::string& path) const {
    std::vector<std::string> found;
    if (const toml::table* table = table_.at_path(path).as_table()) {
      for (const auto& [key, value] : *table) found.emplace_back(key.str());
    }
    return found;
  }

  std::optional<Expression> expression(const std::string& path) const {
    return table_.at_path(path) ? std::optional(Expression(text(path), origin_)) : std::nullopt;
  }

  std::vector<Expression> expressions(const std::string& path) const {
    std::vector<Expression> found;
    for (const std::string& one : texts(path)) found.emplace_back(one, origin_);
    return found;
  }

  toml::table table_;
  std::string origin_;
};

// With the keys that it lacks taken from the rule that it is like.
toml::table completed(const toml::table& shaders, std::string_view name, const std::string& origin) {
  toml::table whole;
  for (size_t depth = 0; !name.empty(); ++depth) {
    const toml::table* part = shaders[name].as_table();
    if (!part || depth > shaders.size()) throw input_error("{}: 'like' must lead to another shader's table", origin);
    for (const auto& [key, value] : *part) whole.insert(key, value);
    name = (*part)["like"].value_or(std::string_view());
  }
  return whole;
}

}  // namespace

CaseTemplate::CaseTemplate(const std::string& text, const std::string& origin) {
  size_t at = 0;
  for (size_t open = 0; (open = text.find('{', at)) != std::string::npos;) {
    const size_t close = text.find('}', open);
    if (close == std::string::npos) throw input_error("{}: a brace of 'case' is not closed", origin);
    const char mark = text[open + 1] == '~' || text[open + 1] == '?' ? text[open + 1] : '\0';
    const size_t start = open + (mark != 0 ? 2 : 1);
    fields_.push_back({text.substr(at, open - at), mark, Expression(text.substr(start, close - start), origin)});
    at = close + 1;
  }
  end_ = text.substr(at);
}

std::string CaseTemplate::filled(const Scope& scope, bool roughly) const {
  std::string text;
  for (const auto& [before, mark, value] : fields_) {
    text += before;
    if (mark == '~' && roughly) {
      text += std::to_string(std::lround(std::ceil(2 * std::log2(std::max(value.real(scope), 1.0)))));
    } else if (mark != '?') {
      text += to_text(value.evaluate(scope));
    } else if (value.real(scope) != 0) {
      text += fmt::format(",{}={}", value.text(), to_text(value.evaluate(scope)));
    }
  }
  return text + end_;
}

size_t ShaderRule::binding(const std::string& named) const {
  const auto found = std::ranges::find(bindings, named);
  if (found == bindings.end()) throw input_error("{}", unknown_name("binding", named, bindings));
  return found - bindings.begin();
}

bool ShaderRule::has_push_words(size_t count) const {
  return !push.empty() && push.back() == "..." ? count >= push.size() : count == push.size();
}

void Rules::add(std::string_view toml, const std::string& origin) try {
  const toml::table file = toml::parse(toml, origin);
  if (const toml::table* variables = file["environment"].as_table()) {
    for (const auto& [name, value] : *variables) environment[std::string(name.str())] = value.value_or("");
  }
  for (size_t i = 0; file["ignored_labels"][i]; ++i)
    ignored_labels.emplace_back(file["ignored_labels"][i].value_or(""));
  if (const toml::table* listed = file["types"].as_table()) {
    for (const auto& [name, numbers] : *listed) {
      const toml::node_view view(numbers);
      types[std::string(name.str())] = {view[0].value_or(int64_t{0}), view[1].value_or(int64_t{1}),
                                        view[2].value_or(int64_t{1})};
    }
  }
  for (size_t i = 0; file["unread_push"][i]; ++i) {
    const auto rule = file["unread_push"][i];
    const std::string place = origin + ": unread_push";
    unread_push.push_back({name_pattern(rule["name"].value_or("")), rule["words"].value_or(size_t{0}),
                           Expression(rule["first"].value_or(""), place),
                           Expression(rule["last"].value_or(""), place)});
  }
  if (const toml::table* listed = file["shader"].as_table()) {
    for (const auto& [name, rule] : *listed) {
      const std::string place = fmt::format("{}: shader.{}", origin, name.str());
      shaders.push_back(RuleReader(completed(*listed, name.str(), place), place).read());
    }
  }
} catch (const toml::parse_error& error) {
  throw input_error("{}:{}: {}", origin, error.source().begin.line, error.description());
} catch (const std::regex_error& error) {
  throw input_error("{}: a 'name' is no regular expression: {}", origin, error.what());
}

Rules read_rules(const std::string& file) {
  Rules rules;
  if (file.empty()) {
    for (const auto& [path, content] : engine_files()) rules.add(content, std::string(path));
    return rules;
  }
  if (std::error_code error; std::filesystem::file_size(file, error) > 256 << 10 && !error)
    throw input_error("the engine's rules, {}, are larger than the limit of 256 KiB", file);
  std::ostringstream content;
  if (!(content << std::ifstream(std::filesystem::path(file)).rdbuf()))
    throw input_error("the engine's rules, {}, are missing, unreadable or empty", file);
  rules.add(content.str(), file);
  return rules;
}

}  // namespace vkb::layer
