#include "jobs/tables/recipes.h"

#include <algorithm>

#include "base/error.h"
#include "lookup/packing.h"
#include "lookup/ready_recipe.h"
#include "ops/registry.h"
#include "plan/translation.h"

namespace vkb {
namespace {

bool gives(const vkbench_pass& served, const Pass& pass) {
  return std::ranges::equal(std::span(served.spirv, served.spirv_bytes / sizeof(uint32_t)), pass.program.spirv) &&
         std::ranges::equal(std::span(served.push, served.word_count), pass.push) &&
         std::ranges::equal(std::span(served.forms, served.forms ? served.binding_count : 0), pass.program.forms) &&
         std::ranges::equal(served.groups, pass.groups) &&
         std::ranges::equal(std::span(served.constant_values, served.constant_count), pass.program.constants, {}, {},
                            [](auto& entry) { return entry.second; });
}

}  // namespace

uint32_t Recipes::module_of(const std::vector<uint32_t>& spirv) {
  const auto [entry, is_new] = module_indices_.try_emplace(spirv, modules_.size());
  if (is_new) modules_.push_back({spirv});
  return entry->second;
}

uint32_t Recipes::add(const Planned& planned) {
  const Plan& plan = planned.plan;
  const auto too_large = [](const Pass& pass) {
    return pass.push.size() > VKBENCH_MAX_PUSH_WORDS || pass.program.constants.size() > VKBENCH_MAX_CONSTANTS;
  };
  if (plan.scratch.size() > VKBENCH_MAX_SCRATCH || std::ranges::any_of(plan.passes, too_large)) {
    throw input_error(
        "a table holds at most {} scratch buffers, and for each pass {} words of push constants and uniform values, "
        "and {} "
        "specialisation constants",
        int{VKBENCH_MAX_SCRATCH}, int{VKBENCH_MAX_PUSH_WORDS}, int{VKBENCH_MAX_CONSTANTS});
  }
  lookup::Recipe recipe = planned.recipe;
  for (size_t i = 0; i < plan.passes.size(); ++i) recipe.passes[i].module = module_of(plan.passes[i].program.spirv);
  const auto [entry, is_new] = recipe_indices_.try_emplace(lookup::pack(recipe), recipes_.size());
  if (is_new) recipes_.push_back(std::move(recipe));
  return entry->second;
}

bool Recipes::serve(const std::vector<uint32_t>& indices, const Variants& variants, const Plan& plan) const {
  const auto find_module = [&](uint32_t index) -> auto& { return modules_.at(index); };
  const lookup::Device device = lookup_device(variants.device());
  const lookup::Slots slots = slots_of(variants.shape());
  for (const uint32_t index : indices) {
    const lookup::ReadyRecipe ready(recipes_.at(index), nullptr, find_module);
    vkbench_plan served{};
    if (vkbench_follow(&ready.view(), &device.described(), slots.data(), tensor_bytes(variants.shape()), &served) == 0)
      continue;
    return std::ranges::equal(std::span(served.passes, served.pass_count), plan.passes, gives) &&
           std::ranges::equal(std::span(served.scratch, served.scratch_count), plan.scratch, {},
                              &vkbench_scratch::bytes, [](auto& entry) { return entry.second; });
  }
  return false;
}

void Recipes::move_to(lookup::Contents& contents) && {
  contents.recipes = std::move(recipes_);
  contents.modules = std::move(modules_);
}

}  // namespace vkb
