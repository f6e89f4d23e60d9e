#pragma once

#include <string>

#include "plan/kernel.h"

namespace vkb::test {

// A SUM_ROWS kernel from the rest of its manifest, and the text of "inline.comp" after its version.
inline KernelPtr inline_kernel(const std::string& manifest, const std::string& shader = "void main() {}") {
  return load_kernel(Sources{"inline.toml",
                             {{"inline.toml", "schema = 1\nname = 'inline'\nop = 'SUM_ROWS'\n" + manifest},
                              {"inline.comp", "#version 450\n" + shader}}});
}

// A right SUM_ROWS, to follow a version line.
inline constexpr const char* kSumRowsBody = R"(
layout(binding = 0) readonly buffer Source { float source[]; };
layout(binding = 1) buffer Result { float result[]; };
layout(push_constant) uniform Push { uint row_length; };
void main() {
  float sum = 0;
  for (uint i = 0; i < row_length; ++i) sum += source[gl_WorkGroupID.x * row_length + i];
  result[gl_WorkGroupID.x] = sum;
})";

// Ends in 'groups', so that further keys of the pass can follow.
inline std::string inline_pass(const std::string& groups = "1") {
  return "\n[[pass]]\nshader = 'inline.comp'\nbind = ['src0', 'dst']\ngroups = " + groups + "\n";
}

}  // namespace vkb::test
