#pragma once

#include "ggml/workload.h"
#include "ops/op.h"

namespace vkb {

// Nothing but a person makes typos: a name that a program printed and vkbench does not know is from a newer ggml.
enum class Author { Person, Program };

// Null if vkbench lacks it.
const Op* op_named(std::string_view name);
Gap missing_op(std::string_view name);

// A case string with keys, as any version of test-backend-ops writes it, or with tensors. What is valid but not
// implemented is a gap. What is not valid is an input error from a person, and a gap from a program.
Reading read_case(std::string_view text, Author author);

}  // namespace vkb
