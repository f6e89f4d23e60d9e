#include "ops/case.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/error.h"
#include "base/text.h"

namespace vkb {
namespace {

constexpr size_t kMaxCaseLength = 4000;
// Shaders index with 32 bits.
constexpr int64_t kMaxInteger = (int64_t{1} << 31) - 1;

int64_t read_integer(const CaseKey& key, const std::string& text) {
  const std::string word = lower(text);
  const auto value = word == "true" ? 1 : word == "false" ? 0 : parse_integer(text);
  if (!value || *value < key.minimum || *value > kMaxInteger) {
    throw input_error("{} must be a whole number from {} to {}, not '{}'", key.name, key.minimum, kMaxInteger, text);
  }
  return *value;
}

IntList read_list(const CaseKey& key, const std::string& text) {
  const size_t length = std::get<IntList>(key.fallback).size();
  const bool bracketed = text.size() > 2 && text.front() == '[' && text.back() == ']';
  const auto items =
      bracketed ? split_outside_brackets(text.substr(1, text.size() - 2), ',') : std::vector<std::string>{};
  if (items.size() != length) {
    throw input_error("{} must be a list of {} numbers, such as {}, not '{}'", key.name, length, to_text(key.fallback),
                      text);
  }
  IntList list;
  for (const auto& item : items) list.push_back(read_integer(key, item));
  return list;
}

Value read_value(const CaseKey& key, const std::string& text) {
  if (std::holds_alternative<int64_t>(key.fallback)) return read_integer(key, text);
  if (std::holds_alternative<IntList>(key.fallback)) return read_list(key, text);
  if (std::holds_alternative<std::string>(key.fallback)) {
    const auto spelled =
        std::ranges::find(key.only, lower(text), [](const Value& word) { return lower(to_text(word)); });
    return spelled == key.only.end() ? Value(lower(text)) : *spelled;
  }
  const auto real = parse_real(text);
  if (!real || std::abs(*real) > 1e30)
    throw input_error("{} must be a number between -1e30 and 1e30, not '{}'", key.name, text);
  return *real + 0.0;  // Makes -0 and 0 one case.
}

void require_implemented(const std::string& op, const CaseKey& key, const Value& value) {
  if (key.only.empty() || std::find(key.only.begin(), key.only.end(), value) != key.only.end()) return;
  std::vector<std::string> offered;
  for (const Value& choice : key.only) offered.push_back(to_text(choice));
  throw input_error("{}={} is not implemented for {}; it takes {}", key.name, to_text(value), op, join(offered, ", "));
}

}  // namespace

CaseKey fusion_key(std::string name, int64_t most) {
  CaseKey key = CaseKey::extra(std::move(name), int64_t{0});
  for (int64_t count = 0; count <= most; ++count) key.only.emplace_back(count);
  return key;
}

CaseText split_case(std::string_view text) {
  text = trim(text);
  if (text.size() > kMaxCaseLength)
    throw input_error("a case has at most {} characters, and '{}...' has {}", kMaxCaseLength, text.substr(0, 60),
                      text.size());
  const size_t open = text.find('(');
  CaseText result{std::string(trim(text.substr(0, open))), {}};
  if (open == std::string_view::npos) return result;
  if (text.back() != ')') throw input_error("the case '{}' does not end with ')'", text);
  for (const auto& item : split_outside_brackets(text.substr(open + 1, text.size() - open - 2), ',')) {
    if (item.empty()) continue;
    const size_t equals = item.find('=');
    if (equals == std::string::npos) throw input_error("'{}' in the case '{}' is not key=value", item, text);
    result.settings.emplace_back(trim(std::string_view(item).substr(0, equals)),
                                 trim(std::string_view(item).substr(equals + 1)));
  }
  return result;
}

Case::Case(std::string op, std::vector<CaseKey> keys, const CaseText& text)
    : op_(std::move(op)), keys_(std::move(keys)) {
  for (const CaseKey& key : keys_) values_.push_back(key.fallback);
  std::set<size_t> given;
  for (const auto& [name, value] : text.settings) {
    const size_t index = index_of(name);
    if (!given.insert(index).second) throw input_error("the key {} is given twice", name);
    values_[index] = read_value(keys_[index], value);
    require_implemented(op_, keys_[index], values_[index]);
  }
}

size_t Case::index_of(std::string_view key) const {
  for (size_t i = 0; i < keys_.size(); ++i) {
    if (keys_[i].name == key) return i;
  }
  std::vector<std::string> names;
  for (const CaseKey& known : keys_) names.push_back(known.name);
  const auto other_case =
      std::find_if(names.begin(), names.end(), [&](auto& name) { return lower(name) == lower(key); });
  if (other_case == names.end()) throw input_error("{}", unknown_name(op_ + " key", key, names));
  return static_cast<size_t>(other_case - names.begin());
}

std::string Case::settings(const std::vector<Case>& others, bool differing) const {
  std::vector<std::string> chosen;
  for (size_t i = 0; i < keys_.size(); ++i) {
    const auto differs = [&](const Case& other) { return other.op_ == op_ && other.values_[i] != values_[i]; };
    if (std::any_of(others.begin(), others.end(), differs) != differing) continue;
    if (differing || !keys_[i].extension || values_[i] != keys_[i].fallback) {
      chosen.push_back(keys_[i].name + "=" + to_text(values_[i]));
    }
  }
  return join(chosen, ",");
}

std::string Case::text() const { return shared_text({}); }
std::string Case::shared_text(const std::vector<Case>& others) const {
  return spoken_name(op_) + "(" + settings(others, false) + ")";
}

std::string Case::label(const std::vector<Case>& others) const {
  const std::string differing = settings(others, true);
  return differing.empty() ? spoken_name(op_) : differing;
}

double Case::distance(const Case& other) const {
  const auto octaves = [](int64_t a, int64_t b) {
    return std::abs(std::log2(static_cast<double>(a + 1) / static_cast<double>(b + 1)));
  };
  double sum = 0;
  for (size_t i = 0; i < values_.size(); ++i) {
    const Value& theirs = other.values_.at(i);
    if (const auto* number = std::get_if<int64_t>(&values_[i])) {
      sum += octaves(*number, std::get<int64_t>(theirs));
    } else if (const auto* numbers = std::get_if<IntList>(&values_[i])) {
      for (size_t j = 0; j < numbers->size(); ++j) sum += octaves((*numbers)[j], std::get<IntList>(theirs)[j]);
    } else {
      sum += values_[i] == theirs ? 0 : 1;
    }
  }
  return sum;
}

Case Case::with(std::string_view key, Value value) const {
  Case changed = *this;
  changed.values_[index_of(key)] = std::move(value);
  return changed;
}

void Case::add_to(Scope& scope) const {
  for (size_t i = 0; i < keys_.size(); ++i) scope.set(keys_[i].name, values_[i]);
}

Scope Case::scope() const {
  Scope keys;
  add_to(keys);
  return keys;
}

}  // namespace vkb
