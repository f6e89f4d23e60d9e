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

// Ends in 'groups', so that further keys of the pass can follow.
inline std::string inline_pass(const std::string& groups = "1") {
  return "\n[[pass]]\nshader = 'inline.comp'\nbind = ['src0', 'dst']\ngroups = " + groups + "\n";
}

}  // namespace vkb::test
