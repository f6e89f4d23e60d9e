#include "plan/spirv_editor.h"

#include <algorithm>
#include <utility>

namespace vkb::spirv {
namespace {

constexpr size_t kVersionWord = 1;
constexpr size_t kBoundWord = 3;

void append_words(Words& words, std::span<const uint32_t> more) { words.insert(words.end(), more.begin(), more.end()); }

void append_instruction(Words& words, Opcode opcode, std::span<const uint32_t> operands) {
  words.push_back(static_cast<uint32_t>(operands.size() + 1) << 16 | word_of(opcode));
  append_words(words, operands);
}

bool declares_type(Opcode opcode) { return opcode >= OpTypeVoid && opcode <= OpTypeFunction; }

}  // namespace

void Code::emit(Opcode opcode, const Words& operands) { append_instruction(words_, opcode, operands); }

Id Code::compute(Opcode opcode, Id type, Words operands) {
  const Id result = editor_.new_id();
  operands.insert(operands.begin(), {type, result});
  emit(opcode, operands);
  return result;
}

Id Code::number(uint64_t value) { return editor_.number(static_cast<uint32_t>(value)); }

Id Code::as_number(Id integer) {
  const Id type_id = editor_.module().type_of(integer);
  const DataType& type = editor_.module().type(type_id);
  const Id uint = editor_.uint_type();
  if (type.bytes == sizeof(uint32_t)) return type.is_signed ? compute(OpBitcast, uint, {integer}) : integer;
  const Opcode conversion = type.is_signed ? OpSConvert : OpUConvert;
  const Id converted = compute(conversion, uint, {integer});
  if (type.bytes < sizeof(uint32_t)) return converted;
  return select(test(OpIEqual, compute(conversion, type_id, {converted}), integer), converted, number(INT32_MAX));
}

Id Code::apply(Opcode opcode, Id a, Id b) { return compute(opcode, editor_.uint_type(), {a, b}); }

Id Code::test(Opcode opcode, Id a, Id b) { return compute(opcode, editor_.type(OpTypeBool), {a, b}); }

Id Code::add(Id a, Id b) { return a == number(0) ? b : b == number(0) ? a : apply(OpIAdd, a, b); }

Id Code::times(Id a, uint64_t factor) { return factor == 1 ? a : apply(OpIMul, a, number(factor)); }

Id Code::select(Id condition, Id if_true, Id if_false) {
  return compute(OpSelect, editor_.uint_type(), {condition, if_true, if_false});
}

Id Code::at_most(Id a, uint64_t most) { return select(test(OpULessThan, a, number(most)), a, number(most)); }

Id Code::load(Id variable) { return compute(OpLoad, editor_.uint_type(), {variable}); }

Id Code::built_in(uint32_t which, std::optional<uint32_t> axis) {
  const Editor::Input input = editor_.built_in(which, axis.has_value());
  const Module& module = editor_.module();
  const Id component = axis ? module.type(input.type).inner : input.type;
  const bool is_signed = module.type(component).is_signed;
  Id value = compute(OpLoad, input.type, {input.variable});
  if (axis) value = compute(OpCompositeExtract, is_signed ? component : editor_.uint_type(), {value, *axis});
  return is_signed ? compute(OpBitcast, editor_.uint_type(), {value}) : value;
}

void Code::call(Id function, Words arguments) {
  arguments.insert(arguments.begin(), function);
  compute(OpFunctionCall, editor_.type(OpTypeVoid), std::move(arguments));
}

void Code::when(Id condition, const std::function<void()>& body) {
  const Id taken = editor_.new_id();
  const Id merge = editor_.new_id();
  emit(OpSelectionMerge, {merge, 0});
  emit(OpBranchConditional, {condition, taken, merge});
  emit(OpLabel, {taken});
  body();
  emit(OpBranch, {merge});
  emit(OpLabel, {merge});
}

void Code::for_range(Id first, Id end, Id step, const std::function<void(Id)>& body) {
  const Id approach = editor_.new_id();
  const Id header = editor_.new_id();
  const Id turn = editor_.new_id();
  const Id latch = editor_.new_id();
  const Id merge = editor_.new_id();
  const Id next = editor_.new_id();
  const auto go_on_to = [&](Id label) {
    emit(OpBranch, {label});
    emit(OpLabel, {label});
  };
  go_on_to(approach);
  go_on_to(header);
  const Id index = compute(OpPhi, editor_.uint_type(), {first, approach, next, latch});
  const Id goes_on = test(OpULessThan, index, end);
  emit(OpLoopMerge, {merge, latch, word_of(spv::LoopControlMask::DontUnroll)});
  emit(OpBranchConditional, {goes_on, turn, merge});
  emit(OpLabel, {turn});
  body(index);
  go_on_to(latch);
  emit(OpIAdd, {editor_.uint_type(), next, index, step});
  emit(OpBranch, {header});
  emit(OpLabel, {merge});
}

Editor::Editor(const Module& module) : module_(module), bound_(module.program().spirv[kBoundWord]) {
  for (const Instruction& instruction : module.instructions()) {
    if (!declares_type(instruction.opcode)) continue;
    const Id id = instruction.word(0);
    types_.try_emplace({instruction.opcode, Words(instruction.operands.begin() + 1, instruction.operands.end())}, id);
  }
  for (const Id variable : module_.interface()) {
    if (const auto which = module.decoration(variable, word_of(spv::Decoration::BuiltIn)))
      built_ins_[*which] = {variable, module.type(module.type_of(variable)).inner};
  }
}

void Editor::require(uint32_t capability) {
  if (!module_.capabilities().contains(capability)) capabilities_.insert(capability);
}

void Editor::decorate(Opcode opcode, const Words& operands) { append_instruction(decorations_, opcode, operands); }

Id Editor::type(Opcode opcode, const Words& operands) {
  Id& id = types_[{opcode, operands}];
  if (id == 0) id = new_type(opcode, operands);
  return id;
}

Id Editor::new_type(Opcode opcode, Words operands) {
  operands.insert(operands.begin(), new_id());
  append_instruction(declarations_, opcode, operands);
  return operands.front();
}

Id Editor::constant(Opcode opcode, Id type, const Words& operands) {
  return Code(*this, declarations_).compute(opcode, type, operands);
}

Id Editor::number(uint32_t value) {
  Id& id = numbers_[value];
  if (id == 0) id = constant(OpConstant, uint_type(), {value});
  return id;
}

Id Editor::variable(uint32_t storage, Id pointee, std::optional<Id> initial) {
  Words operands{storage};
  if (initial) operands.push_back(*initial);
  const Id id = Code(*this, declarations_).compute(OpVariable, type(OpTypePointer, {storage, pointee}), operands);
  if (storage == word_of(spv::StorageClass::Input) || module_.program().spirv[kVersionWord] >= kVersion14)
    added_interface_.push_back(id);
  return id;
}

Editor::Input Editor::built_in(uint32_t which, bool is_vector) {
  Input& input = built_ins_[which];
  if (input.variable == 0) {
    input.type = is_vector ? type(OpTypeVector, {uint_type(), 3}) : uint_type();
    input.variable = variable(word_of(spv::StorageClass::Input), input.type);
    decorate(OpDecorate, {input.variable, word_of(spv::Decoration::BuiltIn), which});
  }
  return input;
}

void Editor::define(Id function, const Words& parameter_types, const std::function<void(Code&, const Words&)>& body) {
  Words signature{type(OpTypeVoid)};
  append_words(signature, parameter_types);
  Words words;
  Code code(*this, words);
  code.emit(OpFunction, {signature.front(), function, 0, type(OpTypeFunction, signature)});
  Words parameters;
  for (const Id parameter_type : parameter_types)
    parameters.push_back(code.compute(OpFunctionParameter, parameter_type, {}));
  code.emit(OpLabel, {new_id()});
  body(code, parameters);
  code.emit(OpReturn, {});
  code.emit(OpFunctionEnd, {});
  append_words(functions_, words);
}

Code Editor::at_start_of_block(size_t label_position) {
  const auto& instructions = module_.instructions();
  size_t position = label_position + 1;
  for (size_t at = position; at < instructions.size() && instructions[at].opcode != OpLabel; ++at) {
    if (instructions[at].opcode == OpVariable || instructions[at].opcode == OpPhi) position = at + 1;
  }
  return before(position);
}

void Editor::set_operand(size_t position, size_t operand, uint32_t word) {
  const std::span original = module_.instructions()[position].operands;
  changed_operands_.try_emplace(position, original.begin(), original.end()).first->second.at(operand) = word;
}

Words Editor::assemble() const {
  Words words;
  append_words(words, std::span(module_.program().spirv).first(kHeaderWords));
  // Storage buffers and subgroups need 1.3, which allows all that earlier versions do.
  words[kVersionWord] = std::max(words[kVersionWord], kVersion13);
  words[kBoundWord] = bound_;
  for (const uint32_t capability : capabilities_) append_instruction(words, OpCapability, Words{capability});
  bool decorated = false;
  bool declared = false;
  for (size_t at = 0; at < module_.instructions().size(); ++at) {
    const Instruction& instruction = module_.instructions()[at];
    const Opcode opcode = instruction.opcode;
    if (opcode == OpEntryPoint) {
      Words operands(instruction.operands.begin(), instruction.operands.end());
      append_words(operands, added_interface_);
      if (at == module_.entry_point()) append_instruction(words, opcode, operands);
      continue;
    }
    if ((opcode == OpExecutionMode || opcode == OpExecutionModeId) && instruction.word(0) != module_.entry()) continue;
    if ((opcode == OpDecorate || declares_type(opcode)) && !std::exchange(decorated, true))
      append_words(words, decorations_);
    if (opcode == OpFunction && !std::exchange(declared, true)) append_words(words, declarations_);
    if (const auto inserted = insertions_.find(at); inserted != insertions_.end())
      append_words(words, inserted->second);
    const auto changed = changed_operands_.find(at);
    append_instruction(words, opcode, changed == changed_operands_.end() ? instruction.operands : changed->second);
  }
  append_words(words, functions_);
  return words;
}

}  // namespace vkb::spirv
