#include "lookup/shape_program.h"

#include <algorithm>
#include <bitset>

namespace vkb::lookup {
namespace {

using ValueSet = std::bitset<kMaxSteps>;

ValueSet outputs_of(const Recipe& recipe) {
  ValueSet outputs;
  const auto add = [&](const auto& values) {
    for (const uint16_t value : values) outputs.set(value);
  };
  outputs.set(recipe.tensor_bytes);
  add(recipe.scratch);
  for (const PassFormula& pass : recipe.passes) {
    add(pass.constants);
    add(pass.push);
    add(pass.groups);
  }
  return outputs;
}

std::vector<PlacedStep> steps_for(const Recipe& recipe, size_t first, ValueSet needed) {
  std::vector<PlacedStep> steps;
  for (size_t index = recipe.steps.size(); index-- > first;) {
    if (!needed[index]) continue;
    const Step& step = recipe.steps[index];
    steps.push_back({step, static_cast<uint16_t>(index)});
    if (step.op != Operator::Slot) needed.set(step.a).set(step.b).set(step.c);
  }
  std::ranges::reverse(steps);
  return steps;
}

}  // namespace

ShapeProgram::ShapeProgram(const Recipe& recipe, std::vector<int64_t> device_values)
    : device_values_(std::move(device_values)) {
  ValueSet needed = outputs_of(recipe);
  for (const uint16_t guard : recipe.guards) {
    if (guard < device_values_.size()) continue;
    limits_.push_back(limit_for(guard, recipe.steps[guard]));
    needed.set(limits_.back().value);
  }
  steps_ = steps_for(recipe, device_values_.size(), needed);
  if (const PassFormula* pass = main_pass(recipe)) main_groups_.assign(pass->groups.begin(), pass->groups.end());
  needed.reset();
  for (const uint16_t value : main_groups_) needed.set(value);
  group_steps_ = steps_for(recipe, device_values_.size(), needed);
}

// A third of a recipe's steps compare a value with fixed bounds. As limits they need not be run.
ShapeProgram::Limit ShapeProgram::limit_for(uint16_t guard, const Step& step) const {
  const Limit not_zero{1, UINT64_MAX - 1, guard};
  const auto is_fixed = [&](uint16_t value) { return value < device_values_.size(); };
  const auto between = [&](int64_t low, int64_t high) {
    const auto start = static_cast<uint64_t>(low);
    return low <= high ? Limit{start, static_cast<uint64_t>(high) - start, step.a} : not_zero;
  };
  if (!is_fixed(step.b)) return not_zero;
  if (step.op == Operator::Equal) return between(device_values_[step.b], device_values_[step.b]);
  if (step.op == Operator::LessOrEqual) return between(INT64_MIN, device_values_[step.b]);
  if (step.op == Operator::Between && is_fixed(step.c)) return between(device_values_[step.b], device_values_[step.c]);
  return not_zero;
}

bool ShapeProgram::admits(const Slots& slots, std::array<int64_t, kMaxSteps>& values) const {
  std::ranges::copy(device_values_, values.begin());
  run(steps_, slots.data(), values.data());
  return std::ranges::all_of(limits_, [&](const Limit& limit) {
    return static_cast<uint64_t>(values[limit.value]) - limit.low <= limit.width;
  });
}

int64_t ShapeProgram::workgroups(const Slots& slots) const {
  std::array<int64_t, kMaxSteps> values;
  std::ranges::copy(device_values_, values.begin());
  run(group_steps_, slots.data(), values.data());
  uint64_t count = 1;
  for (const uint16_t value : main_groups_) count *= static_cast<uint64_t>(values[value]);
  return static_cast<int64_t>(count);
}

}  // namespace vkb::lookup
