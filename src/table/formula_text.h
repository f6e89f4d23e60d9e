#pragma once

#include <string>

#include "lookup/contents.h"

namespace vkb {

// A recipe's values as expressions that people can read.
class FormulaText {
 public:
  // C has `c` for the case and `d` for the device, and the helpers of header_runtime.inc. InlineC is C without
  // definitions.
  enum class Language { Manifest, C, InlineC };

  FormulaText(const lookup::Recipe& recipe, const lookup::OpKeys& op, Language language);
  std::string of(uint16_t value) const;
  // In C, a line for each value that is used more than once, which of() then only names.
  const std::vector<std::string>& definitions() const { return definitions_; }

 private:
  struct Text {
    std::string bare;
    bool needs_brackets = false;
    bool is_real = false;
  };

  Text text_of(const lookup::Step& step) const;
  std::string operand(uint16_t value, bool as_real) const;

  const lookup::Recipe& recipe_;
  Language language_;
  std::vector<Text> texts_;
  std::vector<std::string> definitions_;
};

// In double quotes, with nothing in it that C or C++ would act on.
std::string c_string(std::string_view text);
// "m=1024..16384 n=1..4"; empty for an entry that serves its tuned shape only.
std::string range_text(const lookup::Family& family, const lookup::Entry& entry);

}  // namespace vkb
