#include "base/value.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.h"

namespace vkb {

std::string to_text(const Value& value) {
  if (const auto* integer = std::get_if<int64_t>(&value)) return std::to_string(*integer);
  if (const auto* list = std::get_if<IntList>(&value)) return fmt::format("[{}]", fmt::join(*list, ","));
  if (const auto* real = std::get_if<double>(&value)) {
    // ggml prints six decimals; more are needed only where those would change the value.
    const std::string six_decimals = fmt::format("{:.6f}", *real);
    return parse_real(six_decimals) == *real ? six_decimals : fmt::format("{}", *real);
  }
  return std::get<std::string>(value);
}

std::string to_text(const std::vector<Value>& values) {
  std::vector<std::string> texts;
  for (const Value& value : values) texts.push_back(to_text(value));
  return "[" + join(texts, ",") + "]";
}

const Value* Scope::find(std::string_view name) const {
  for (const Scope* scope = this; scope; scope = scope->parent_) {
    if (const auto found = scope->values_.find(name); found != scope->values_.end()) return &found->second;
  }
  return nullptr;
}

std::vector<std::string> Scope::names() const {
  std::vector<std::string> result;
  for (const Scope* scope = this; scope; scope = scope->parent_) {
    for (const auto& entry : scope->values_) result.push_back(entry.first);
  }
  return result;
}

}  // namespace vkb
