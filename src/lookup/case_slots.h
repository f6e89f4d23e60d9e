#pragma once

#include <string_view>

#include "lookup/contents.h"

// Case strings, read without allocating.
namespace vkb::lookup {

inline int64_t word_code(std::string_view word) { return vkbench_word_code(word.data(), word.size()); }

std::string_view op_name_of(const char* case_text);

// Reads the cases of one op.
class CaseReader {
 public:
  // Throws a Fault if the keys take more than kMaxSlots.
  explicit CaseReader(OpKeys op);

  const OpKeys& op() const { return op_; }
  size_t slot_count() const { return first_slots_.back(); }
  bool reads(std::string_view op_name) const;
  bool is_default(std::string_view key, const int64_t* slots) const;
  // Throws a Fault that names what is wrong.
  Slots read(const char* text) const;

 private:
  OpKeys op_;
  std::vector<size_t> first_slots_;
  Slots defaults_{};
};

}  // namespace vkb::lookup
