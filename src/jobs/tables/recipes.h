#pragma once

#include "plan/planner.h"

namespace vkb {

// Keeps each distinct recipe and module once.
class Recipes {
 public:
  // Gives its index. An input error if a table cannot hold the plan.
  uint32_t add(const Planned& planned);
  // Whether the first of these recipes that admits the shape gives `plan`, as a lookup must.
  bool serve(const std::vector<uint32_t>& indices, const Variants& variants, const Plan& plan) const;
  size_t size() const { return recipes_.size(); }
  void move_to(lookup::Contents& contents) &&;

 private:
  uint32_t module_of(const std::vector<uint32_t>& spirv);

  std::vector<lookup::Recipe> recipes_;
  std::vector<lookup::Module> modules_;
  std::map<std::string, uint32_t> recipe_indices_;
  std::map<std::vector<uint32_t>, uint32_t> module_indices_;
};

}  // namespace vkb
