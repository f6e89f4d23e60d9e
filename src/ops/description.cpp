#include "ops/description.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "ops/blocks.h"

namespace vkb {
namespace {

std::vector<const Type*> all_types() {
  std::vector<const Type*> types(plain_types().begin(), plain_types().end());
  for (const BlockFormat& format : block_formats()) {
    if (format.type.is_packed()) types.push_back(&format.type);
  }
  return types;
}

Layout layout_of(const Operand& operand, const Case& shape, const Scope& keys) {
  if (!operand.when.holds(keys)) return {};
  const Type& type = *find_type(find_type(operand.type) ? operand.type : shape.word(operand.type));
  const Shape ne = operand.extents(keys);
  const int64_t row = operand.stored_row ? operand.stored_row->integer(keys) : ne[0];
  Layout layout = Layout::dense(type, row, ne[1], ne[2], ne[3]).padded(0, operand.offset.integer(keys));
  if (const auto& order = operand.order; !order.empty())
    layout = layout.stored_as({0, order[0].integer(keys), order[1].integer(keys), order[2].integer(keys)});
  if (operand.spare_rows) layout.nb[3] += product({operand.spare_rows->integer(keys), layout.row_bytes()});
  layout.ne = Layout::dense(type, ne[0], ne[1], ne[2], ne[3]).ne;
  return layout;
}

}  // namespace

const Type* find_type(std::string_view name) {
  static const std::vector<const Type*> types = all_types();
  const auto found = std::ranges::find_if(types, [&](const Type* type) { return lower(type->name) == lower(name); });
  return found == types.end() ? nullptr : *found;
}

std::vector<std::string> type_names() {
  std::vector<std::string> names;
  for (const Type* type : all_types()) names.emplace_back(type->name);
  return names;
}

Shape Operand::extents(const Scope& keys) const {
  Shape sizes{1, 1, 1, 1};
  for (size_t axis = 0; axis < ne.size(); ++axis) {
    sizes.at(axis) = ne[axis].integer(keys);
    if (sizes.at(axis) < 1) ne[axis].fail(fmt::format("a dimension of {} is not positive", sizes.at(axis)));
  }
  return sizes;
}

Signature Description::signature(const Case& shape) const {
  const Scope scope = shape.scope();
  for (const Rule& rule : rules) {
    if (!rule.holds.holds(scope)) throw input_error("{}", rule.complaint);
  }
  Signature result;
  for (const Operand& operand : tensors) result.sources.push_back(layout_of(operand, shape, scope));
  result.dst = result.sources.back();
  result.sources.pop_back();
  for (const Operand& operand : further) result.further.push_back(layout_of(operand, shape, scope));
  result.in_place = in_place.holds(scope);
  result.unwritten = unwritten.integer(scope);
  return result;
}

std::string result_name(size_t index) { return index == 0 ? "dst" : fmt::format("dst{}", index); }

std::map<std::string, Layout> named_layouts(const Signature& signature) {
  std::map<std::string, Layout> layouts;
  for (size_t i = 0; i < signature.result_count(); ++i) layouts[result_name(i)] = signature.result(i);
  for (size_t i = 0; i < signature.sources.size(); ++i) layouts[fmt::format("src{}", i)] = signature.sources[i];
  return layouts;
}

}  // namespace vkb
