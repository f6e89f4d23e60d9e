#include "lookup/case_slots.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>

#include "lookup/fault.h"

namespace vkb::lookup {
namespace {

char lowered(char letter) { return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter + ('a' - 'A')) : letter; }

bool same_letters(std::string_view a, std::string_view b) {
  return a == b || std::ranges::equal(a, b, {}, lowered, lowered);
}

// The zero that ends the text matches nothing and ends a token, so no step checks bounds.
class Cursor {
 public:
  explicit Cursor(const char* text) : text_(text), at_(text) {}

  [[noreturn]] void fail(const std::string& problem) const {
    throw Fault(VKBENCH_ERROR_CASE, problem + " at character " + std::to_string(at_ - text_ + 1) + " of " +
                                        std::string(std::string_view(text_).substr(0, 300)));
  }

  bool at_end() {
    while (static_cast<unsigned char>(*at_) <= ' ' && *at_ != 0) ++at_;
    return *at_ == 0;
  }

  bool accept(char symbol) {
    if (*at_ != symbol && (at_end() || *at_ != symbol)) return false;
    ++at_;
    return true;
  }

  void expect(char symbol) {
    if (!accept(symbol)) fail(std::string("expected '") + symbol + "'");
  }

  std::string_view token() {
    at_end();
    const char* const start = at_;
    const char* end = start;
    while (!ends_token(*end)) ++end;
    at_ = end;
    return {start, end};
  }

  int64_t integer() {
    const std::string_view digits = token();
    int32_t value = 0;
    if (parse(digits, value) && value >= 0) return value;
    if (same_letters(digits, "true") || same_letters(digits, "false")) return digits.size() == 4 ? 1 : 0;
    fail("expected a whole number from 0 to 2147483647");
  }

  int64_t real() {
    double value = 0;
    if (!parse(token(), value) || !(std::abs(value) <= 1e30)) fail("expected a number between -1e30 and 1e30");
    return std::bit_cast<int64_t>(value + 0.0);
  }

 private:
  static bool ends_token(char letter) {
    return static_cast<unsigned char>(letter) <= ' ' || letter == ',' || letter == '=' || letter == '(' ||
           letter == ')' || letter == ']';
  }

  template <class Number>
  static bool parse(std::string_view text, Number& value) {
    if (text.starts_with('+')) text.remove_prefix(1);
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    return error == std::errc{} && end == text.data() + text.size();
  }

  const char* text_;
  const char* at_;
};

size_t read_key(Cursor& cursor, const std::vector<Key>& keys) {
  const std::string_view name = cursor.token();
  auto key = std::ranges::find(keys, name, &Key::name);
  if (key == keys.end())
    key = std::ranges::find_if(keys, [&](const Key& known) { return same_letters(known.name, name); });
  if (key == keys.end())
    cursor.fail(name.empty() ? "expected a key or ')'" : "unknown key '" + std::string(name) + "'");
  cursor.expect('=');
  return key - keys.begin();
}

void read_slots(Cursor& cursor, const Key& key, int64_t* slots) {
  if (key.kind != Key::Kind::List) {
    *slots = key.kind == Key::Kind::Integer ? cursor.integer()
             : key.kind == Key::Kind::Real  ? cursor.real()
                                            : word_code(cursor.token());
    return;
  }
  for (size_t i = 0; i < key.fallback.size(); ++i) {
    cursor.expect(i == 0 ? '[' : ',');
    slots[i] = cursor.integer();
  }
  cursor.expect(']');
}

}  // namespace

CaseReader::CaseReader(OpKeys op) : op_(std::move(op)), first_slots_{0} {
  for (const Key& key : op_.keys) {
    require_sound(!key.fallback.empty() && slot_count() + key.fallback.size() <= kMaxSlots, "an op has too many keys");
    std::ranges::copy(key.fallback, defaults_.begin() + static_cast<ptrdiff_t>(slot_count()));
    first_slots_.push_back(slot_count() + key.fallback.size());
  }
}

std::string_view op_name_of(const char* case_text) { return Cursor(case_text).token(); }

bool CaseReader::reads(std::string_view op_name) const { return same_letters(op_name, op_.name); }

bool CaseReader::is_default(std::string_view key, const int64_t* slots) const {
  const auto found = std::ranges::find(op_.keys, key, &Key::name);
  return found == op_.keys.end() ||
         std::equal(found->fallback.begin(), found->fallback.end(), slots + first_slots_[found - op_.keys.begin()]);
}

Slots CaseReader::read(const char* text) const {
  Slots slots = defaults_;
  Cursor cursor(text);
  cursor.token();
  if (cursor.at_end()) return slots;
  cursor.expect('(');
  uint64_t given = 0;
  while (true) {
    while (cursor.accept(',')) {
    }
    if (cursor.accept(')')) break;
    const size_t index = read_key(cursor, op_.keys);
    if ((given >> index & 1) != 0) cursor.fail("a key is given twice");
    given |= uint64_t{1} << index;
    read_slots(cursor, op_.keys[index], &slots[first_slots_[index]]);
  }
  if (!cursor.at_end()) cursor.fail("expected the end");
  return slots;
}

}  // namespace vkb::lookup
