#pragma once

#include "kernel/variants.h"
#include "ops/op.h"
#include "table/formula_builder.h"

namespace vkb {

// The keys that may differ from shape to shape, which must be among the sizes and scalars of the op's Scaling. A real
// one stays within its bounds.
struct RealBounds {
  double low = -1e30;
  double high = 1e30;
};
using FreeKeys = std::map<std::string, RealBounds>;

// Every name that a manifest's expressions see, as a term of the case's free keys and the device's properties.
class RecipeNames {
 public:
  // Also requires of the builder that a case makes sense for its op, and that its tensors fit the device's buffers.
  RecipeNames(FormulaBuilder& builder, const Variants& variants, const Config& config, const FreeKeys& free_keys);

  Term of(const std::string& name);
  Term of(const Expression& expression);
  const Term& tensor_bytes() const { return tensor_bytes_; }

 private:
  void add_keys(const FreeKeys& free_keys);
  void add_tensor(const std::string& name, const Layout& layout, const Scaling::Extents* extents);

  FormulaBuilder& builder_;
  const Variants& variants_;
  const Config& config_;
  Scope concrete_;
  std::map<std::string, Term> terms_;
  Term tensor_bytes_;
};

}  // namespace vkb
