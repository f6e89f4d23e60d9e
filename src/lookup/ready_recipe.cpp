#include "lookup/ready_recipe.h"

#include <algorithm>

#include "lookup/packing.h"

namespace vkb::lookup {
namespace {

bool is_sound(const Recipe& recipe, size_t index) {
  const Step& step = recipe.steps[index];
  const bool of_device = index < recipe.device_steps;
  if (step.op == Operator::Constant) return of_device && step.a < recipe.numbers.size();
  if (step.op == Operator::Property) return of_device && step.a < recipe.properties.size();
  if (step.op == Operator::Slot) return !of_device && step.a < kMaxSlots;
  return step.op < Operator::Count && std::max({step.a, step.b, step.c}) < index;
}

void check_bounds(const Recipe& recipe) {
  const size_t steps = recipe.steps.size();
  const auto are_values = [&](const auto& indices, size_t most) {
    return indices.size() <= most && std::ranges::all_of(indices, [&](uint16_t index) { return index < steps; });
  };
  require_sound(steps <= kMaxSteps && recipe.device_steps <= steps && recipe.tensor_bytes < steps &&
                    are_values(recipe.guards, kMaxSteps) && are_values(recipe.scratch, VKBENCH_MAX_SCRATCH) &&
                    recipe.passes.size() <= VKBENCH_MAX_PASSES,
                "a recipe is too large");
  for (size_t i = 0; i < steps; ++i) require_sound(is_sound(recipe, i), "a formula is not valid");
  for (const PassFormula& pass : recipe.passes) {
    require_sound(are_values(pass.constants, VKBENCH_MAX_CONSTANTS) && are_values(pass.push, VKBENCH_MAX_PUSH_WORDS) &&
                      are_values(pass.groups, 3) && pass.constant_ids.size() == pass.constants.size() &&
                      pass.binding_kinds.size() == pass.binding_indices.size(),
                  "a pass is not valid");
    for (size_t i = 0; i < pass.binding_kinds.size(); ++i) {
      require_sound(pass.binding_kinds[i] < VKBENCH_SCRATCH ||
                        (pass.binding_kinds[i] == VKBENCH_SCRATCH && pass.binding_indices[i] < recipe.scratch.size()),
                    "a binding is not valid");
    }
  }
}

}  // namespace

uint64_t pipeline_seed(const PassFormula& pass, const Module& module) {
  Packer fixed;
  fixed(checksum({reinterpret_cast<const char*>(module.spirv.data()), module.spirv.size() * sizeof(uint32_t)}),
        pass.entry, pass.subgroup_size, pass.constant_ids, uint64_t{pass.binding_kinds.size()},
        uint64_t{pass.push.size()});
  return checksum(std::move(fixed).finish());
}

ReadyRecipe::ReadyRecipe(Recipe recipe, const Device& device, const FindModule& find_module)
    : recipe_(std::move(recipe)) {
  check_bounds(recipe_);
  std::vector<int64_t> values;
  for (const Step& step : std::span(recipe_.steps).first(recipe_.device_steps)) {
    values.push_back(step.op == Operator::Constant   ? recipe_.numbers[step.a]
                     : step.op == Operator::Property ? device.property(recipe_.properties[step.a])
                                                     : apply(step.op, values[step.a], values[step.b], values[step.c]));
  }
  fits_device_ =
      std::ranges::all_of(recipe_.guards, [&](uint16_t guard) { return guard >= values.size() || values[guard] != 0; });
  program_ = ShapeProgram(recipe_, std::move(values));
  if (!fits_device_) return;
  for (const PassFormula& pass : recipe_.passes) {
    const Module& module = find_module(pass.module);
    passes_.push_back({&module, pipeline_seed(pass, module), {}});
    for (size_t i = 0; i < pass.binding_kinds.size(); ++i)
      passes_.back().bindings.push_back({pass.binding_kinds[i], pass.binding_indices[i]});
  }
}

void ReadyRecipe::write_pass(size_t index, const int64_t* values, vkbench_pass& pass) const {
  const PassFormula& formula = recipe_.passes[index];
  const ReadyPass& ready = passes_[index];
  const auto word = [&](uint16_t value) { return static_cast<uint32_t>(values[value]); };
  pass.spirv = ready.module->spirv.data();
  pass.spirv_bytes = ready.module->spirv.size() * sizeof(uint32_t);
  pass.entry = formula.entry.c_str();
  pass.subgroup_size = formula.subgroup_size;
  pass.binding_count = static_cast<uint32_t>(ready.bindings.size());
  pass.bindings = ready.bindings.data();
  pass.constant_ids = formula.constant_ids.data();
  pass.constant_count = static_cast<uint32_t>(formula.constants.size());
  pass.pipeline_key = ready.key;
  for (size_t i = 0; i < formula.constants.size(); ++i) {
    pass.constant_values[i] = word(formula.constants[i]);
    pass.pipeline_key = mix(pass.pipeline_key, pass.constant_values[i]);
  }
  pass.push_bytes = static_cast<uint32_t>(formula.push.size() * sizeof(uint32_t));
  std::ranges::transform(formula.push, pass.push, word);
  std::ranges::transform(formula.groups, pass.groups, word);
}

bool ReadyRecipe::plan(const Slots& slots, int64_t max_bytes, vkbench_plan& plan) const {
  if (!fits_device_) return false;
  std::array<int64_t, kMaxSteps> values;
  if (!program_.admits(slots, values) || values[recipe_.tensor_bytes] > max_bytes) return false;

  plan.kernel = recipe_.kernel.c_str();
  plan.config = recipe_.config.c_str();
  plan.details = recipe_.details.c_str();
  plan.is_f16 = recipe_.precision == PrecisionClass::F16;
  plan.is_i8 = recipe_.precision == PrecisionClass::I8;
  plan.overflows = 0;
  plan.weakly_verified = recipe_.weakly_verified;
  plan.in_place = recipe_.in_place;
  plan.overwritten = recipe_.overwritten;
  plan.scratch_count = static_cast<uint32_t>(recipe_.scratch.size());
  for (size_t i = 0; i < recipe_.scratch.size(); ++i) {
    plan.scratch[i] = {static_cast<uint64_t>(values[recipe_.scratch[i]]), recipe_.zeroed >> i & 1, 0};
  }
  plan.pass_count = static_cast<uint32_t>(passes_.size());
  for (size_t i = 0; i < passes_.size(); ++i) write_pass(i, values.data(), plan.passes[i]);
  return true;
}

}  // namespace vkb::lookup
