#include "plan/formula_builder.h"

#include <algorithm>
#include <bit>

#include "base/error.h"
#include "base/expression_tree.h"

namespace vkb {
namespace {

using lookup::Operator;
using lookup::Step;

bool is_real(const Term& term) { return std::holds_alternative<double>(term.value); }
bool is_number(const Term& term) { return is_real(term) || std::holds_alternative<int64_t>(term.value); }
bool is(const Term& term, int64_t constant) { return !term.varies() && term.value == Value(constant); }

template <class T>
uint16_t index_in(std::vector<T>& items, const T& item) {
  const auto index = static_cast<size_t>(std::ranges::find(items, item) - items.begin());
  if (index > UINT16_MAX) throw input_error("its expressions are too many for a table");
  if (index == items.size()) items.push_back(item);
  return static_cast<uint16_t>(index);
}

}  // namespace

uint16_t FormulaBuilder::add(const Step& step) { return index_in(steps_, step); }

uint16_t FormulaBuilder::step_of(const Term& term) {
  return term.step ? *term.step : add({Operator::Constant, index_in(numbers_, bits_of(term.value))});
}

Term FormulaBuilder::slot(size_t index, Value value) {
  return {std::move(value), add({Operator::Slot, static_cast<uint16_t>(index)})};
}

Term FormulaBuilder::property(const std::string& name, int64_t value) {
  return {value, add({Operator::Property, index_in(properties_, name)})};
}

bool FormulaBuilder::is_truth(const Term& term) const {
  const Operator op = term.step ? steps_[*term.step].op : Operator::Constant;
  return (op >= Operator::Less && op <= Operator::Or) || op == Operator::Between;
}

bool FormulaBuilder::is_arithmetic(uint16_t step) const {
  const auto [op, a, b, c] = steps_[step];
  if (op <= Operator::Slot) return true;
  const bool plain = (op <= Operator::CeilDivide && op != Operator::Remainder) || facts_of(op).gives_real;
  return plain && is_arithmetic(a) && is_arithmetic(b);
}

Term FormulaBuilder::apply(Operator op, const Term& a, const Term& b, const Term& c) {
  const bool scales = op == Operator::Multiply || op == Operator::Divide || op == Operator::CeilDivide;
  if ((scales && is(b, 1)) || ((op == Operator::Add || op == Operator::Subtract) && is(b, 0))) return a;
  if ((op == Operator::Multiply && is(a, 1)) || (op == Operator::Add && is(a, 0))) return b;
  if (op == Operator::And || op == Operator::Or) {
    const int64_t neutral = op == Operator::And ? 1 : 0;
    if (is(a, 1 - neutral) || is(b, 1 - neutral)) return {1 - neutral};
    if (is(a, neutral) && is_truth(b)) return b;
    if (is(b, neutral) && is_truth(a)) return a;
  }
  if (op == Operator::Equal && is(b, 1) && is_truth(a)) return a;
  const int64_t bits = lookup::apply(op, bits_of(a.value), bits_of(b.value), bits_of(c.value));
  const bool real = facts_of(op).gives_real || (op == Operator::Select && is_real(b));
  Term result{real ? Value(std::bit_cast<double>(bits)) : Value(bits)};
  if (a.varies() || b.varies() || c.varies()) result.step = add({op, step_of(a), step_of(b), step_of(c)});
  return result;
}

Term FormulaBuilder::as_real_term(const Term& number) {
  return is_real(number) ? number : apply(Operator::ToReal, number);
}

void FormulaBuilder::require(const Term& condition) {
  if (as_integer(condition.value) == 0) throw std::logic_error("a recipe would refuse the shape that it was made for");
  if (condition.step) add_guard(*condition.step);
}

void FormulaBuilder::add_guard(uint16_t index) {
  if (const Step step = steps_[index]; step.op == Operator::And) {
    add_guard(step.a);
    add_guard(step.b);
  } else if (step.op != Operator::Constant) {
    index_in(guards_, index);
  }
}

Value FormulaBuilder::pin(const Term& term) {
  for (const Term& item : term.items) pin(item);
  if (term.step) require(apply(is_real(term) ? Operator::RealEqual : Operator::Equal, term, {term.value}));
  return term.value;
}

Term FormulaBuilder::choose(const Term& condition, const std::function<Term(bool)>& branch) {
  const bool holds = as_integer(condition.value) != 0;
  Term taken = branch(holds);
  if (!condition.varies()) return taken;
  std::optional<Term> other;
  try {
    other = branch(!holds);
  } catch (const ExpressionFault&) {
    other.reset();
  }
  if (other && is_number(taken) && taken.value.index() == other->value.index()) {
    return apply(Operator::Select, condition, holds ? taken : *other, holds ? *other : taken);
  }
  require(holds ? condition : apply(Operator::Equal, condition));
  return taken;
}

Term FormulaBuilder::call(const ExpressionNode& node, std::vector<Term> operands) {
  const std::string_view name = node.operation->name;
  const Term& first = operands.front();
  const Term second = operands.size() > 1 ? operands[1] : Term{};
  const Operator op = node.operation->operator_for(first.value, second.value);
  if (op != Operator::Count && (first.varies() || second.varies()))
    return node.operation->compose(op, first, second,
                                   [&](Operator step, auto& a, const auto& b) { return apply(step, a, b); });
  std::vector<Value> values;
  for (const Term& operand : operands) values.push_back(name == "[]" && values.empty() ? operand.value : pin(operand));
  Term result{node.operation->apply(values)};
  if (name == "[]" && !first.items.empty()) return first.items.at(as_integer(values[1]));
  if (name != "has_shape" || first.shapes.empty()) return result;
  return property(fmt::format("{}_{}x{}x{}", first.shapes, to_text(values[1]), to_text(values[2]), to_text(values[3])),
                  as_integer(result.value));
}

Term FormulaBuilder::compile(const ExpressionNode& node, const Resolve& resolve) {
  using Kind = ExpressionNode::Kind;
  const auto operand = [&](size_t index) { return compile(node.operands[index], resolve); };
  if (node.kind == Kind::Literal) return {node.value};
  if (node.kind == Kind::Variable) return resolve(std::get<std::string>(node.value));
  if (node.kind == Kind::Choice) return choose(operand(0), [&](bool holds) { return operand(holds ? 1 : 2); });
  if (node.kind == Kind::Apply) {
    std::vector<Term> operands;
    for (size_t i = 0; i < node.operands.size(); ++i) operands.push_back(operand(i));
    return call(node, std::move(operands));
  }
  // The left side settles an Or if it holds, and an And if it does not.
  const bool is_or = node.kind == Kind::Or;
  const Operator op = is_or ? Operator::Or : Operator::And;
  const Term left = operand(0);
  const bool settled = (as_integer(left.value) != 0) == is_or;
  if (settled && !left.varies()) return {int64_t{is_or}};
  try {
    return apply(op, left, operand(1));
  } catch (const ExpressionFault&) {
    if (!settled) throw;
    require(is_or ? left : apply(Operator::Equal, left));
    return {int64_t{is_or}};
  }
}

void FormulaBuilder::finish(lookup::Recipe& recipe) const {
  recipe.guards = guards_;
  std::vector<uint16_t*> references{&recipe.total_bytes};
  const auto refer = [&](auto& indices) {
    for (uint16_t& index : indices) references.push_back(&index);
  };
  refer(recipe.guards);
  refer(recipe.scratch);
  refer(recipe.tensors);
  for (lookup::PassFormula& pass : recipe.passes) {
    refer(pass.constants);
    refer(pass.push);
    refer(pass.groups);
  }
  // Operands that an operator lacks are step 0.
  std::vector<bool> needed(steps_.size());
  std::vector<bool> of_case(steps_.size());
  needed[0] = true;
  for (const uint16_t* reference : references) needed[*reference] = true;
  for (size_t i = steps_.size(); i-- > 0;) {
    if (needed[i] && steps_[i].op > Operator::Slot)
      needed[steps_[i].a] = needed[steps_[i].b] = needed[steps_[i].c] = true;
  }
  for (size_t i = 0; i < steps_.size(); ++i) {
    const Step& step = steps_[i];
    of_case[i] = step.op == Operator::Slot ||
                 (step.op > Operator::Slot && (of_case[step.a] || of_case[step.b] || of_case[step.c]));
  }

  std::vector<uint16_t> renumbered(steps_.size());
  for (const bool case_part : {false, true}) {
    recipe.device_steps = static_cast<uint32_t>(recipe.steps.size());
    for (size_t i = 0; i < steps_.size(); ++i) {
      if (!needed[i] || of_case[i] != case_part) continue;
      Step step = steps_[i];
      if (step.op == Operator::Constant) step.a = index_in(recipe.numbers, numbers_[step.a]);
      if (step.op == Operator::Property) step.a = index_in(recipe.properties, properties_[step.a]);
      if (step.op > Operator::Slot) step = {step.op, renumbered[step.a], renumbered[step.b], renumbered[step.c]};
      renumbered[i] = static_cast<uint16_t>(recipe.steps.size());
      recipe.steps.push_back(step);
    }
  }
  if (recipe.steps.size() > lookup::kMaxSteps) throw input_error("its expressions are too many for a table");
  for (uint16_t* reference : references) *reference = renumbered[*reference];
}

}  // namespace vkb
