#include "plan/unset_values.h"

#include "plan/reflect.h"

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

class SharedFiller {
 public:
  SharedFiller(Editor& editor, Code& code) : editor_(editor), module_(editor.module()), code_(code) {
    for (const uint64_t length : reflect(module_.program()).workgroup) invocations_ *= length;
  }

  // A leaf is a scalar or a vector. The invocations share each leaf's copies in the arrays around it.
  void fill(Id variable, Id type_id) {
    const DataType& type = module_.type(type_id);
    if (type.opcode == OpTypeStruct) {
      for (uint32_t member = 0; member < type.members.size(); ++member)
        descend(variable, {.member = member}, type.members[member].type);
    } else if (type.opcode == OpTypeArray || type.opcode == OpTypeMatrix) {
      if (type.length > 0) descend(variable, {.length = type.length}, type.inner);
    } else if (const auto value = all_ones(type_id)) {
      fill_leaf(variable, type_id, *value);
    }
  }

 private:
  struct Step {
    uint32_t member = 0;
    uint32_t length = 0;  // Of an array; 0 for a member.
  };

  void descend(Id variable, Step step, Id type) {
    path_.push_back(step);
    fill(variable, type);
    path_.pop_back();
  }

  void fill_leaf(Id variable, Id type, Id value) {
    uint64_t copies = 1;
    for (const Step& step : path_) copies *= std::max(step.length, 1U);
    const Id pointer_type = editor_.type(OpTypePointer, {word_of(spv::StorageClass::Workgroup), type});
    const Id first = code_.built_in(word_of(spv::BuiltIn::LocalInvocationIndex));
    code_.for_range(first, code_.number(copies), code_.number(invocations_), [&](Id copy) {
      Words chain{variable};
      for (const Step& step : path_) {
        const Id length = code_.number(step.length);
        chain.push_back(step.length > 0 ? code_.apply(OpUMod, copy, length) : code_.number(step.member));
        if (step.length > 0) copy = code_.apply(OpUDiv, copy, length);
      }
      // Under Vulkan's memory model a barrier orders only stores that say so.
      Words store{code_.compute(OpAccessChain, pointer_type, chain), value};
      if (module_.capabilities().contains(word_of(spv::Capability::VulkanMemoryModel))) {
        store.push_back(word_of(spv::MemoryAccessMask::MakePointerAvailable) |
                        word_of(spv::MemoryAccessMask::NonPrivatePointer));
        store.push_back(code_.number(word_of(spv::Scope::Workgroup)));
      }
      code_.emit(OpStore, store);
    });
  }

  std::optional<Id> all_ones(Id type_id) {
    const DataType& type = module_.type(type_id);
    if (type.opcode == OpTypeBool) return editor_.constant(OpConstantTrue, type_id, {});
    if (type.opcode == OpTypeVector) {
      const auto element = all_ones(type.inner);
      if (!element) return std::nullopt;
      return editor_.constant(OpConstantComposite, type_id, Words(type.length, *element));
    }
    if ((type.opcode != OpTypeInt && type.opcode != OpTypeFloat) || !may_have_constants(type)) return std::nullopt;
    const uint32_t word = type.is_signed || type.bytes >= 4 ? UINT32_MAX : (1U << (8 * type.bytes)) - 1;
    return editor_.constant(OpConstant, type_id, Words((type.bytes + 3) / 4, word));
  }

  // A module may declare a narrow type only to move it.
  bool may_have_constants(const DataType& scalar) const {
    using enum spv::Capability;
    const auto needed = scalar.opcode == OpTypeFloat ? Float16 : scalar.bytes == 1 ? Int8 : Int16;
    return scalar.bytes >= 4 || module_.capabilities().contains(word_of(needed));
  }

  Editor& editor_;
  const Module& module_;
  Code& code_;
  uint64_t invocations_ = 1;
  std::vector<Step> path_;
};

}  // namespace

void poison_shared_memory(Editor& editor, Code& code, const std::vector<Access>& accesses) {
  std::set<Id> used;
  for (const Access& access : accesses) {
    if (access.pointer.space == Pointer::Space::Shared) used.insert(access.pointer.root);
  }
  if (used.empty()) return;
  std::map<Id, Id> types;
  for (const Instruction& instruction : editor.module().instructions()) {
    if (instruction.opcode != OpVariable || instruction.word(2) != word_of(spv::StorageClass::Workgroup)) continue;
    const Id type = editor.module().type(instruction.word(0)).inner;
    const bool starts_at_zero = instruction.operands.size() > 3;
    // Blocks are one memory, so to fill another would undo that.
    if (starts_at_zero && editor.module().decoration(type, word_of(spv::Decoration::Block))) return;
    if (!starts_at_zero && used.contains(instruction.word(1))) types[instruction.word(1)] = type;
  }
  SharedFiller filler(editor, code);
  for (const auto& [variable, type] : types) filler.fill(variable, type);
  const Id workgroup = code.number(word_of(spv::Scope::Workgroup));
  const uint32_t semantics =
      word_of(spv::MemorySemanticsMask::AcquireRelease) | word_of(spv::MemorySemanticsMask::WorkgroupMemory);
  code.emit(OpControlBarrier, {workgroup, workgroup, code.number(semantics)});
}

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
