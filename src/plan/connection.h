#pragma once

#include <functional>

#include "plan/reflect.h"
#include "plan/variants.h"

namespace vkb {

// What a pass gives its shader.
struct Connection {
  std::vector<std::string> bindings;  // As in Pass.
  std::vector<vkbench_form> forms;    // For each of them, plain or not.
  std::vector<PushValue> words;       // The push constants, then the words of the forms.
  uint32_t push_bytes = 0;
};

// Throws an input error unless the name, which `expression` gave, is empty or that of a tensor or a scratch buffer.
void require_buffer(const Variants& variants, const Expression& expression, const std::string& name);

// Matches the pass's `bind` and `push` with what its shader declares. Unless all are storage buffers in the order of a
// list, it moves the resources to bindings 0, 1, ... of set 0, in both `program` and `shader`. `settle` evaluates what
// decides a form. Throws an input error where the two sides disagree.
Connection connect(const Variants& variants, std::span<const Pass> earlier, const PassRecipe& pass, Program& program,
                   Reflection& shader, const std::function<Value(const Expression&)>& settle);

}  // namespace vkb
