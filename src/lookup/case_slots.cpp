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

class Cursor {
 public:
  explicit Cursor(std::string_view text) : text_(text) {}

  [[noreturn]] void fail(const std::string& problem) const {
    throw Fault(VKBENCH_ERROR_CASE,
                problem + " at character " + std::to_string(at_ + 1) + " of " + std::string(text_.substr(0, 300)));
  }

  bool at_end() {
    while (at_ < text_.size() && static_cast<unsigned char>(text_[at_]) <= ' ') ++at_;
    return at_ == text_.size();
  }

  bool accept(char symbol) {
    if (at_end() || text_[at_] != symbol) return false;
    ++at_;
    return true;
  }

  void expect(char symbol) {
    if (!accept(symbol)) fail(std::string("expected '") + symbol + "'");
  }

  std::string_view token() {
    at_end();
    const size_t start = at_;
    while (at_ < text_.size() && !ends_token(text_[at_])) ++at_;
    return {text_.data() + start, at_ - start};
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

  std::string_view text_;
  size_t at_ = 0;
};

void read_value(Cursor& cursor, const Key& key, int64_t* slots) {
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

// FNV-1a, without the sign bit.
int64_t word_code(std::string_view word) {
  uint64_t code = 0xCBF29CE484222325;
  for (const char letter : word) code = (code ^ static_cast<unsigned char>(lowered(letter))) * 0x100000001B3;
  return static_cast<int64_t>(code >> 1);
}

CaseReader::CaseReader(OpKeys op) : op_(std::move(op)), first_slots_{0} {
  for (const Key& key : op_.keys) {
    require_sound(!key.fallback.empty() && slot_count() + key.fallback.size() <= kMaxSlots, "an op has too many keys");
    std::ranges::copy(key.fallback, defaults_.begin() + static_cast<ptrdiff_t>(slot_count()));
    first_slots_.push_back(slot_count() + key.fallback.size());
  }
}

bool CaseReader::reads(std::string_view text) const { return same_letters(Cursor(text).token(), op_.name); }

// Keys mostly come in their own order, so the search starts behind the last one.
size_t CaseReader::find_key(std::string_view name, size_t expected) const {
  const size_t count = op_.keys.size();
  for (size_t i = expected; i < expected + count; ++i) {
    const size_t index = i < count ? i : i - count;
    if (op_.keys[index].name == name) return index;
  }
  return std::ranges::find_if(op_.keys, [&](const Key& key) { return same_letters(key.name, name); }) -
         op_.keys.begin();
}

Slots CaseReader::read(std::string_view text) const {
  Slots slots = defaults_;
  Cursor cursor(text);
  cursor.token();
  if (cursor.at_end()) return slots;
  cursor.expect('(');
  uint64_t given = 0;
  for (size_t next = 0; !cursor.accept(')');) {
    if (cursor.accept(',')) continue;
    const std::string_view name = cursor.token();
    const size_t index = find_key(name, next);
    if (index == op_.keys.size())
      cursor.fail(name.empty() ? "expected a key or ')'" : "unknown key '" + std::string(name) + "'");
    if ((given >> index & 1) != 0) cursor.fail("a key is given twice");
    given |= uint64_t{1} << index;
    cursor.expect('=');
    read_value(cursor, op_.keys[index], &slots[first_slots_[index]]);
    next = index + 1;
  }
  if (!cursor.at_end()) cursor.fail("expected the end");
  return slots;
}

}  // namespace vkb::lookup
