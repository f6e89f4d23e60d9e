#include "plan/bounds_checks.h"

#include <algorithm>

namespace vkb::spirv {

using Space = Pointer::Space;
using StepKind = Pointer::Step::Kind;

BoundsChecks::BoundsChecks(Editor& editor, const CheckBuffer& buffer, const SharedLayout& shared)
    : editor_(editor),
      module_(editor.module()),
      buffer_(buffer),
      shared_(shared),
      failed_site_(editor.private_number()),
      failed_value_(editor.private_number()) {}

Address BoundsChecks::guard(const Access& access) {
  const Pointer& pointer = access.pointer;
  Rewrite rewrite{access, editor_.before(access.position)};
  Code& code = rewrite.code;
  for (const Pointer::Step& step : pointer.steps) rewrite.indices.push_back(step.index);
  const Words original = rewrite.indices;

  const bool has_end = pointer.space == Space::Shared || (pointer.space == Space::Buffer && !module_.program().robust);
  if (has_end) rewrite.byte = code.add(start_of(code, pointer), code.number(pointer.offset));
  check_indices(rewrite);
  if (has_end && pointer.space == Space::Buffer) check_buffer_end(rewrite);
  if (has_end && access.use == Use::Pass) {
    code.store(argument(access.parameter).byte, rewrite.byte);
    if (pointer.space == Space::Buffer) code.store(argument(access.parameter).binding, binding_of(code, pointer));
  }
  const Address address = has_end && access.matrix ? check_matrix(rewrite) : Address{rewrite.byte};

  if (rewrite.indices != original) {
    const Id type = module_.type_of(module_.instructions()[access.position].word(access.operand));
    rewrite.indices.insert(rewrite.indices.begin(), pointer.root);
    editor_.set_operand(access.position, access.operand, code.compute(OpAccessChain, type, rewrite.indices));
  }
  return address;
}

void BoundsChecks::check_indices(Rewrite& rewrite) {
  const Pointer& pointer = rewrite.access.pointer;
  Code& code = rewrite.code;
  for (size_t i = 0; i < pointer.steps.size(); ++i) {
    const Pointer::Step& step = pointer.steps[i];
    // To leave a buffer's outermost array is to leave the buffer, which a robust pass may.
    const bool is_excused = pointer.space == Space::Buffer && step.is_outermost && module_.program().robust;
    if (step.kind != StepKind::Fixed || is_excused) continue;
    const Id index = code.as_number(step.index);
    const Id failed = code.test(OpUGreaterThanEqual, index, code.number(step.length));
    note(rewrite, failed, index, {.name = step.name, .limit = step.length});
    rewrite.indices[i] = code.select(failed, code.number(0), index);
    if (rewrite.byte != 0) rewrite.byte = code.add(rewrite.byte, code.times(rewrite.indices[i], step.stride));
  }
}

// By bytes and not by elements: the data may end within an element, of which the first part is still in bounds.
void BoundsChecks::check_buffer_end(Rewrite& rewrite) {
  const Pointer& pointer = rewrite.access.pointer;
  Code& code = rewrite.code;
  Site site{.kind = Site::Kind::Bytes};
  Id value = rewrite.byte;
  const auto step = std::ranges::find(pointer.steps, StepKind::Runtime, &Pointer::Step::kind);
  if (step != pointer.steps.end()) {
    site.stride = std::max<uint64_t>(step->stride, 1);
    site.offset = static_cast<int64_t>(pointer.offset);
    value = code.as_number(step->index);
    rewrite.indices[step - pointer.steps.begin()] = value;
    // An index is capped so that its byte cannot wrap back into the buffer. A parameter adds an offset of its own.
    const uint64_t headroom = pointer.offset + site.stride + (pointer.is_parameter ? 1 << 16 : 0);
    const uint64_t cap = (UINT32_MAX - std::min<uint64_t>(headroom, UINT32_MAX)) / site.stride;
    rewrite.byte = code.add(rewrite.byte, code.times(code.at_most(value, cap), site.stride));
  }
  const Id end = code.add(rewrite.byte, code.number(rewrite.access.bytes));
  const Id failed = code.test(OpUGreaterThan, end, end_of(code, pointer));
  note(rewrite, failed, value, site);
  redirect(rewrite, failed);
}

// A matrix is held against the whole variable, since its lines often are the rows of an array of arrays.
Address BoundsChecks::check_matrix(Rewrite& rewrite) {
  const Access& access = rewrite.access;
  const Access::Matrix& matrix = *access.matrix;
  Code& code = rewrite.code;
  const Id stride = code.as_number(module_.instructions()[access.position].word(matrix.stride_operand));
  const uint64_t cap = (UINT32_MAX - matrix.line_bytes) / (std::max(matrix.lines - 1, 1U) * matrix.stride_unit);
  const Id pitch = code.times(code.at_most(stride, cap), matrix.stride_unit);
  const Id span = code.add(code.times(pitch, matrix.lines - 1), code.number(matrix.line_bytes));
  const Id end = code.add(rewrite.byte, span);
  const Id wraps = code.test(OpULessThan, end, span);
  const Id failed = code.test(OpLogicalOr, wraps, code.test(OpUGreaterThan, end, end_of(code, access.pointer)));

  Site site{.kind = Site::Kind::Bytes, .name = access.pointer.name, .limit = shared_.bytes, .offset = -1};
  if (const auto found = shared_.variables.find(access.pointer.root); found != shared_.variables.end()) {
    site.limit = found->second.end - found->second.begin;
    site.offset -= static_cast<int64_t>(found->second.begin);
  }
  note(rewrite, failed, end, site);
  redirect(rewrite, failed);
  const Id tight = code.number((matrix.line_bytes + matrix.stride_unit - 1) / matrix.stride_unit);
  editor_.set_operand(access.position, matrix.stride_operand, code.select(failed, tight, stride));
  return {rewrite.byte, pitch, code.compute(OpLogicalNot, editor_.type(OpTypeBool), {failed})};
}

void BoundsChecks::note(Rewrite& rewrite, Id failed, Id value, Site site) {
  const Access& access = rewrite.access;
  Code& code = rewrite.code;
  site.use = access.use;
  site.space = access.pointer.space;
  if (access.function != module_.entry()) {
    // glslang appends the types of the parameters.
    const std::string name = module_.name(access.function);
    site.function = name.substr(0, name.find('('));
  }
  Id number = code.number(sites_.size() + 1);
  if (site.space == Space::Buffer && access.pointer.is_parameter && !module_.program().robust) {
    // One site for each buffer that the caller may have passed.
    number = code.add(number, binding_of(code, access.pointer));
    for (site.binding = 0; site.binding < module_.program().binding_count; ++site.binding) sites_.push_back(site);
  } else {
    if (site.space == Space::Buffer && access.pointer.is_parameter) site.space = Space::Other;
    site.binding = binding_of(access.pointer.root);
    sites_.push_back(site);
  }
  const Id earlier = code.load(failed_site_);
  const Id is_first = code.test(OpLogicalAnd, failed, code.test(OpIEqual, earlier, code.number(0)));
  code.store(failed_site_, code.select(is_first, number, earlier));
  code.store(failed_value_, code.select(is_first, value, code.load(failed_value_)));
}

void BoundsChecks::redirect(Rewrite& rewrite, Id failed) {
  const auto& steps = rewrite.access.pointer.steps;
  for (size_t i = 0; i < steps.size(); ++i) {
    const bool is_settled = steps[i].kind == StepKind::Settled;
    // Inner indices matter only to a matrix, for which they can use up the room.
    if (steps[i].is_outermost ? steps[i].kind == StepKind::Unknown : is_settled || !rewrite.access.matrix) continue;
    const Id index = is_settled ? rewrite.code.as_number(steps[i].index) : rewrite.indices[i];
    rewrite.indices[i] = rewrite.code.select(failed, rewrite.code.number(0), index);
  }
}

Id BoundsChecks::start_of(Code& code, const Pointer& pointer) {
  if (pointer.is_parameter) return code.load(argument(pointer.root).byte);
  return code.number(pointer.space == Space::Shared ? shared_.variables.at(pointer.root).begin : 0);
}

Id BoundsChecks::end_of(Code& code, const Pointer& pointer) {
  if (pointer.space == Space::Shared)
    return code.number(pointer.is_parameter ? shared_.bytes : shared_.variables.at(pointer.root).end);
  if (pointer.is_parameter)
    return buffer_.load(code, code.add(code.number(CheckBuffer::kSizesWord), binding_of(code, pointer)));
  Id& size = sizes_[binding_of(pointer.root)];
  if (size == 0) size = editor_.private_number();
  return code.load(size);
}

Id BoundsChecks::binding_of(Code& code, const Pointer& pointer) {
  return pointer.is_parameter ? code.load(argument(pointer.root).binding) : code.number(binding_of(pointer.root));
}

uint32_t BoundsChecks::binding_of(Id variable) const {
  return module_.decoration(variable, word_of(spv::Decoration::Binding)).value_or(0);
}

// Shaders cannot recurse, so one set of variables serves every call.
const BoundsChecks::Argument& BoundsChecks::argument(Id parameter) {
  Argument& found = arguments_[parameter];
  if (found.byte == 0) found = {editor_.private_number(), editor_.private_number()};
  return found;
}

void BoundsChecks::begin(Code& code) {
  for (const auto& [binding, size] : sizes_)
    code.store(size, buffer_.load(code, code.number(CheckBuffer::kSizesWord + binding)));
}

void BoundsChecks::report(Code& code) {
  const Id site = code.load(failed_site_);
  const auto complement = [&](Id value) { return code.compute(OpNot, editor_.uint_type(), {value}); };
  code.when(code.test(OpINotEqual, site, code.number(0)), [&] {
    buffer_.raise(code, code.number(CheckBuffer::kFaultWord), complement(site));
    const Id word = code.add(site, code.number(first_site_word() - 1));
    buffer_.raise(code, word, complement(code.load(failed_value_)));
  });
}

}  // namespace vkb::spirv
