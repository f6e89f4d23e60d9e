#pragma once

#include "core/plan.h"
#include "kernel/compiler.h"
#include "kernel/variants.h"

namespace vkb {

struct Planned {
  Outcome outcome;  // Ok, or why there is no plan: Skipped or CompileError.
  Plan plan = {};
};

// Of each [[pass]] that applies, the first shader that does. Empty if one of them has none.
std::vector<const PassRecipe*> chosen_passes(const Kernel& kernel, const Scope& scope);

// Whether its plan counts on an engine to clear a scratch buffer. Nothing is compiled.
bool needs_zeroed_scratch(const Variants& variants, const Config& config);

// Evaluates the manifest, compiles its passes and holds them against the device's limits. Any thread may call it.
Planned make_plan(const Variants& variants, const Config& config, Compiler& compiler);

}  // namespace vkb
