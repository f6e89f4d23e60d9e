#include "plan/recipe_names.h"

#include <fmt/format.h>

#include <algorithm>

#include "ops/registry.h"
#include "plan/translation.h"

namespace vkb {
namespace {

using lookup::Operator;

Term list_of(std::vector<Term> items) {
  IntList values;
  for (const Term& item : items) values.push_back(std::get<int64_t>(item.value));
  return {values, {}, std::move(items)};
}

}  // namespace

RecipeNames::RecipeNames(FormulaBuilder& builder, const Variants& variants, const Config& config,
                         const FreeKeys* free_keys)
    : builder_(builder),
      variants_(variants),
      config_(config),
      concrete_(variants.scope_for(config)),
      varies_(free_keys != nullptr) {
  if (!free_keys) return;
  const Op& op = find_op(variants.shape().op());
  const Description& described = op.description();
  const bool scales = !free_keys->empty() && described.has_ranges(variants.shape());
  add_keys(*free_keys);
  const Signature tensors = op.signature(variants.shape());
  for (size_t i = 0; i < tensors.sources.size(); ++i)
    add_tensor(fmt::format("src{}", i), tensors.sources[i], scales ? &described.tensors.at(i) : nullptr);
  // To an engine, further results are the last sources.
  for (size_t i = 0; i < tensors.further.size(); ++i)
    add_tensor(result_name(i + 1), tensors.further[i], scales ? &described.further.at(i) : nullptr);
  add_tensor("dst", tensors.dst, scales ? &described.tensors.back() : nullptr);
  if (!scales) {
    // The op's variables may hide its keys.
    for (const CaseKey& key : op.keys()) terms_.erase(key.name);
    return;
  }
  for (const Description::Rule& rule : described.rules) builder_.require(of(rule.holds));
  for (const auto& [name, value] : described.variables) terms_[name] = of(value);
}

void RecipeNames::add_keys(const FreeKeys& free_keys) {
  const Case& shape = variants_.shape();
  size_t slot = 0;
  for (const lookup::Key& key : op_keys(shape.op()).keys) {
    const Value& value = shape.value(key.name);
    if (!free_keys.contains(key.name)) {
      terms_[key.name] = {value};
    } else if (const auto* list = std::get_if<IntList>(&value)) {
      std::vector<Term> items;
      for (const int64_t item : *list) items.push_back(builder_.slot(slot + items.size(), item));
      terms_[key.name] = list_of(std::move(items));
    } else {
      const Term& term = terms_[key.name] = builder_.slot(slot, value);
      if (key.kind == lookup::Key::Kind::Real) {
        builder_.require(builder_.apply(Operator::RealLessOrEqual, {free_keys.at(key.name).low}, term));
        builder_.require(builder_.apply(Operator::RealLessOrEqual, term, {free_keys.at(key.name).high}));
      }
    }
    slot += key.fallback.size();
  }
}

void RecipeNames::add_tensor(const std::string& name, const Layout& layout, const Operand* extents) {
  Term bytes{layout.buffer_bytes()};
  if (extents && !layout.absent()) {
    std::vector<Term> ne(4, Term{int64_t{1}});
    for (size_t axis = 0; axis < extents->ne.size(); ++axis) ne[axis] = of(extents->ne[axis]);
    const Term block_length{layout.type->block_length};
    const Term block_bytes{layout.type->block_bytes};
    if (layout.type->block_length > 1)
      builder_.require(builder_.apply(Operator::Equal, builder_.apply(Operator::Remainder, ne[0], block_length)));
    const Term row = extents->stored_row ? of(*extents->stored_row) : ne[0];
    const Term row_blocks = builder_.apply(Operator::Divide, row, block_length);
    std::vector<Term> stride(ne.size(), Term{int64_t{1}});
    Term blocks = row_blocks;
    for (size_t place = 1; place < ne.size(); ++place) {
      const size_t axis = extents->order.empty() ? place : std::get<int64_t>(of(extents->order[place - 1]).value);
      stride[axis] = blocks;
      blocks = builder_.apply(Operator::Multiply, blocks, ne[axis]);
    }
    if (extents->spare_rows) {
      const Term spare = builder_.apply(Operator::Multiply, of(*extents->spare_rows), row_blocks);
      stride[3] = builder_.apply(Operator::Add, stride[3], spare);
      const Term gaps = builder_.apply(Operator::Subtract, ne[3], Term{int64_t{1}});
      blocks = builder_.apply(Operator::Add, blocks, builder_.apply(Operator::Multiply, spare, gaps));
    }
    std::vector<Term> nb;
    for (const Term& step : stride) nb.push_back(builder_.apply(Operator::Multiply, step, block_bytes));
    bytes = builder_.apply(Operator::Multiply, blocks, block_bytes);
    terms_[name + ".ne"] = list_of(ne);
    terms_[name + ".nb"] = list_of(nb);
    terms_[name + ".stride"] = list_of(stride);
  }
  builder_.require(builder_.apply(Operator::LessOrEqual, bytes, of("device.max_buffer_bytes")));
  tensor_bytes_.push_back(builder_.in_whole_words(bytes));
  total_bytes_ = builder_.apply(Operator::Add, total_bytes_, bytes);
}

Term RecipeNames::of(const Expression& expression) {
  if (!varies_) return {expression.evaluate(concrete_)};
  return builder_.compile(expression, [&](const std::string& name) { return of(name); });
}

Term RecipeNames::of(const std::string& name) {
  if (const auto known = terms_.find(name); known != terms_.end()) return known->second;
  const Value* found = concrete_.find(name);
  // A property that the device does not list is 0, as in DeviceInfo.
  const Value value = found ? *found : Value(int64_t{0});
  if (!varies_) return {value};
  if (constexpr std::string_view prefix = "device."; name.starts_with(prefix)) {
    if (const auto* number = std::get_if<int64_t>(&value))
      return builder_.property(name.substr(prefix.size()), *number);
    return {value, {}, {}, std::holds_alternative<IntList>(value) ? name.substr(prefix.size()) : ""};
  }
  // Where its `when` was false, a parameter has its default, which may follow the shape.
  const auto parameter = std::ranges::find(variants_.kernel().parameters, name, &Parameter::name);
  if (parameter != variants_.kernel().parameters.end() && !config_.contains(name))
    return terms_[name] = of(parameter->fallback);
  for (const auto* definitions : {&variants_.kernel().derived, &variants_.kernel().constants}) {
    const auto definition = std::ranges::find(*definitions, name, &Definition::name);
    if (definition != definitions->end()) return terms_[name] = of(definition->value);
  }
  return {value};
}

}  // namespace vkb
