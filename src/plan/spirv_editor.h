#pragma once

#include <functional>

#include "plan/spirv_module.h"

namespace vkb::spirv {

using Words = std::vector<uint32_t>;

class Editor;

// Appends instructions to one place in a module. Values are 32-bit unsigned integers, or Booleans where they are tests.
class Code {
 public:
  Code(Editor& editor, Words& words) : editor_(editor), words_(words) {}

  void emit(Opcode opcode, const Words& operands);
  Id compute(Opcode opcode, Id type, Words operands);

  Id number(uint64_t value);
  // Any scalar integer. One that needs more than 32 bits becomes the largest that is not negative.
  Id as_number(Id integer);
  Id apply(Opcode opcode, Id a, Id b);
  Id test(Opcode opcode, Id a, Id b);
  Id add(Id a, Id b);
  Id times(Id a, uint64_t factor);
  Id select(Id condition, Id if_true, Id if_false);
  Id at_most(Id a, uint64_t most);
  Id load(Id variable);
  void store(Id variable, Id value) { emit(OpStore, {variable, value}); }
  // Of a vector, the component `axis`.
  Id built_in(uint32_t which, std::optional<uint32_t> axis = std::nullopt);
  void call(Id function, Words arguments);

  // These two start new blocks, so they belong in new functions only.
  void when(Id condition, const std::function<void()>& body);
  void for_range(Id first, Id end, Id step, const std::function<void(Id)>& body);

 private:
  Editor& editor_;
  Words& words_;
};

// Collects changes to a module, whose instructions keep their positions until the result is assembled.
class Editor {
 public:
  explicit Editor(const Module& module);

  const Module& module() const { return module_; }
  Id new_id() { return bound_++; }
  void require(uint32_t capability);
  void decorate(Opcode opcode, const Words& operands);

  // The module's own where it has one, since most types may be declared only once.
  Id type(Opcode opcode, const Words& operands = {});
  Id new_type(Opcode opcode, Words operands);
  Id uint_type() { return type(OpTypeInt, {32, 0}); }
  Id constant(Opcode opcode, Id type, const Words& operands);
  Id number(uint32_t value);
  Id variable(uint32_t storage, Id pointee, std::optional<Id> initial = std::nullopt);
  // A number of each invocation's own.
  Id private_number(uint32_t initial = 0) {
    return variable(word_of(spv::StorageClass::Private), uint_type(), number(initial));
  }
  struct Input {
    Id variable = 0;
    Id type = 0;
  };
  Input built_in(uint32_t which, bool is_vector);

  // A function without a result. `body` gets the parameters.
  void define(Id function, const Words& parameter_types, const std::function<void(Code&, const Words&)>& body);
  Code before(size_t position) { return {*this, insertions_[position]}; }
  // After the variables and OpPhis that open the block whose label is there.
  Code at_start_of_block(size_t label_position);
  void set_operand(size_t position, size_t operand, uint32_t word);

  // With no entry point but the program's.
  Words assemble() const;

 private:
  const Module& module_;
  Id bound_;
  std::set<uint32_t> capabilities_;
  Words decorations_;
  Words declarations_;
  Words functions_;
  Words added_interface_;
  std::map<std::pair<Opcode, Words>, Id> types_;
  std::map<uint32_t, Id> numbers_;
  std::map<uint32_t, Input> built_ins_;
  std::map<size_t, Words> insertions_;
  std::map<size_t, Words> changed_operands_;
};

}  // namespace vkb::spirv
