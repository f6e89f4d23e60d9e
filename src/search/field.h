#pragma once

#include <optional>
#include <vector>

#include "plan/variants.h"
#include "search/strategy.h"
#include "store/measured.h"

namespace vkb {

// The variants that a command chose, for one case on one device: the bridge between kernels and search strategies.
class Field {
 public:
  Field(const std::vector<KernelPtr>& kernels, const Case& shape, const DeviceInfo& device, const Overrides& overrides);

  // One per kernel, allowing its legal variants of that class, or of any. They refer to this object.
  std::vector<SearchSpace> spaces(std::optional<Precision> precision) const;
  bool offers(Precision precision) const;

  Measured variant_at(const Proposal& proposal) const;
  // Goes by the kernel's name, so that a winner of an older version of the kernel is found too. Nothing if illegal
  // here.
  std::optional<Proposal> locate(const Measured& variant) const;
  // The variant if it is of that class, and else one that is, and differs from it in a single parameter.
  std::optional<Proposal> locate_in_class(const Measured& variant, Precision precision) const;
  bool contains(const Measured& variant) const;

  // Each kernel's default, where it has a legal variant.
  std::vector<Measured> defaults() const;
  // The kernels that have a legal variant, and none among `tried`.
  std::vector<std::string> unreached(const std::vector<Measured>& tried) const;
  // The variants that constraints forbid, each with its reason; one entry stands for a kernel that cannot run at all.
  // Spaces too large to list give none.
  std::vector<Measured> pruned() const { return census().pruned; }

  struct Census {
    std::vector<Measured> pruned;
    std::map<Precision, size_t> legal;
    bool is_complete = true;
  };
  Census census() const;

 private:
  std::vector<Variants> kernels_;
};

// The default configuration of the op's baseline kernel, or of the kernel that defined the op.
std::optional<Measured> baseline_of(const Case& shape, const DeviceInfo& device);

}  // namespace vkb
