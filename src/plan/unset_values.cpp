#include "plan/unset_values.h"

namespace vkb::spirv {
namespace {

// Larger arrays would slow the driver's compiler.
constexpr uint64_t kMostBytes = 2048;

class NanConstants {
 public:
  explicit NanConstants(Editor& editor) : editor_(editor) {}

  // Nothing for a type that does not consist of floats.
  std::optional<Id> of(Id type_id) {
    if (const auto known = constants_.find(type_id); known != constants_.end()) return known->second;
    return constants_[type_id] = declare(type_id);
  }

 private:
  std::optional<Id> declare(Id type_id) {
    const DataType& type = editor_.module().type(type_id);
    if (type.bytes > kMostBytes) return std::nullopt;
    if (type.opcode == OpTypeFloat) {
      if (type.bytes > sizeof(float)) return std::nullopt;
      return editor_.constant(OpConstant, type_id, {UINT32_MAX >> (33 - 8 * type.bytes)});
    }
    // One value fills a cooperative matrix.
    const uint32_t count = type.opcode == kMatrixType ? 1 : type.length;
    const auto element = count > 0 ? of(type.inner) : std::nullopt;
    if (!element) return std::nullopt;
    return editor_.constant(OpConstantComposite, type_id, Words(count, *element));
  }

  Editor& editor_;
  std::map<Id, std::optional<Id>> constants_;
};

}  // namespace

void poison_unset_values(Editor& editor) {
  const Module& module = editor.module();
  NanConstants nans(editor);
  std::map<Id, Id> nan_of_undefined;
  size_t label = 0;
  for (size_t at = 0; at < module.instructions().size(); ++at) {
    const Instruction& instruction = module.instructions()[at];
    if (instruction.opcode == OpLabel) label = at;
    if (instruction.opcode == OpUndef) {
      if (const auto nan = nans.of(instruction.word(0))) nan_of_undefined[instruction.word(1)] = *nan;
    }
    // An optimiser leaves a variable that was never set as the undefined start of a loop's value.
    for (size_t operand = 2; instruction.opcode == OpPhi && operand < instruction.operands.size(); operand += 2) {
      const auto nan = nan_of_undefined.find(instruction.word(operand));
      if (nan != nan_of_undefined.end()) editor.set_operand(at, operand, nan->second);
    }
    const bool is_unset = instruction.opcode == OpVariable && instruction.operands.size() == 3;
    if (!is_unset || instruction.word(2) != word_of(spv::StorageClass::Function)) continue;
    const auto nan = nans.of(module.type(instruction.word(0)).inner);
    if (nan) editor.at_start_of_block(label).store(instruction.word(1), *nan);
  }
}

}  // namespace vkb::spirv
