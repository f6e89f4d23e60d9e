#pragma once

#include "base/plan.h"
#include "plan/compiler.h"
#include "plan/recipe_names.h"

namespace vkb {

struct Planned {
  Outcome outcome;  // Ok, or why there is no plan: Skipped or CompileError.
  Plan plan = {};
  lookup::Recipe recipe = {};  // Its passes have no modules yet.
};

// Of each [[pass]] that applies, the first shader that does, or its fallback. Empty if one of them has none.
std::vector<const PassRecipe*> chosen_passes(const Kernel& kernel, const std::function<bool(const Expression&)>& holds);

// Whether its plan counts on an engine to clear a scratch buffer. Nothing is compiled.
bool needs_zeroed_scratch(const Variants& variants, const Config& config);

// Evaluates the manifest, compiles its passes and holds them against the device's limits. With `free_keys`, it also
// gives the recipe for other values of those keys, and for other devices. Any thread may call it.
Planned make_plan(const Variants& variants, const Config& config, Compiler& compiler,
                  const FreeKeys* free_keys = nullptr);

}  // namespace vkb
