#include "base/expression.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/expression_tree.h"
#include "base/text.h"

namespace vkb {
namespace {

using Node = ExpressionNode;
using Kind = Node::Kind;

constexpr size_t kMaxLength = 2000;
constexpr int kMaxDepth = 64;
constexpr size_t kMaxArity = 4;

// Loosest first. Within a level, a symbol stands before any that is a prefix of it.
constexpr std::array<std::array<std::string_view, 4>, 6> kBinaryLevels{
    {{"||"}, {"&&"}, {"==", "!="}, {"<=", ">=", "<", ">"}, {"+", "-"}, {"*", "/", "%"}}};

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool is_word(char letter) {
  return is_digit(letter) || (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || letter == '_' ||
         letter == '.';
}

Node leaf(Kind kind, Value value) { return {kind, std::move(value), nullptr, {}}; }

template <class... Operands>
Node branch(std::string_view symbol, Operands... operands) {
  const Kind kind = symbol == "&&" ? Kind::And : symbol == "||" ? Kind::Or : symbol == "?" ? Kind::Choice : Kind::Apply;
  Node node{kind, {}, find_operation(symbol), {}};
  (node.operands.push_back(std::move(operands)), ...);
  return node;
}

class Parser {
 public:
  Parser(std::string_view text, std::vector<std::string>& names) : text_(text), names_(names) {}

  Node whole() {
    Node root = choice();
    skip_spaces();
    if (at_ < text_.size()) fail(fmt::format("unexpected '{}'", text_[at_]));
    return root;
  }

 private:
  [[noreturn]] void fail(const std::string& problem) const {
    throw ExpressionFault(fmt::format("{} at character {}", problem, at_ + 1));
  }

  void skip_spaces() { at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size()); }

  bool accept(std::string_view symbol) {
    skip_spaces();
    if (symbol.empty() || !text_.substr(at_).starts_with(symbol)) return false;
    at_ += symbol.size();
    return true;
  }

  void expect(std::string_view symbol) {
    if (!accept(symbol)) fail(fmt::format("expected '{}'", symbol));
  }

  Node nested(Node (Parser::*rule)()) {
    if (++depth_ > kMaxDepth) fail(fmt::format("more than {} levels of nesting", kMaxDepth));
    Node node = (this->*rule)();
    --depth_;
    return node;
  }

  Node choice() {
    Node condition = binary(0);
    if (!accept("?")) return condition;
    Node if_true = nested(&Parser::choice);
    expect(":");
    return branch("?", std::move(condition), std::move(if_true), nested(&Parser::choice));
  }

  Node binary(size_t level) {
    if (level == kBinaryLevels.size()) return unary();
    Node left = binary(level + 1);
    const auto& symbols = kBinaryLevels[level];
    while (true) {
      const auto symbol = std::find_if(symbols.begin(), symbols.end(), [&](auto text) { return accept(text); });
      if (symbol == symbols.end()) return left;
      left = branch(*symbol, std::move(left), binary(level + 1));
    }
  }

  Node unary() {
    if (accept("!")) return branch("!", nested(&Parser::unary));
    if (accept("-")) return branch("-", leaf(Kind::Literal, int64_t{0}), nested(&Parser::unary));
    Node node = primary();
    while (accept("[")) {
      node = branch("[]", std::move(node), nested(&Parser::choice));
      expect("]");
    }
    return node;
  }

  Node primary() {
    if (accept("(")) {
      Node inner = nested(&Parser::choice);
      expect(")");
      return inner;
    }
    if (accept("'")) return quoted('\'');
    if (accept("\"")) return quoted('"');
    const std::string name = word();
    if (is_digit(name[0]) || name[0] == '.') return number(name);
    if (name == "true" || name == "false") return leaf(Kind::Literal, int64_t{name == "true" ? 1 : 0});
    if (accept("(")) return call(name);
    if (std::find(names_.begin(), names_.end(), name) == names_.end()) names_.push_back(name);
    return leaf(Kind::Variable, name);
  }

  std::string word() {
    const size_t start = at_;
    const auto exponent_sign = [&] {
      return at_ > start && is_digit(text_[start]) && text_[at_ - 1] == 'e' && (text_[at_] == '-' || text_[at_] == '+');
    };
    while (at_ < text_.size() && (is_word(text_[at_]) || exponent_sign())) ++at_;
    if (at_ == start) fail("expected a value");
    return std::string(text_.substr(start, at_ - start));
  }

  Node quoted(char quote) {
    const size_t end = text_.find(quote, at_);
    if (end == std::string_view::npos) fail("unclosed quote");
    const size_t start = std::exchange(at_, end + 1);
    return leaf(Kind::Literal, std::string(text_.substr(start, end - start)));
  }

  Node number(const std::string& text) const {
    if (const auto integer = parse_integer(text)) return leaf(Kind::Literal, *integer);
    if (const auto real = parse_real(text)) return leaf(Kind::Literal, *real);
    fail(fmt::format("'{}' is not a number", text));
  }

  Node call(const std::string& name) {
    Node node = branch(name);
    if (!node.operation) throw ExpressionFault(unknown_name("function", name, function_names()));
    node.operands.push_back(nested(&Parser::choice));
    while (accept(",")) node.operands.push_back(nested(&Parser::choice));
    expect(")");
    if (node.operands.size() != node.operation->arity) {
      fail(fmt::format("{} takes {} arguments, not {}", name, node.operation->arity, node.operands.size()));
    }
    return node;
  }

  std::string_view text_;
  std::vector<std::string>& names_;
  size_t at_ = 0;
  int depth_ = 0;
};

Value value_of(const Node& node, const Scope& scope) {
  const auto holds = [&](size_t operand) { return as_integer(value_of(node.operands[operand], scope)) != 0; };
  switch (node.kind) {
    case Kind::Literal:
      return node.value;
    case Kind::Variable: {
      const auto& name = std::get<std::string>(node.value);
      if (const Value* value = scope.find(name)) return *value;
      throw ExpressionFault(unknown_name("name", name, scope.names()));
    }
    case Kind::And:
      return int64_t{holds(0) && holds(1) ? 1 : 0};
    case Kind::Or:
      return int64_t{holds(0) || holds(1) ? 1 : 0};
    case Kind::Choice:
      return value_of(node.operands[holds(0) ? 1 : 2], scope);
    case Kind::Apply:
      break;
  }
  std::array<Value, kMaxArity> operands;
  for (size_t i = 0; i < node.operands.size(); ++i) operands[i] = value_of(node.operands[i], scope);
  return node.operation->apply(std::span(operands).first(node.operands.size()));
}

template <class Action>
auto blaming(const Expression& expression, Action action) {
  try {
    return action();
  } catch (const ExpressionFault& fault) {
    expression.fail(fault.what());
  }
}

}  // namespace

Expression::Expression(std::string text, std::string origin) : text_(std::move(text)), origin_(std::move(origin)) {
  if (text_.size() > kMaxLength) fail(fmt::format("longer than {} characters", kMaxLength));
  root_ = std::make_shared<Node>(blaming(*this, [&] { return Parser(text_, names_).whole(); }));
}

Value Expression::evaluate(const Scope& scope) const {
  return blaming(*this, [&] { return value_of(*root_, scope); });
}

int64_t Expression::integer(const Scope& scope) const {
  return blaming(*this, [&] { return as_integer(value_of(*root_, scope)); });
}

double Expression::real(const Scope& scope) const {
  return blaming(*this, [&] { return as_real(value_of(*root_, scope)); });
}

void Expression::fail(const std::string& problem) const {
  throw input_error("{}{}in \"{:.200}\": {}", origin_, origin_.empty() ? "" : ": ", text_, problem);
}

}  // namespace vkb
