#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "base/plan.h"
#include "plan/spirv_constants.h"

namespace vkb::spirv {

using Id = uint32_t;

struct Instruction {
  Opcode opcode = OpNop;
  std::span<const uint32_t> operands;

  // Throws an input error if there is no such operand.
  uint32_t word(size_t index) const;
  std::string text(size_t first_word) const;
};

// Sizes follow the type's explicit layout, and are packed where it has none.
struct DataType {
  struct Member {
    Id type = 0;
    uint64_t offset = 0;
  };

  Opcode opcode = OpNop;
  uint64_t bytes = 0;
  uint64_t extent = 0;  // Without the padding after the last element.
  Id inner = 0;         // The element, or what a pointer points to.
  uint64_t stride = 0;
  uint32_t length = 0;  // 0 where it is not known.
  bool is_sized = true;
  bool has_gaps = false;  // It may have, under an explicit layout.
  bool is_signed = false;
  std::vector<Member> members = {};
  std::span<const uint32_t> operands = {};
};

// A program's instructions, types and constants, with the specialisation constants at their values. It views the
// program's words. Throws an input error for anything that is not a compute module with the program's entry point.
class Module {
 public:
  explicit Module(const Program& program);

  const Program& program() const { return program_; }
  const std::vector<Instruction>& instructions() const { return instructions_; }
  // The position of the program's OpEntryPoint, and its function.
  size_t entry_point() const { return *entry_point_; }
  Id entry() const { return instructions_[entry_point()].word(1); }
  // The variables that it lists.
  std::span<const Id> interface() const;
  const std::set<uint32_t>& capabilities() const { return capabilities_; }

  // An empty type for an ID that is none.
  const DataType& type(Id id) const;
  Id type_of(Id value) const;
  std::optional<uint32_t> value(Id constant) const;
  std::optional<uint32_t> decoration(Id id, uint32_t kind) const;
  std::optional<uint32_t> member_decoration(Id structure, uint32_t member, uint32_t kind) const;
  // Empty where the module gives none.
  std::string name(Id id) const;
  std::string member_name(Id structure, uint32_t member) const;

 private:
  void read(const Instruction& instruction);
  std::optional<DataType> read_type(const Instruction& instruction) const;
  DataType sequence(const Instruction& instruction, std::optional<uint32_t> length) const;
  DataType structure(const Instruction& instruction) const;
  std::optional<uint32_t> read_constant(const Instruction& instruction) const;
  std::optional<uint32_t> fold(const Instruction& instruction) const;

  const Program& program_;
  std::vector<Instruction> instructions_;
  std::optional<size_t> entry_point_;
  std::set<uint32_t> capabilities_;
  std::map<std::pair<Id, uint32_t>, uint32_t> decorations_;
  std::map<std::array<uint32_t, 3>, uint32_t> member_decorations_;
  std::map<Id, std::string> names_;
  std::map<std::pair<Id, uint32_t>, std::string> member_names_;
  std::map<Id, DataType> types_;
  std::map<Id, Id> result_types_;
  std::map<Id, uint32_t> values_;
  std::map<Id, std::span<const uint32_t>> composites_;
};

}  // namespace vkb::spirv
