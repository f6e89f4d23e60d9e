#include "plan/spirv_patches.h"

#include "plan/spirv_module.h"

namespace vkb {

void renumber_bindings(Program& program, const std::map<uint32_t, uint32_t>& bindings) {
  const spirv::Module module(program);
  for (const spirv::Instruction& instruction : module.instructions()) {
    if (instruction.opcode != spirv::OpDecorate || instruction.operands.size() < 3) continue;
    const auto found = bindings.find(instruction.word(0));
    if (found == bindings.end()) continue;
    uint32_t& number = program.spirv[&instruction.operands[2] - program.spirv.data()];
    if (instruction.word(1) == spirv::word_of(spv::Decoration::Binding)) number = found->second;
    if (instruction.word(1) == spirv::word_of(spv::Decoration::DescriptorSet)) number = 0;
  }
}

void resize_workgroup(Program& program, const std::array<uint32_t, 3>& size) {
  using spirv::word_of;
  const spirv::Module module(program);
  std::vector<uint32_t> words(program.spirv.begin(), program.spirv.begin() + spirv::kHeaderWords);
  const auto append = [&](spirv::Opcode opcode, std::span<const uint32_t> operands) {
    words.push_back(static_cast<uint32_t>(operands.size() + 1) << 16 | word_of(opcode));
    words.insert(words.end(), operands.begin(), operands.end());
  };
  for (const spirv::Instruction& instruction : module.instructions()) {
    // Such a constant would outrank the execution mode.
    const bool marks_size = instruction.opcode == spirv::OpDecorate &&
                            instruction.word(1) == word_of(spv::Decoration::BuiltIn) &&
                            instruction.word(2) == word_of(spv::BuiltIn::WorkgroupSize);
    const bool is_mode = instruction.opcode == spirv::OpExecutionMode || instruction.opcode == spirv::OpExecutionModeId;
    if (is_mode && instruction.word(0) == module.entry() &&
        (instruction.word(1) == word_of(spv::ExecutionMode::LocalSize) ||
         instruction.word(1) == word_of(spv::ExecutionMode::LocalSizeId))) {
      append(spirv::OpExecutionMode,
             std::array{module.entry(), word_of(spv::ExecutionMode::LocalSize), size[0], size[1], size[2]});
    } else if (!marks_size) {
      append(instruction.opcode, instruction.operands);
    }
  }
  program.spirv = std::move(words);
}

}  // namespace vkb
