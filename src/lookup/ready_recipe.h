#pragma once

#include <functional>

#include "lookup/device.h"
#include "lookup/shape_program.h"

namespace vkb::lookup {

// A digest of all that a pipeline is made from, but for the values of its constants.
uint64_t pipeline_seed(const PassFormula& pass, const Module& module);

// A recipe that has been checked, and worked out as far as it depends on the device alone.
class ReadyRecipe {
 public:
  // The module must outlive this object.
  using FindModule = std::function<const Module&(uint32_t index)>;

  // Throws a Fault for a recipe that would read or write out of bounds.
  ReadyRecipe(Recipe recipe, const Device& device, const FindModule& find_module);

  const Recipe& recipe() const { return recipe_; }
  int64_t workgroups(const Slots& slots) const { return program_.workgroups(slots); }
  // Fills in all that the recipe decides. False if the device or the shape is not one that it admits.
  bool plan(const Slots& slots, int64_t max_bytes, vkbench_plan& plan) const;

 private:
  struct ReadyPass {
    const Module* module;
    uint64_t key;
    std::vector<vkbench_binding> bindings;
  };

  void write_pass(size_t index, const int64_t* values, vkbench_pass& pass) const;

  Recipe recipe_;
  ShapeProgram program_;
  bool fits_device_ = true;
  std::vector<ReadyPass> passes_;
};

}  // namespace vkb::lookup
