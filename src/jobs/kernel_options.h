#pragma once

#include "base/error.h"
#include "plan/variants.h"

namespace vkb {

// Which variants: --kernel, --set, --path.
struct KernelOptions {
  // Every built-in kernel when none is named.
  std::vector<KernelPtr> kernels() const;
  // The ops of the kernels that were named.
  std::vector<std::string> ops() const;
  // Also checks that each case has a kernel, that each named kernel has a case, and that each parameter exists.
  Overrides overrides(const std::vector<KernelPtr>& chosen, const std::vector<Case>& cases) const;

  std::vector<std::string> names;
  std::vector<std::string> settings;
  std::vector<std::string> paths;

 private:
  // Files are read once, so that an edit during a run cannot mix two versions.
  mutable std::vector<KernelPtr> loaded_;
  mutable std::vector<std::string> ops_;
  mutable std::vector<std::string> single_ops_;  // Of the kernels that were named one by one, not as an engine's.
};

// What --kernel takes, other than a path.
std::vector<std::string> kernel_choices();

}  // namespace vkb
