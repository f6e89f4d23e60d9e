#pragma once

#include <functional>

#include "lookup/contents.h"

namespace vkb::lookup {

// A recipe that has been checked, as the runtime takes it. It points into itself, so it cannot move.
class ReadyRecipe {
 public:
  // The module must outlive this object.
  using FindModule = std::function<const Module&(uint32_t index)>;

  // With a device, what depends on that alone is worked out now. Throws a Fault for a recipe that would read or write
  // out of bounds.
  ReadyRecipe(Recipe recipe, const vkbench_device* device, const FindModule& find_module);
  ReadyRecipe(const ReadyRecipe&) = delete;
  ReadyRecipe& operator=(const ReadyRecipe&) = delete;
  ~ReadyRecipe() = default;

  uint64_t variant() const { return recipe_.variant; }
  const vkbench_recipe& view() const { return view_; }

 private:
  Recipe recipe_;
  std::vector<const char*> properties_;
  std::vector<vkbench_step> steps_;
  std::vector<int64_t> known_;
  std::vector<std::vector<vkbench_binding>> bindings_;
  std::vector<vkbench_pass_rule> passes_;
  vkbench_recipe view_{};
};

}  // namespace vkb::lookup
