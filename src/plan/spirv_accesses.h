#pragma once

#include "plan/spirv_flow.h"

namespace vkb::spirv {

// A pointer as the way to it from a variable or a function's parameter.
struct Pointer {
  enum class Space { Buffer, Shared, Other };
  struct Step {
    // Settled: a member, or a constant that is in range. Unknown: the length is.
    enum class Kind { Settled, Fixed, Runtime, Unknown };

    Kind kind = Kind::Settled;
    Id index = 0;
    uint32_t length = 0;
    uint64_t stride = 0;
    bool is_outermost = false;  // The first step that is not to a member.
    std::string name = {};      // Of the variable or member that it indexes.
  };

  Space space = Space::Other;
  Id root = 0;
  bool is_parameter = false;
  Id pointee = 0;
  std::vector<Step> steps = {};
  uint64_t offset = 0;  // In bytes, of the settled steps.
  // It leads into a matrix with an explicit layout. Offsets and strides then stop at the matrix.
  bool is_vague = false;
  std::string name = {};
};

// Pass: the pointer is an argument of a call.
enum class Use { Read, Write, AtomicRead, AtomicWrite, Pass };

struct Access {
  // A cooperative matrix lies in memory as lines, which are its rows or its columns.
  struct Matrix {
    uint32_t lines = 0;
    uint64_t line_bytes = 0;
    uint64_t stride_unit = 0;  // In bytes.
    size_t stride_operand = 0;
    bool of_subgroup = false;
  };

  size_t position = 0;
  size_t operand = 0;
  Id function = 0;
  Use use = Use::Read;
  Pointer pointer;
  uint64_t bytes = 0;  // From the pointer on; 1 where that is not known.
  std::optional<Matrix> matrix = {};
  Id parameter = 0;  // That receives it.
};

// In the order of each function's instructions. Pointers that are selected, loaded or computed are left out.
std::vector<Access> find_accesses(const Module& module, const Flow& flow);

// Gives each shared variable addresses of its own, but for blocks with an explicit layout, which all start at 0.
struct SharedLayout {
  struct Variable {
    uint64_t begin = 0;
    uint64_t end = 0;
    std::string name;
  };

  explicit SharedLayout(const Module& module);

  std::map<Id, Variable> variables;
  uint64_t bytes = 0;
  bool overlaps = false;
};

}  // namespace vkb::spirv
