#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/value.h"

namespace vkb {

struct ExpressionNode;

// A manifest's arithmetic (docs/manifests.md). Every fault is an input error that starts with `origin`.
class Expression {
 public:
  // `origin` is where the text stands, such as "my.toml:4:12".
  explicit Expression(std::string text = "1", std::string origin = "");

  Value evaluate(const Scope& scope) const;
  int64_t integer(const Scope& scope) const;
  double real(const Scope& scope) const;
  bool holds(const Scope& scope) const { return integer(scope) != 0; }

  const std::string& text() const { return text_; }
  const ExpressionNode& root() const { return *root_; }
  // The variables that it reads, in order of appearance, each once.
  const std::vector<std::string>& names() const { return names_; }

  [[noreturn]] void fail(const std::string& problem) const;

 private:
  std::string text_;
  std::string origin_;
  std::vector<std::string> names_;
  std::shared_ptr<const ExpressionNode> root_;
};

}  // namespace vkb
