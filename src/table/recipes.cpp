#include "table/recipes.h"

#include <algorithm>

#include "core/error.h"
#include "core/json.h"
#include "core/text.h"
#include "kernel/pruning.h"
#include "lookup/packing.h"
#include "lookup/ready_recipe.h"
#include "ops/registry.h"
#include "table/recipe_names.h"
#include "table/translation.h"

namespace vkb {
namespace {

using lookup::Operator;

uint32_t source_index(const std::string& name) {
  return static_cast<uint32_t>(parse_integer(name.substr(3)).value_or(0));
}

// Such a constant cannot vary within a recipe, whose demands on the device are fixed.
bool shapes_workgroup(Program program, uint32_t id, const Reflection& shader) {
  const uint32_t present = program.constants.at(id);
  for (const uint32_t other : {present + 1, present * 8 + 1, present / 8}) {
    program.constants[id] = other;
    try {
      const Reflection changed = reflect(program);
      if (changed.workgroup != shader.workgroup || changed.shared_bytes != shader.shared_bytes) return true;
    } catch (const Error&) {
      return true;
    }
  }
  return false;
}

// The planner's work again, on terms instead of values.
class RecipeWriter {
 public:
  RecipeWriter(const Variants& variants, const Config& config, const Plan& plan, const FreeKeys& free_keys)
      : variants_(variants),
        kernel_(variants.kernel()),
        config_(config),
        plan_(plan),
        names_(builder_, variants, config, free_keys) {}

  lookup::Recipe write(const std::function<uint32_t(const std::vector<uint32_t>&)>& module_of) {
    lookup::Recipe recipe;
    describe(recipe);
    constexpr int64_t vulkan_1_2 = 1 << 22 | 2 << 12;
    demands_["api_version"] = std::min(vulkan_1_2, variants_.device().property("api_version"));
    for (const Expression& constraint : kernel_.constraints) builder_.require(names_.of(constraint));
    builder_.pin(names_.of(kernel_.precision));
    for (const PassRecipe& pass : kernel_.passes) {
      if (pin_truth(pass.when)) pin_truth(pass.chosen);
    }
    recipe.tensor_bytes = builder_.step_of(names_.tensor_bytes());
    for (const auto& [name, bytes] : plan_.scratch) {
      const Term asked = names_.of(std::ranges::find(kernel_.scratch, name, &Definition::name)->value);
      const Term whole =
          builder_.apply(Operator::Multiply, builder_.apply(Operator::CeilDivide, asked, {int64_t{4}}), {int64_t{4}});
      if (plan_.zeroed.contains(name)) recipe.zeroed |= 1U << recipe.scratch.size() % 32;
      recipe.scratch.push_back(within(whole, 0, names_.of("device.max_buffer_bytes")));
    }
    const auto sources = chosen_passes(kernel_, variants_.scope_for(config_));
    for (size_t i = 0; i < plan_.passes.size(); ++i) {
      recipe.passes.push_back(write_pass(*sources.at(i), plan_.passes[i]));
      recipe.passes.back().module = module_of(plan_.passes[i].program.spirv);
    }
    for (const auto& [property, least] : demands_) {
      builder_.require(
          builder_.apply(Operator::LessOrEqual, {static_cast<int64_t>(least)}, names_.of("device." + property)));
    }
    builder_.finish(recipe);
    recipe.details = details();
    return recipe;
  }

 private:
  void describe(lookup::Recipe& recipe) const {
    recipe.kernel = kernel_.name;
    recipe.config = to_text(config_);
    recipe.variant = variant_digest(kernel_.source_hash, config_);
    recipe.precision = lookup_class(plan_.precision);
    recipe.weakly_verified = !kernel_.has_reference;
    if (!plan_.in_place.empty()) recipe.in_place = static_cast<int32_t>(source_index(plan_.in_place));
    for (const std::string& source : plan_.overwritten) recipe.overwritten |= 1U << source_index(source);
    const bool asked = find_op(kernel_.op).signature(variants_.shape()).in_place;
    recipe.changes_inputs = recipe.overwritten != 0 || (recipe.in_place >= 0 && !asked);
  }

  std::string details() const {
    Json json{
        {"config", config_}, {"source_hash", kernel_.source_hash}, {"requires", demands_}, {"scratch", Json::array()}};
    for (const auto& [name, bytes] : plan_.scratch) json["scratch"].push_back(name);
    for (const Pass& pass : plan_.passes)
      json["passes"].push_back({{"shader", pass.shader}, {"defines", pass.defines}, {"bind", pass.bindings}});
    return to_json_text(json);
  }

  bool pin_truth(const Expression& condition) {
    return builder_.pin(builder_.apply(Operator::Equal, names_.of(condition))) == Value(int64_t{0});
  }

  uint16_t within(const Term& number, int64_t least, const Term& most) {
    builder_.require(builder_.apply(Operator::Between, number, {least}, most));
    return builder_.step_of(number);
  }

  uint16_t word(const Term& number, bool is_float, int64_t least, int64_t most) {
    if (is_float) return builder_.step_of(builder_.float_bits(number));
    return builder_.is_size(number) ? *number.step : within(number, least, {most});
  }

  void pin_compilation(const PassRecipe& source, const Pass& pass) {
    for (const auto& [name, text] : pass.defines) {
      const auto own = std::ranges::find(source.defines, name, &Definition::name);
      builder_.pin(own == source.defines.end() ? names_.of(name) : names_.of(own->value));
    }
    for (const Expression& buffer : source.bind) builder_.pin(names_.of(buffer));
    builder_.pin(names_.of(source.subgroup_size));
    if (const Term size{int64_t{pass.program.subgroup_size}}; pass.program.subgroup_size != 0) {
      const Term least = names_.of("device.min_subgroup_size");
      const Term most = names_.of("device.max_subgroup_size");
      builder_.require(builder_.apply(Operator::Between, size, least, most));
      builder_.require(builder_.apply(Operator::Or, builder_.apply(Operator::Equal, least, most),
                                      names_.of("device.subgroup_size_control")));
    }
  }

  Term constant_with_id(uint32_t id) {
    const auto parameter = std::ranges::find(kernel_.parameters, id, &Parameter::spec_id);
    if (parameter != kernel_.parameters.end()) return names_.of(parameter->name);
    return names_.of(std::ranges::find(kernel_.constants, id, &Definition::spec_id)->name);
  }

  void write_bindings(const Pass& pass, lookup::PassFormula& formula) const {
    for (const std::string& name : pass.bindings) {
      const auto scratch = plan_.scratch.find(name);
      const bool is_scratch = scratch != plan_.scratch.end();
      formula.binding_kinds.push_back(is_scratch ? VKBENCH_SCRATCH : name == "dst" ? VKBENCH_RESULT : VKBENCH_SOURCE);
      formula.binding_indices.push_back(
          is_scratch ? static_cast<uint32_t>(std::distance(plan_.scratch.begin(), scratch)) : source_index(name));
    }
  }

  lookup::PassFormula write_pass(const PassRecipe& source, const Pass& pass) {
    lookup::PassFormula formula;
    formula.entry = pass.program.entry;
    formula.subgroup_size = pass.program.subgroup_size;
    pin_compilation(source, pass);
    write_bindings(pass, formula);
    const Reflection shader = reflect(pass.program);
    for (const auto& [property, least] : device_demands(pass, shader))
      demands_[property] = std::max(demands_[property], least);
    for (const auto& [id, bits] : pass.program.constants) {
      Term constant = constant_with_id(id);
      // One that is no plain size, such as a flag, chooses among the shader's paths, and each of those must be
      // verified.
      if (constant.step && (!builder_.is_arithmetic(*constant.step) || shapes_workgroup(pass.program, id, shader)))
        constant = {builder_.pin(constant)};
      formula.constant_ids.push_back(id);
      formula.constants.push_back(word(constant, shader.float_spec_ids.contains(id), INT32_MIN, UINT32_MAX));
    }
    for (const auto& [kind, value] : source.push) {
      const bool is_signed = kind == PushValue::Kind::I32;
      formula.push.push_back(word(names_.of(value), kind == PushValue::Kind::F32, is_signed ? INT32_MIN : 0,
                                  is_signed ? INT32_MAX : UINT32_MAX));
    }
    std::vector<Term> groups(3, Term{int64_t{1}});
    for (size_t axis = 0; axis < source.groups.size(); ++axis) groups[axis] = names_.of(source.groups[axis]);
    if (source.groups.size() == 1) {
      groups[1] = builder_.apply(Operator::CeilDivide, groups[0], names_.of("device.max_groups_x"));
      groups[0] = builder_.apply(Operator::CeilDivide, groups[0], groups[1]);
    }
    for (size_t axis = 0; axis < groups.size(); ++axis) {
      formula.groups.at(axis) = within(groups[axis], 1, names_.of(std::string("device.max_groups_") + "xyz"[axis]));
    }
    return formula;
  }

  const Variants& variants_;
  const Kernel& kernel_;
  const Config& config_;
  const Plan& plan_;
  FormulaBuilder builder_;
  RecipeNames names_;
  std::map<std::string, uint64_t> demands_;
};

bool gives(const vkbench_pass& served, const Pass& pass) {
  return std::ranges::equal(std::span(served.spirv, served.spirv_bytes / sizeof(uint32_t)), pass.program.spirv) &&
         std::ranges::equal(std::span(served.push, served.push_bytes / sizeof(uint32_t)), pass.push) &&
         std::ranges::equal(served.groups, pass.groups) &&
         std::ranges::equal(std::span(served.constant_values, served.constant_count), pass.program.constants, {}, {},
                            [](auto& entry) { return entry.second; });
}

}  // namespace

int64_t tensor_bytes(const Case& shape) {
  Signature tensors = find_op(shape.op()).signature(shape);
  tensors.sources.push_back(tensors.dst);
  int64_t bytes = 0;
  for (const Layout& layout : tensors.sources) bytes += std::max(layout.buffer_bytes(), layout.nb[3] * layout.ne[3]);
  return bytes;
}

uint32_t Recipes::module_of(const std::vector<uint32_t>& spirv) {
  const auto [entry, is_new] = module_indices_.try_emplace(spirv, modules_.size());
  if (is_new) modules_.push_back({spirv});
  return entry->second;
}

uint32_t Recipes::add(const Variants& variants, const Config& config, const Plan& plan, const FreeKeys& free_keys) {
  const auto too_large = [](const Pass& pass) {
    return pass.push.size() > VKBENCH_MAX_PUSH_WORDS || pass.program.constants.size() > VKBENCH_MAX_CONSTANTS;
  };
  if (plan.scratch.size() > VKBENCH_MAX_SCRATCH || std::ranges::any_of(plan.passes, too_large)) {
    throw input_error(
        "a table holds at most {} scratch buffers, and for each pass {} words of push constants and {} specialisation "
        "constants",
        int{VKBENCH_MAX_SCRATCH}, int{VKBENCH_MAX_PUSH_WORDS}, int{VKBENCH_MAX_CONSTANTS});
  }
  lookup::Recipe recipe =
      RecipeWriter(variants, config, plan, free_keys).write([&](auto& spirv) { return module_of(spirv); });

  const auto [entry, is_new] = recipe_indices_.try_emplace(lookup::pack(recipe), recipes_.size());
  if (is_new) recipes_.push_back(std::move(recipe));
  return entry->second;
}

bool Recipes::serve(const std::vector<uint32_t>& indices, const Variants& variants, const Plan& plan) const {
  const auto find_module = [&](uint32_t index) -> auto& { return modules_.at(index); };
  for (const uint32_t index : indices) {
    const lookup::ReadyRecipe ready(recipes_.at(index), lookup_device(variants.device()), find_module);
    vkbench_plan served{};
    if (!ready.plan(slots_of(variants.shape()), tensor_bytes(variants.shape()), served)) continue;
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
