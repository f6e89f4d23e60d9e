// Reflection libraries do not size workgroup memory after specialisation, which is what pruning needs most.
#include "kernel/reflect.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <optional>
#include <span>

#include "core/error.h"
#include "kernel/spirv_constants.h"

namespace vkb {
namespace {

using namespace spirv;

struct TypeInfo {
  uint64_t bytes = 0;
  uint32_t inner = 0;  // What a pointer points to.
  bool is_float = false;
};

class Module {
 public:
  explicit Module(const Program& program) : program_(program) {
    const std::span words(program.spirv);
    if (words.size() < kHeaderWords || words[0] != kMagic) throw input_error("it is not a SPIR-V module");
    for (size_t at = kHeaderWords; at < words.size();) {
      const size_t length = words[at] >> 16;
      if (length == 0 || length > words.size() - at) throw input_error("the SPIR-V is cut off or damaged");
      operands_ = words.subspan(at + 1, length - 1);
      read(words[at] & 0xFFFF);
      at += length;
    }
    if (!entry_) throw input_error("it has no compute entry point named '{}'", program.entry);
    for (size_t axis = 0; axis < workgroup_ids_.size(); ++axis)
      result_.workgroup.at(axis) = value(workgroup_ids_[axis]);
    result_.shared_bytes += aliased_shared_bytes_;
  }

  const Reflection& result() const { return result_; }

 private:
  uint32_t word(size_t index) const {
    if (index >= operands_.size()) throw input_error("the SPIR-V is damaged");
    return operands_[index];
  }

  uint32_t value(uint32_t id) const {
    const auto found = values_.find(id);
    if (found == values_.end()) throw input_error("an array or workgroup size is too complex to work out");
    return found->second;
  }

  std::optional<uint32_t> decoration(uint32_t id, uint32_t kind) const {
    const auto found = decorations_.find({id, kind});
    return found == decorations_.end() ? std::nullopt : std::optional(found->second);
  }

  void read(uint32_t opcode) {
    switch (opcode) {
      case OpCapability:
        result_.capabilities.insert(word(0));
        break;
      case OpEntryPoint:
        read_entry_point();
        break;
      case OpExecutionMode:
      case OpExecutionModeId:
        if (word(0) == entry_ && word(1) == ModeLocalSize) result_.workgroup = {word(2), word(3), word(4)};
        if (word(0) == entry_ && word(1) == ModeLocalSizeId) workgroup_ids_ = {word(2), word(3), word(4)};
        break;
      case OpDecorate:
        decorations_[{word(0), word(1)}] = operands_.size() > 2 ? word(2) : 0;
        break;
      case OpMemberDecorate:
        if (word(2) == Offset) member_offsets_[{word(0), word(1)}] = word(3);
        if (word(2) == NonWritable || word(2) == NonReadable) ++restricted_members_[{word(0), word(2)}];
        break;
      case OpVariable:
        read_variable();
        break;
      default:
        read_type(opcode);
        read_constant(opcode);
    }
  }

  void read_entry_point() {
    if (word(0) != ModelGLCompute || word(2) == 0) return;
    const auto name = std::as_bytes(operands_.subspan(2));
    const size_t length = program_.entry.size() + 1;
    if (name.size() >= length && std::memcmp(name.data(), program_.entry.c_str(), length) == 0) entry_ = word(1);
  }

  void read_type(uint32_t opcode) {
    // Far beyond any limit, and low enough that the next product cannot overflow.
    const auto capped = [](uint64_t bytes) { return std::min<uint64_t>(bytes, UINT32_MAX); };
    switch (opcode) {
      case OpTypeBool:
        types_[word(0)] = {4};
        break;
      case OpTypeInt:
      case OpTypeFloat:
        types_[word(0)] = {word(1) / 8, 0, opcode == OpTypeFloat};
        break;
      case OpTypeVector:
      case OpTypeMatrix:
        types_[word(0)] = {capped(types_[word(1)].bytes * word(2))};
        break;
      case OpTypeArray:
        // An array whose length is unknown here matters only if it is in shared memory.
        if (!values_.contains(word(2)) || unsized_.contains(word(1))) {
          unsized_.insert(word(0));
        } else {
          const uint64_t stride = decoration(word(0), ArrayStride).value_or(types_[word(1)].bytes);
          types_[word(0)] = {capped(stride * value(word(2)))};
        }
        break;
      case OpTypeStruct: {
        uint64_t end = 0;
        for (uint32_t member = 0; member + 1 < operands_.size(); ++member) {
          const auto offset = member_offsets_.find({word(0), member});
          end =
              std::max(end, (offset == member_offsets_.end() ? end : offset->second) + types_[word(member + 1)].bytes);
        }
        types_[word(0)] = {capped(end)};
        member_counts_[word(0)] = operands_.size() - 1;
        break;
      }
      case OpTypePointer:
        types_[word(0)] = {8, word(2)};
        break;
      default:
        break;
    }
  }

  void read_constant(uint32_t opcode) {
    switch (opcode) {
      case OpConstantTrue:
      case OpSpecConstantTrue:
        set_scalar(1);
        break;
      case OpConstantFalse:
      case OpSpecConstantFalse:
        set_scalar(0);
        break;
      case OpConstant:
      case OpSpecConstant:
        set_scalar(word(2));
        break;
      case OpConstantComposite:
      case OpSpecConstantComposite:
        composites_[word(1)].assign(operands_.begin() + 2, operands_.end());
        if (decoration(word(1), BuiltIn) == BuiltInWorkgroupSize) workgroup_ids_ = {word(2), word(3), word(4)};
        break;
      case OpSpecConstantOp:
        if (const auto folded = fold()) values_[word(1)] = *folded;
        break;
      default:
        break;
    }
  }

  void set_scalar(uint32_t bits) {
    if (const auto id = decoration(word(1), SpecId)) {
      result_.spec_ids.insert(*id);
      if (types_[word(0)].is_float) result_.float_spec_ids.insert(*id);
      if (types_[word(0)].bytes != sizeof bits) result_.wide_spec_ids.insert(*id);
      if (const auto given = program_.constants.find(*id); given != program_.constants.end()) bits = given->second;
    }
    values_[word(1)] = bits;
  }

  std::optional<uint32_t> fold() {
    std::vector<uint32_t> ids{word(3)};
    ids.insert(ids.end(), operands_.begin() + 4, operands_.end());
    if (word(2) == OpCompositeExtract) {
      if (word(4) >= composites_[word(3)].size()) return std::nullopt;
      ids = {composites_[word(3)][word(4)]};
    }
    std::array<uint32_t, 3> inputs{};
    for (size_t i = 0; i < std::min(ids.size(), inputs.size()); ++i) {
      if (!values_.contains(ids[i])) return std::nullopt;
      inputs.at(i) = value(ids[i]);
    }
    return fold_operation(word(2), inputs[0], inputs[1], inputs[2]);
  }

  void read_variable() {
    const uint32_t type = types_[word(0)].inner;
    const uint32_t storage = word(2);
    if (storage == StorageWorkgroup) {
      if (unsized_.contains(type)) throw input_error("the size of a shared array is too complex to work out");
      // Shared blocks with an explicit layout all start at the same address.
      if (decoration(type, Block)) {
        aliased_shared_bytes_ = std::max(aliased_shared_bytes_, types_[type].bytes);
      } else {
        result_.shared_bytes += types_[type].bytes;
      }
    }
    if (storage == StoragePushConstant) result_.push_bytes = std::max(result_.push_bytes, types_[type].bytes);
    if (const auto binding = decoration(word(1), Binding)) {
      const bool is_buffer =
          storage == StorageBuffer ? decoration(type, Block).has_value() : decoration(type, BufferBlock).has_value();
      const auto allows = [&](uint32_t restriction) {
        return !decoration(word(1), restriction) && restricted_members_[{type, restriction}] != member_counts_[type];
      };
      result_.resources.push_back({decoration(word(1), DescriptorSet).value_or(0), *binding, is_buffer,
                                   allows(NonReadable), allows(NonWritable)});
    }
  }

  const Program& program_;
  Reflection result_;
  std::span<const uint32_t> operands_;
  std::optional<uint32_t> entry_;
  std::vector<uint32_t> workgroup_ids_;
  uint64_t aliased_shared_bytes_ = 0;
  std::map<std::pair<uint32_t, uint32_t>, uint32_t> decorations_;
  std::map<std::pair<uint32_t, uint32_t>, uint32_t> member_offsets_;
  std::map<std::pair<uint32_t, uint32_t>, size_t> restricted_members_;
  std::map<uint32_t, size_t> member_counts_;
  std::map<uint32_t, TypeInfo> types_;
  std::set<uint32_t> unsized_;
  std::map<uint32_t, uint32_t> values_;
  std::map<uint32_t, std::vector<uint32_t>> composites_;
};

}  // namespace

Reflection reflect(const Program& program) { return Module(program).result(); }

}  // namespace vkb
