#include "plan/spirv_accesses.h"

#include <algorithm>

#include "base/error.h"

namespace vkb::spirv {
namespace {

class AccessFinder {
 public:
  AccessFinder(const Module& module, const Flow& flow) : module_(module), flow_(flow) {
    for (const Instruction& instruction : module.instructions()) {
      if (instruction.opcode == OpVariable || instruction.opcode == OpFunctionParameter) add_root(instruction);
      if (instruction.opcode == OpExtInstImport && instruction.text(1) == "GLSL.std.450") glsl_ = instruction.word(0);
    }
    for (const auto& [id, function] : flow.functions()) {
      function_ = id;
      for (position_ = function.begin; position_ < function.end; ++position_) read(module.instructions()[position_]);
    }
    forget_untraced_parameters();
  }

  std::vector<Access> take() { return std::move(accesses_); }

 private:
  void add_root(const Instruction& instruction) {
    const DataType& type = module_.type(instruction.word(0));
    if (type.opcode != OpTypePointer) return;
    const uint32_t storage = type.operands[1];
    const Id id = instruction.word(1);
    pointers_[id] = {
        .space = storage == word_of(spv::StorageClass::StorageBuffer) || storage == word_of(spv::StorageClass::Uniform)
                     ? Pointer::Space::Buffer
                 : storage == word_of(spv::StorageClass::Workgroup) ? Pointer::Space::Shared
                                                                    : Pointer::Space::Other,
        .root = id,
        .is_parameter = instruction.opcode == OpFunctionParameter,
        .pointee = type.inner,
        .name = module_.name(id)};
    if (storage == word_of(spv::StorageClass::Workgroup) &&
        module_.decoration(type.inner, word_of(spv::Decoration::Block)))
      shared_is_explicit_ = true;
  }

  void read(const Instruction& instruction) {
    switch (instruction.opcode) {
      case OpAccessChain:
      case OpInBoundsAccessChain:
      case OpCopyObject:
        follow(instruction);
        break;
      case OpLoad:
        add(2, Use::Read);
        break;
      case OpStore:
        add(0, Use::Write);
        break;
      case OpCopyMemory:
        add(1, Use::Read);
        add(0, Use::Write);
        break;
      case OpAtomicLoad:
        add(2, Use::AtomicRead);
        break;
      case OpAtomicStore:
        add(0, Use::AtomicWrite);
        break;
      case OpAtomicFMinEXT:
      case OpAtomicFMaxEXT:
      case OpAtomicFAddEXT:
        add(2, Use::AtomicWrite);
        break;
      case kMatrixLoad:
        add_matrix(2, Use::Read, instruction.word(0), 3);
        break;
      case kMatrixStore:
        add_matrix(0, Use::Write, module_.type_of(instruction.word(1)), 2);
        break;
      case OpExtInst:
        if (instruction.word(2) == glsl_ && (instruction.word(3) == kModf || instruction.word(3) == kFrexp))
          add(5, Use::Write);
        break;
      case OpFunctionCall:
        add_arguments(instruction);
        break;
      default:
        if (instruction.opcode > OpAtomicStore && instruction.opcode <= OpAtomicXor) add(2, Use::AtomicWrite);
    }
  }

  void follow(const Instruction& chain) {
    const auto base = pointers_.find(chain.word(2));
    if (base == pointers_.end()) return;
    Pointer pointer = base->second;
    for (const Id index : chain.operands.subspan(3)) {
      if (module_.type(pointer.pointee).opcode == OpTypeStruct) {
        step_to_member(pointer, index);
      } else {
        step_to_element(pointer, index);
      }
    }
    pointers_[chain.word(1)] = std::move(pointer);
  }

  void step_to_member(Pointer& pointer, Id index) const {
    const auto& members = module_.type(pointer.pointee).members;
    const uint32_t member = module_.value(index).value_or(UINT32_MAX);
    if (member >= members.size()) throw input_error("the SPIR-V names a member that does not exist");
    pointer.steps.push_back({.index = index});
    pointer.offset += members[member].offset;
    pointer.name = module_.member_name(pointer.pointee, member);
    pointer.pointee = members[member].type;
  }

  void step_to_element(Pointer& pointer, Id index) const {
    using Kind = Pointer::Step::Kind;
    const DataType& type = module_.type(pointer.pointee);
    const bool is_explicit = pointer.space == Pointer::Space::Buffer || shared_is_explicit_;
    pointer.is_vague = pointer.is_vague || (type.opcode == OpTypeMatrix && is_explicit);
    Pointer::Step step{type.opcode == OpTypeRuntimeArray ? Kind::Runtime
                       : type.length > 0                 ? Kind::Fixed
                                                         : Kind::Unknown,
                       index,
                       type.length,
                       pointer.is_vague ? 0 : type.stride,
                       std::ranges::none_of(pointer.steps, &Pointer::Step::is_outermost),
                       pointer.name};
    const auto constant = module_.value(index);
    if (constant && *constant < type.length && module_.type(module_.type_of(index)).bytes == sizeof(uint32_t)) {
      step.kind = Kind::Settled;
      pointer.offset += *constant * step.stride;
    }
    pointer.steps.push_back(std::move(step));
    pointer.pointee = type.inner;
  }

  Access* add(size_t operand, Use use) {
    const auto found = pointers_.find(module_.instructions()[position_].word(operand));
    if (found == pointers_.end()) return nullptr;
    const Pointer& pointer = found->second;
    const uint64_t bytes = use == Use::Pass || pointer.is_vague ? 1 : module_.type(pointer.pointee).extent;
    accesses_.push_back({position_, operand, function_, use, pointer, std::max<uint64_t>(bytes, 1)});
    return &accesses_.back();
  }

  void add_matrix(size_t operand, Use use, Id matrix_type, size_t layout_operand) {
    const Instruction& instruction = module_.instructions()[position_];
    const DataType& type = module_.type(matrix_type);
    const Instruction declaration{type.opcode, type.operands};
    const auto layout = module_.value(instruction.word(layout_operand));
    const uint32_t rows = module_.value(declaration.word(3)).value_or(0);
    const uint32_t columns = module_.value(declaration.word(4)).value_or(0);
    const bool by_rows = layout == kRowMajor;
    const bool has_lines = (by_rows || layout == kColumnMajor) && layout_operand + 1 < instruction.operands.size();
    if (!has_lines || rows == 0 || columns == 0) return;
    Access* access = add(operand, use);
    if (!access) return;
    access->matrix = {by_rows ? rows : columns, (by_rows ? columns : rows) * type.stride, access->bytes,
                      layout_operand + 1, module_.value(declaration.word(2)) == word_of(spv::Scope::Subgroup)};
    access->bytes = 1;
  }

  void add_arguments(const Instruction& call) {
    const std::vector<Id>& parameters = flow_.function(call.word(2)).parameters;
    for (size_t i = 0; i < parameters.size(); ++i) {
      Access* access = add(3 + i, Use::Pass);
      if (access) access->parameter = parameters[i];
      if (!access || access->pointer.is_vague) untraced_.insert(parameters[i]);
    }
  }

  // Where one caller's argument cannot be traced, nobody knows what the parameter points into.
  void forget_untraced_parameters() {
    for (size_t known = 0; known != untraced_.size();) {
      known = untraced_.size();
      for (const Access& access : accesses_) {
        if (access.use == Use::Pass && untraced_.contains(access.pointer.root)) untraced_.insert(access.parameter);
      }
    }
    std::erase_if(accesses_, [&](const Access& access) { return untraced_.contains(access.pointer.root); });
  }

  const Module& module_;
  const Flow& flow_;
  Id glsl_ = 0;
  bool shared_is_explicit_ = false;
  Id function_ = 0;
  size_t position_ = 0;
  std::map<Id, Pointer> pointers_;
  std::set<Id> untraced_;
  std::vector<Access> accesses_;
};

}  // namespace

std::vector<Access> find_accesses(const Module& module, const Flow& flow) { return AccessFinder(module, flow).take(); }

SharedLayout::SharedLayout(const Module& module) {
  for (const Instruction& instruction : module.instructions()) {
    if (instruction.opcode != OpVariable || instruction.word(2) != word_of(spv::StorageClass::Workgroup)) continue;
    const Id type = module.type(instruction.word(0)).inner;
    const bool is_block = module.decoration(type, word_of(spv::Decoration::Block)).has_value();
    const std::string name = module.name(instruction.word(1));
    const uint64_t begin = is_block ? 0 : bytes;
    const uint64_t end = begin + module.type(type).bytes;
    overlaps = overlaps || begin < bytes;
    bytes = std::max(bytes, end);
    variables[instruction.word(1)] = {begin, end, name.empty() && is_block ? module.name(type) : name};
  }
}

}  // namespace vkb::spirv
