#include "lookup/ready_recipe.h"

#include <algorithm>
#include <span>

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

void check_forms(const PassFormula& pass, const PassForms& given) {
  require_sound(given.push_bytes % 4 == 0 && given.push_bytes / 4 <= pass.push.size() &&
                    (given.forms.empty() || given.forms.size() == pass.binding_kinds.size()),
                "a pass is not valid");
  for (size_t i = 0; i < pass.binding_kinds.size(); ++i) {
    const vkbench_form form = given.forms.empty() ? vkbench_form{} : given.forms[i];
    const std::array<uint64_t, 4> lengths{0, (uint64_t{form.bytes} + 3) / 4, 2, 3};
    const uint32_t kind = pass.binding_kinds[i];
    constexpr uint32_t last_descriptor = 7;  // A storage buffer.
    require_sound(form.descriptor <= last_descriptor && form.words < lengths.size() &&
                      form.first_word + lengths.at(form.words) <= pass.push.size() &&
                      kind <= (given.forms.empty() ? VKBENCH_SCRATCH : VKBENCH_NO_BUFFER),
                  "a binding is not valid");
  }
}

PassForms forms_of(const Recipe& recipe, size_t pass) {
  if (pass < recipe.forms.size()) return recipe.forms[pass];
  return {static_cast<uint32_t>(recipe.passes[pass].push.size() * sizeof(uint32_t)), {}};
}

void check_bounds(const Recipe& recipe) {
  const size_t steps = recipe.steps.size();
  const auto are_values = [&](const auto& indices, size_t most) {
    return indices.size() <= most && std::ranges::all_of(indices, [&](uint16_t index) { return index < steps; });
  };
  require_sound(steps <= kMaxSteps && recipe.device_steps <= steps && recipe.total_bytes < steps &&
                    are_values(recipe.tensors, VKBENCH_MAX_SOURCES + 1) && are_values(recipe.guards, kMaxSteps) &&
                    are_values(recipe.scratch, VKBENCH_MAX_SCRATCH) && recipe.passes.size() <= VKBENCH_MAX_PASSES,
                "a recipe is too large");
  for (size_t i = 0; i < steps; ++i) require_sound(is_sound(recipe, i), "a formula is not valid");
  for (const PassFormula& pass : recipe.passes) {
    require_sound(are_values(pass.constants, VKBENCH_MAX_CONSTANTS) && are_values(pass.push, VKBENCH_MAX_PUSH_WORDS) &&
                      are_values(pass.groups, 3) && pass.constant_ids.size() == pass.constants.size() &&
                      pass.binding_kinds.size() == pass.binding_indices.size(),
                  "a pass is not valid");
    for (size_t i = 0; i < pass.binding_kinds.size(); ++i) {
      require_sound(pass.binding_kinds[i] != VKBENCH_SCRATCH || pass.binding_indices[i] < recipe.scratch.size(),
                    "a binding is not valid");
    }
    check_forms(pass, forms_of(recipe, &pass - recipe.passes.data()));
  }
}

uint64_t pipeline_seed(const PassFormula& pass, const PassForms& forms, const Module& module) {
  Packer fixed;
  fixed(checksum({reinterpret_cast<const char*>(module.spirv.data()), module.spirv.size() * sizeof(uint32_t)}),
        pass.entry, pass.subgroup_size, pass.constant_ids, uint64_t{pass.binding_kinds.size()}, forms);
  return checksum(std::move(fixed).finish());
}

vkbench_values listed(std::span<const uint16_t> values) { return {values.size(), values.data()}; }

}  // namespace

ReadyRecipe::ReadyRecipe(Recipe recipe, const vkbench_device* device, const FindModule& find_module)
    : recipe_(std::move(recipe)) {
  check_bounds(recipe_);
  for (const std::string& name : recipe_.properties) properties_.push_back(name.c_str());
  for (const auto& [op, a, b, c] : recipe_.steps) steps_.push_back({static_cast<uint8_t>(op), a, b, c});
  for (const PassFormula& pass : recipe_.passes) {
    const Module& module = find_module(pass.module);
    std::vector<vkbench_binding>& bindings = bindings_.emplace_back();
    for (size_t i = 0; i < pass.binding_kinds.size(); ++i)
      bindings.push_back({pass.binding_kinds[i], pass.binding_indices[i]});
    const size_t index = passes_.size();
    const PassForms forms = forms_of(recipe_, index);
    passes_.push_back({module.spirv.data(), module.spirv.size() * sizeof(uint32_t), pass.entry.c_str(),
                       pipeline_seed(pass, forms, module), pass.subgroup_size, static_cast<uint32_t>(bindings.size()),
                       bindings.data(), pass.constant_ids.data(), listed(pass.constants), listed(pass.push),
                       listed(pass.groups), forms.push_bytes,
                       forms.forms.empty() ? nullptr : recipe_.forms[index].forms.data()});
  }
  view_ = {.kernel = recipe_.kernel.c_str(),
           .config = recipe_.config.c_str(),
           .details = recipe_.details.c_str(),
           .precision = static_cast<uint32_t>(recipe_.precision),
           .needed_flags = (recipe_.forms.empty() ? 0 : uint32_t{VKBENCH_ALLOW_FORMS}) |
                           (recipe_.zeroed != 0 ? uint32_t{VKBENCH_ALLOW_ZEROED_SCRATCH} : 0) |
                           (recipe_.changes_inputs ? uint32_t{VKBENCH_ALLOW_OVERWRITE} : 0),
           .weakly_verified = recipe_.weakly_verified,
           .in_place = recipe_.in_place,
           .overwritten = recipe_.overwritten,
           .zeroed = recipe_.zeroed,
           .numbers = recipe_.numbers.data(),
           .properties = properties_.data(),
           .step_count = recipe_.device_steps,
           .steps = steps_.data(),
           .known_count = 0,
           .known = nullptr,
           .total_bytes = recipe_.total_bytes,
           .guards = listed(recipe_.guards),
           .tensors = listed(recipe_.tensors),
           .scratch = listed(recipe_.scratch),
           .pass_count = passes_.size(),
           .passes = passes_.data()};
  if (device) {
    const Slots unused{};
    known_.resize(recipe_.device_steps);
    vkbench_evaluate(&view_, device, unused.data(), known_.data());
    view_.known_count = known_.size();
    view_.known = known_.data();
  }
  view_.step_count = steps_.size();
}

}  // namespace vkb::lookup
