#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace vkb {

using IntList = std::vector<int64_t>;

// What a case key or an expression holds. Truth values are the integers 0 and 1.
using Value = std::variant<int64_t, double, std::string, IntList>;

// As a case string spells it.
std::string to_text(const Value& value);

// As a list in a case string.
std::string to_text(const std::vector<Value>& values);

// Named values. A name that is not here is looked up in the parent, which must outlive this scope.
class Scope {
 public:
  explicit Scope(const Scope* parent = nullptr) : parent_(parent) {}

  void set(const std::string& name, Value value) { values_.insert_or_assign(name, std::move(value)); }
  const Value* find(std::string_view name) const;
  std::vector<std::string> names() const;

 private:
  const Scope* parent_;
  std::map<std::string, Value, std::less<>> values_;
};

}  // namespace vkb
