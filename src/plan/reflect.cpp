// Reflection libraries do not size workgroup memory after specialisation, which is what pruning needs most.
#include "plan/reflect.h"

#include <algorithm>

#include "base/error.h"
#include "plan/spirv_module.h"

namespace vkb::spirv {
namespace {

class Reflector {
 public:
  explicit Reflector(const Program& program) : module_(program) {
    for (const Instruction& instruction : module_.instructions()) read(instruction);
    for (size_t axis = 0; axis < workgroup_ids_.size(); ++axis) {
      const auto size = module_.value(workgroup_ids_[axis]);
      if (!size) throw input_error("an array or workgroup size is too complex to work out");
      result_.workgroup.at(axis) = *size;
      result_.workgroup_spec_ids.at(axis) = module_.decoration(workgroup_ids_[axis], word_of(spv::Decoration::SpecId));
    }
    result_.shared_bytes += aliased_shared_bytes_;
    result_.capabilities = module_.capabilities();
  }

  const Reflection& result() const { return result_; }

 private:
  void read(const Instruction& instruction) {
    const auto word = [&](size_t index) { return instruction.word(index); };
    switch (instruction.opcode) {
      case OpExecutionMode:
      case OpExecutionModeId:
        if (word(0) != module_.entry()) break;
        if (word(1) == word_of(spv::ExecutionMode::LocalSize)) result_.workgroup = {word(2), word(3), word(4)};
        if (word(1) == word_of(spv::ExecutionMode::LocalSizeId)) workgroup_ids_ = {word(2), word(3), word(4)};
        break;
      case OpConstantComposite:
      case OpSpecConstantComposite:
        if (module_.decoration(word(1), word_of(spv::Decoration::BuiltIn)) == word_of(spv::BuiltIn::WorkgroupSize))
          workgroup_ids_ = {word(2), word(3), word(4)};
        break;
      case OpSpecConstantTrue:
      case OpSpecConstantFalse:
      case OpSpecConstant:
        read_spec_constant(module_.type(word(0)), word(1));
        break;
      case OpArrayLength:
        result_.asks_lengths = true;
        break;
      case OpVariable:
        if (module_.decoration(word(1), word_of(spv::Decoration::BuiltIn)) == word_of(spv::BuiltIn::NumWorkgroups))
          result_.counts_groups = true;
        read_variable(module_.type(word(0)).inner, word(1), word(2));
        break;
      default:
        break;
    }
  }

  void read_spec_constant(const DataType& type, Id constant) {
    const auto id = module_.decoration(constant, word_of(spv::Decoration::SpecId));
    if (!id) return;
    result_.spec_ids.insert(*id);
    // A workgroup's size has a nameless constant beside any other of its ID.
    if (result_.spec_constants[*id].name.empty())
      result_.spec_constants[*id] = {module_.name(constant), module_.value(constant).value_or(0)};
    if (type.opcode == OpTypeFloat) result_.float_spec_ids.insert(*id);
    if (type.bytes != sizeof(uint32_t)) result_.wide_spec_ids.insert(*id);
  }

  static Reflection::Number number_of(const DataType& type) {
    const bool is_number = type.opcode == OpTypeFloat || type.opcode == OpTypeInt || is_pointer(type);
    return {is_number ? type.bytes : 0, type.opcode == OpTypeFloat, type.is_signed};
  }

  static bool is_pointer(const DataType& type) {
    return type.opcode == OpTypePointer || type.opcode == OpTypeForwardPointer;
  }

  struct MatrixLayout {
    uint64_t stride = 0;
    bool by_rows = false;
  };

  // A matrix goes column by column, however it is stored. `step` is that of a column's numbers, if they lie apart.
  void add_words(const DataType& type, uint64_t offset, const MatrixLayout& matrix, uint64_t step, int depth,
                 Reflection::Member& member) {
    const bool is_matrix = type.opcode == OpTypeMatrix;
    const uint64_t stride = is_matrix   ? (matrix.by_rows ? module_.type(type.inner).stride : matrix.stride)
                            : step != 0 ? step
                                        : type.stride;
    for (uint32_t i = 0; i < type.length && depth < kDeepest && budget_ > 0; ++i, --budget_)
      add_words(module_.type(type.inner), offset + i * stride, matrix, is_matrix && matrix.by_rows ? matrix.stride : 0,
                depth + 1, member);
    if (type.length > 0 || number_of(type).bytes < sizeof(uint32_t)) return;
    member.number = number_of(type);
    member.is_pointer = is_pointer(type);
    member.words.push_back(offset / sizeof(uint32_t));
  }

  void add_members(Id block, uint64_t start, const std::string& outer, int depth,
                   std::vector<Reflection::Member>& found) {
    for (uint32_t index = 0; const auto& [type_id, offset] : module_.type(block).members) {
      std::string name = module_.member_name(block, index);
      if (name.empty() && module_.type(type_id).opcode != OpTypeStruct) name = std::to_string(found.size());
      if (!outer.empty() && !name.empty()) name.insert(0, outer + ".");
      const MatrixLayout matrix{
          module_.member_decoration(block, index, word_of(spv::Decoration::MatrixStride)).value_or(0),
          module_.member_decoration(block, index, word_of(spv::Decoration::RowMajor)).has_value()};
      ++index;
      if (--budget_ < 0) throw input_error("a block of its constants is too large");
      if (module_.type(type_id).opcode == OpTypeStruct && depth < kDeepest) {
        add_members(type_id, start + offset, name, depth + 1, found);
      } else {
        add_words(module_.type(type_id), start + offset, matrix, 0, 0, found.emplace_back(Reflection::Member{name}));
      }
    }
  }

  void read_push_block(Id block) {
    constexpr uint64_t more_than_any_device = 1 << 16;
    result_.push_bytes = module_.type(block).bytes;
    if (result_.push_bytes > more_than_any_device)
      throw input_error("it has {} bytes of push constants", result_.push_bytes);
    result_.push_members.clear();
    add_members(block, 0, "", 0, result_.push_members);
  }

  void read_variable(Id type_id, Id variable, uint32_t storage) {
    const DataType& type = module_.type(type_id);
    if (storage == word_of(spv::StorageClass::Workgroup)) {
      if (!type.is_sized) throw input_error("the size of a shared array is too complex to work out");
      // Shared blocks with an explicit layout all start at the same address.
      if (module_.decoration(type_id, word_of(spv::Decoration::Block))) {
        aliased_shared_bytes_ = std::max(aliased_shared_bytes_, type.bytes);
      } else {
        result_.shared_bytes += type.bytes;
      }
    }
    if (storage == word_of(spv::StorageClass::PushConstant) && type.bytes > result_.push_bytes)
      read_push_block(type_id);
    const auto binding = module_.decoration(variable, word_of(spv::Decoration::Binding));
    if (!binding) return;
    const auto allows = [&](uint32_t restriction) {
      if (module_.decoration(variable, restriction)) return false;
      for (uint32_t member = 0; member < type.members.size(); ++member) {
        if (!module_.member_decoration(type_id, member, restriction)) return true;
      }
      return type.members.empty();
    };
    Reflection::Resource resource{
        .id = variable,
        .set = module_.decoration(variable, word_of(spv::Decoration::DescriptorSet)).value_or(0),
        .binding = *binding,
        .names = {module_.name(variable), module_.name(type_id)},
        .is_used = module_.program().spirv[1] < kVersion14 || std::ranges::count(module_.interface(), variable) > 0,
        .readable = allows(word_of(spv::Decoration::NonReadable)),
        .writable = allows(word_of(spv::Decoration::NonWritable))};
    if (storage == word_of(spv::StorageClass::UniformConstant)) {
      read_image(type, resource);
    } else {
      read_buffer(type_id, storage, resource);
    }
    std::erase(resource.names, "");
    resource.writable =
        resource.writable && (resource.descriptor == kStorageBuffer || resource.descriptor == kStorageImage);
    result_.resources.push_back(std::move(resource));
  }

  void read_buffer(Id block, uint32_t storage, Reflection::Resource& resource) {
    const DataType* type = &module_.type(block);
    const bool is_block = module_.decoration(block, word_of(spv::Decoration::Block)).has_value();
    if (is_block)
      resource.descriptor = storage == word_of(spv::StorageClass::Uniform) ? kUniformBuffer : kStorageBuffer;
    if (module_.decoration(block, word_of(spv::Decoration::BufferBlock))) resource.descriptor = kStorageBuffer;
    if (resource.names[0].empty() && !type->members.empty())
      resource.names.push_back(module_.member_name(block, static_cast<uint32_t>(type->members.size() - 1)));
    // The name that the code uses comes first.
    if (resource.descriptor == kStorageBuffer && type->members.size() == 1 && resource.names[0].empty())
      std::swap(resource.names.front(), resource.names.back());
    resource.block_bytes = type->bytes;
    if (resource.descriptor == kUniformBuffer) add_members(block, 0, "", 0, resource.members);
    for (int depth = 0; depth < kDeepest && !is_pointer(*type) && (type->inner != 0 || !type->members.empty());
         ++depth) {
      if (type->opcode == OpTypeRuntimeArray) resource.element_bytes = type->stride;
      type = &module_.type(type->members.empty() ? type->inner : type->members.back().type);
    }
    resource.number = number_of(*type);
  }

  void read_image(const DataType& given, Reflection::Resource& resource) const {
    // In the order of SPIR-V's numbers.
    static constexpr std::array formats = std::to_array<const char*>({"",          "rgba32f",      "rgba16f",
                                                                      "r32f",      "rgba8",        "rgba8_snorm",
                                                                      "rg32f",     "rg16f",        "r11f_g11f_b10f",
                                                                      "r16f",      "rgba16",       "rgb10_a2",
                                                                      "rg16",      "rg8",          "r16",
                                                                      "r8",        "rgba16_snorm", "rg16_snorm",
                                                                      "rg8_snorm", "r16_snorm",    "r8_snorm",
                                                                      "rgba32i",   "rgba16i",      "rgba8i",
                                                                      "r32i",      "rg32i",        "rg16i",
                                                                      "rg8i",      "r16i",         "r8i",
                                                                      "rgba32ui",  "rgba16ui",     "rgba8ui",
                                                                      "r32ui",     "rgb10_a2ui",   "rg32ui",
                                                                      "rg16ui",    "rg8ui",        "r16ui",
                                                                      "r8ui"});
    if (given.opcode == OpTypeSampler) resource.descriptor = kSampler;
    const DataType& type = given.opcode == OpTypeSampledImage ? module_.type(given.inner) : given;
    if (type.opcode != OpTypeImage) return;
    const Instruction image{type.opcode, type.operands};
    const uint32_t axes = image.word(2) + 1;
    const bool has_layers = image.word(4) != 0;
    const bool is_multisampled = image.word(5) != 0;
    if (axes > 3 || image.word(3) == 1 || (has_layers && axes != 2) || is_multisampled ||
        image.word(7) >= formats.size())
      return;
    resource.descriptor = given.opcode == OpTypeSampledImage ? kCombinedImage
                          : image.word(6) == 1               ? kSampledImage
                                                             : kStorageImage;
    constexpr uint32_t array_of_2d = 5;
    resource.view_type = has_layers ? array_of_2d : axes - 1;
    resource.number = number_of(module_.type(image.word(1)));
    resource.format = formats.at(image.word(7));
  }

  static constexpr int kDeepest = 16;
  int64_t budget_ = 1 << 20;  // Of the members and numbers in all blocks.
  Module module_;
  Reflection result_;
  std::vector<Id> workgroup_ids_;
  uint64_t aliased_shared_bytes_ = 0;
};

}  // namespace
}  // namespace vkb::spirv

namespace vkb {

Reflection reflect(const Program& program) { return spirv::Reflector(program).result(); }

void require_bindable(const Reflection::Resource& resource, const std::string& prefix) {
  if (resource.descriptor) return;
  throw input_error(
      "{}{} is an array, a texel buffer, or a cube, depth or multisampled image, which vkbench cannot bind", prefix,
      resource.title());
}

std::string Reflection::Resource::title() const {
  return names.empty() ? fmt::format("{}.{}", set, binding) : names.front();
}

}  // namespace vkb
