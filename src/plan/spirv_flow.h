#pragma once

#include "plan/spirv_module.h"

namespace vkb::spirv {

// The functions that the entry point calls, directly or not, and their loops. Callbacks of matrix operations are not
// among them. Positions are those of the module's instructions.
class Flow {
 public:
  struct Function {
    Id id = 0;
    size_t begin = 0;
    size_t end = 0;
    std::vector<Id> parameters = {};
    size_t first_label = 0;
  };
  // Its blocks are taken to be those between its header and its merge block, which is how compilers order them.
  struct Loop {
    size_t merge_instruction = 0;
    size_t merge_label = 0;
  };

  explicit Flow(const Module& module);

  const std::map<Id, Function>& functions() const { return functions_; }
  const Function& function(Id id) const;
  // Those that run inside no other loop, of their function or of a caller.
  std::vector<Loop> outermost_loops() const;
  // Those that run one of these instructions, themselves or through calls.
  std::vector<Loop> loops_around(std::set<size_t> positions) const;

 private:
  struct Call {
    size_t position = 0;
    Id callee = 0;
  };

  std::map<Id, Function> functions_;
  std::vector<Call> calls_;
  std::vector<Loop> loops_;
};

}  // namespace vkb::spirv
