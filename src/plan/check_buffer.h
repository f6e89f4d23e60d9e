#pragma once

#include "plan/spirv_editor.h"

namespace vkb::spirv {

// The storage buffer that instrumentation adds to a shader, as an array of words. All but the sizes start at zero, and
// only ever rise, so what is reported does not depend on which invocation comes first.
class CheckBuffer {
 public:
  static constexpr uint32_t kFaultWord = 0;  // The complement of the lowest site that failed a bounds check.
  static constexpr uint32_t kRaceWord = 1;
  // Each binding's bytes of data. After them come a word for each site, and then the shadow of shared memory.
  static constexpr uint32_t kSizesWord = 2;

  // It takes the binding after the program's last.
  explicit CheckBuffer(Editor& editor);

  Id load(Code& code, Id word) const { return code.load(pointer(code, word)); }
  // An atomic maximum. Returns what the word held.
  Id raise(Code& code, Id word, Id value) const;

 private:
  Id pointer(Code& code, Id word) const;

  Editor& editor_;
  Id variable_ = 0;
};

}  // namespace vkb::spirv
