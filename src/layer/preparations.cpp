#include "layer/preparations.h"

#include "layer/objects.h"

namespace vkb::layer {

Preparations::Recipe Preparations::recipe_of(const vkbench_plan& plan) {
  if (plan.pass_count < 2 || plan.in_place >= 0) return {};
  const vkbench_pass& last = plan.passes[plan.pass_count - 1];
  const uint64_t written = declared_bindings({last.spirv, last.spirv_bytes / sizeof(uint32_t)}).writable;
  for (uint32_t i = 0; i < last.binding_count; ++i) {
    if (last.bindings[i].kind == VKBENCH_SCRATCH && (written >> i & 1) != 0) return {};
  }

  Recipe recipe{1};
  const auto add = [&](uint64_t value) { recipe.digest = vkbench_mix(recipe.digest, value); };
  for (const vkbench_scratch& scratch : std::span(plan.scratch, plan.scratch_count)) add(scratch.bytes);
  for (const vkbench_pass& pass : std::span(plan.passes, plan.pass_count - 1)) {
    add(pass.pipeline_key);
    std::ranges::for_each(pass.groups, add);
    std::ranges::for_each(std::span(pass.push, pass.push_bytes / sizeof(uint32_t)), add);
    for (const auto& [kind, index] : std::span(pass.bindings, pass.binding_count)) {
      if (kind == VKBENCH_SOURCE && plan.source_bytes[index] > 0) {
        recipe.sources |= 1U << index;
      } else if (kind != VKBENCH_SCRATCH) {
        return {};
      }
      add(uint64_t{kind} << 32 | index);
    }
  }
  return recipe;
}

Preparations::Sources Preparations::read_by(const Recipe& recipe, std::span<const Range> sources) {
  Sources read;
  for (size_t i = 0; i < std::min(sources.size(), read.size()); ++i) {
    if ((recipe.sources >> i & 1) != 0) read[i] = sources[i];
  }
  return read;
}

void Preparations::note(const Recipe& recipe, std::span<const Range> sources, const Range& scratch) {
  // Enough for q, k and v.
  constexpr size_t most = 3;
  std::erase_if(
      made_, [&](const Made& made) { return made.scratch.buffer != scratch.buffer || made.scratch.overlaps(scratch); });
  if (recipe.digest == 0) return;
  if (made_.size() == most) made_.erase(made_.begin());
  made_.push_back({recipe.digest, read_by(recipe, sources), scratch});
}

const Range* Preparations::find(const Recipe& recipe, std::span<const Range> sources) const {
  for (const Made& made : made_) {
    if (made.digest == recipe.digest && made.sources == read_by(recipe, sources)) return &made.scratch;
  }
  return nullptr;
}

}  // namespace vkb::layer
