#include "plan/spirv_module.h"

#include <algorithm>

#include "base/error.h"

namespace vkb::spirv {
namespace {

template <class Map>
std::optional<typename Map::mapped_type> entry_of(const Map& map, const typename Map::key_type& key) {
  const auto found = map.find(key);
  return found == map.end() ? std::nullopt : std::optional(found->second);
}

// Far beyond any limit, and low enough that the next product cannot overflow.
uint64_t capped_size(uint64_t bytes) { return std::min<uint64_t>(bytes, UINT32_MAX); }

}  // namespace

uint32_t Instruction::word(size_t index) const {
  if (index >= operands.size()) throw input_error("the SPIR-V is damaged");
  return operands[index];
}

std::string Instruction::text(size_t first_word) const {
  std::string result;
  for (size_t at = 0; first_word + at / 4 < operands.size(); ++at) {
    const auto letter = static_cast<char>(operands[first_word + at / 4] >> (at % 4 * 8));
    if (letter == 0) break;
    result += letter;
  }
  return result;
}

Module::Module(const Program& program) : program_(program) {
  const std::span words(program.spirv);
  if (words.size() < kHeaderWords || words[0] != spv::MagicNumber) throw input_error("it is not a SPIR-V module");
  for (size_t at = kHeaderWords; at < words.size();) {
    const size_t length = words[at] >> 16;
    if (length == 0 || length > words.size() - at) throw input_error("the SPIR-V is cut off or damaged");
    instructions_.push_back({Opcode{words[at] & 0xFFFF}, words.subspan(at + 1, length - 1)});
    read(instructions_.back());
    at += length;
  }
  if (!entry_point_) throw input_error("it has no compute entry point named '{}'", program.entry);
}

const DataType& Module::type(Id id) const {
  static const DataType none;
  const auto found = types_.find(id);
  return found == types_.end() ? none : found->second;
}

std::span<const Id> Module::interface() const {
  const std::span operands = instructions_[entry_point()].operands;
  return operands.subspan(std::min(operands.size(), 3 + program_.entry.size() / 4));
}

Id Module::type_of(Id value) const { return entry_of(result_types_, value).value_or(0); }

std::optional<uint32_t> Module::value(Id constant) const { return entry_of(values_, constant); }

std::optional<uint32_t> Module::decoration(Id id, uint32_t kind) const { return entry_of(decorations_, {id, kind}); }

std::optional<uint32_t> Module::member_decoration(Id structure, uint32_t member, uint32_t kind) const {
  return entry_of(member_decorations_, {structure, member, kind});
}

std::string Module::name(Id id) const { return entry_of(names_, id).value_or(""); }

std::string Module::member_name(Id structure, uint32_t member) const {
  return entry_of(member_names_, {structure, member}).value_or("");
}

void Module::read(const Instruction& instruction) {
  const auto word = [&](size_t index) { return instruction.word(index); };
  const size_t count = instruction.operands.size();
  switch (instruction.opcode) {
    case OpCapability:
      capabilities_.insert(word(0));
      return;
    case OpEntryPoint:
      if (word(0) == word_of(spv::ExecutionModel::GLCompute) && word(2) != 0 && instruction.text(2) == program_.entry)
        entry_point_ = instructions_.size() - 1;
      return;
    case OpName:
      names_[word(0)] = instruction.text(1);
      return;
    case OpMemberName:
      member_names_[{word(0), word(1)}] = instruction.text(2);
      return;
    case OpDecorate:
      decorations_[{word(0), word(1)}] = count > 2 ? word(2) : 0;
      return;
    case OpMemberDecorate:
      member_decorations_[{word(0), word(1), word(2)}] = count > 3 ? word(3) : 0;
      return;
    case OpConstantComposite:
    case OpSpecConstantComposite: {
      const Id id = word(1);
      composites_[id] = instruction.operands.subspan(2);
      break;
    }
    default:
      break;
  }
  if (auto declared = read_type(instruction)) {
    declared->opcode = instruction.opcode;
    declared->operands = instruction.operands;
    types_[word(0)] = std::move(*declared);
    return;
  }
  if (const auto bits = read_constant(instruction)) values_[word(1)] = *bits;
  // After the declarations, an instruction starts with a type only if that is the type of its result.
  if (count >= 2 && types_.contains(word(0))) result_types_[word(1)] = word(0);
}

std::optional<DataType> Module::read_type(const Instruction& instruction) const {
  const auto scalar = [](uint64_t bytes, bool is_signed) {
    return DataType{.bytes = bytes, .extent = bytes, .is_signed = is_signed};
  };
  switch (instruction.opcode) {
    case OpTypeBool:
      return scalar(4, false);
    case OpTypeInt:
      return scalar(instruction.word(1) / 8, instruction.word(2) != 0);
    case OpTypeFloat:
      return scalar(instruction.word(1) / 8, false);
    case OpTypeVector:
    case OpTypeMatrix:
      return sequence(instruction, instruction.word(2));
    case OpTypeArray:
      return sequence(instruction, value(instruction.word(2)));
    case OpTypeRuntimeArray:
    case kMatrixType:
      return sequence(instruction, 0);
    case OpTypeStruct:
      return structure(instruction);
    case OpTypePointer:
      return DataType{.bytes = 8, .extent = 8, .inner = instruction.word(2)};
    case OpTypeForwardPointer:
      return DataType{.bytes = 8, .extent = 8};
    case OpTypeSampler:
    case OpTypeImage:
      return DataType{};
    case OpTypeSampledImage:
      return DataType{.inner = instruction.word(1)};
    default:
      return std::nullopt;
  }
}

DataType Module::sequence(const Instruction& instruction, std::optional<uint32_t> length) const {
  const DataType& element = type(instruction.word(1));
  DataType result{
      .inner = instruction.word(1),
      .stride = decoration(instruction.word(0), word_of(spv::Decoration::ArrayStride)).value_or(element.bytes),
      .length = length.value_or(0),
      .is_sized = length && element.is_sized};
  result.has_gaps = element.has_gaps || result.stride != element.extent || instruction.opcode == OpTypeMatrix;
  if (result.is_sized && result.length > 0) {
    result.bytes = capped_size(result.stride * result.length);
    result.extent = capped_size(result.stride * (result.length - 1) + element.extent);
  }
  return result;
}

DataType Module::structure(const Instruction& instruction) const {
  DataType result;
  for (uint32_t index = 0; index + 1 < instruction.operands.size(); ++index) {
    const DataType& member = type(instruction.word(index + 1));
    const uint64_t offset =
        member_decoration(instruction.word(0), index, word_of(spv::Decoration::Offset)).value_or(result.bytes);
    result.members.push_back({instruction.word(index + 1), offset});
    result.is_sized = result.is_sized && member.is_sized;
    result.has_gaps = result.has_gaps || member.has_gaps || offset != result.extent;
    result.bytes = capped_size(std::max(result.bytes, offset + member.bytes));
    result.extent = capped_size(std::max(result.extent, offset + member.extent));
  }
  return result;
}

std::optional<uint32_t> Module::read_constant(const Instruction& instruction) const {
  const auto specialised = [&](uint32_t bits) {
    const auto id = decoration(instruction.word(1), word_of(spv::Decoration::SpecId));
    return id ? entry_of(program_.constants, *id).value_or(bits) : bits;
  };
  switch (instruction.opcode) {
    case OpConstantTrue:
    case OpSpecConstantTrue:
      return specialised(1);
    case OpConstantFalse:
    case OpSpecConstantFalse:
      return specialised(0);
    case OpConstant:
    case OpSpecConstant:
      return specialised(instruction.word(2));
    case OpSpecConstantOp:
      return fold(instruction);
    default:
      return std::nullopt;
  }
}

std::optional<uint32_t> Module::fold(const Instruction& instruction) const {
  const Id first = instruction.word(3);
  std::span<const Id> ids = instruction.operands.subspan(3);
  if (Opcode{instruction.word(2)} == OpCompositeExtract) {
    const auto parts = entry_of(composites_, first);
    if (!parts || instruction.word(4) >= parts->size()) return std::nullopt;
    ids = parts->subspan(instruction.word(4), 1);
  }
  std::array<uint32_t, 3> inputs{};
  for (size_t i = 0; i < std::min(ids.size(), inputs.size()); ++i) {
    const auto input = value(ids[i]);
    if (!input) return std::nullopt;
    inputs.at(i) = *input;
  }
  return fold_operation(Opcode{instruction.word(2)}, inputs[0], inputs[1], inputs[2]);
}

}  // namespace vkb::spirv
