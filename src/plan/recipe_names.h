#pragma once

#include "ops/op.h"
#include "plan/formula_builder.h"
#include "plan/variants.h"

namespace vkb {

// The keys that may differ from shape to shape, which must be among the sizes and scalars of the op's Description. A
// real one stays within its bounds.
struct RealBounds {
  double low = -1e30;
  double high = 1e30;
};
using FreeKeys = std::map<std::string, RealBounds>;

// Every name that a manifest's expressions see, as a term of the case's free keys and the device's properties.
class RecipeNames {
 public:
  // Also requires of the builder that a case makes sense for its op, and that its tensors fit the device's buffers.
  // Without `free_keys`, nothing varies, not even the device.
  RecipeNames(FormulaBuilder& builder, const Variants& variants, const Config& config, const FreeKeys* free_keys);

  const Scope& concrete() const { return concrete_; }
  Term of(const std::string& name);
  Term of(const Expression& expression);
  // Of each source, then of the result.
  const std::vector<Term>& tensor_bytes() const { return tensor_bytes_; }
  const Term& total_bytes() const { return total_bytes_; }

 private:
  void add_keys(const FreeKeys& free_keys);
  void add_tensor(const std::string& name, const Layout& layout, const Operand* extents);

  FormulaBuilder& builder_;
  const Variants& variants_;
  const Config& config_;
  Scope concrete_;
  std::map<std::string, Term> terms_;
  std::vector<Term> tensor_bytes_;
  Term total_bytes_;
  bool varies_;
};

}  // namespace vkb
