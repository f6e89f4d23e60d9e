#pragma once

#include <functional>
#include <optional>
#include <set>

#include "base/device_info.h"
#include "base/outcome.h"
#include "ops/case.h"
#include "plan/kernel.h"

namespace vkb {

// Values that replace a parameter's own, from --set.
using Overrides = std::map<std::string, std::vector<Value>>;

// One kernel's configurations for one case on one device.
class Variants {
 public:
  // A search also heeds `worth_trying`, but for the parameters whose values were given.
  enum class Use { Serving, Searching };

  Variants(KernelPtr kernel, const Case& shape, const DeviceInfo& device, const Overrides& overrides = {},
           Use use = Use::Serving);

  const Kernel& kernel() const { return *kernel_; }
  const KernelPtr& shared_kernel() const { return kernel_; }
  const DeviceInfo& device() const { return device_; }

  // The values of each parameter, in the manifest's order, and the number of their combinations.
  const std::vector<std::vector<Value>>& dimensions() const { return dimensions_; }
  double combinations() const;

  // A configuration leaves out the parameters whose `when` is false. Of the points that differ only in those, one
  // gives the configuration and the others give nothing.
  std::optional<Config> config_at(const std::vector<uint32_t>& point) const;
  std::optional<std::vector<uint32_t>> point_of(const Config& config) const;
  // Every configuration, legal or not.
  void for_each(const std::function<void(const Config&)>& visit) const;

  const Case& shape() const { return shape_; }
  // Why no configuration can run on this case and device.
  const std::optional<std::string>& unfit() const { return unfit_; }
  // The first constraint that the configuration breaks.
  std::optional<std::string> rejection(const Config& config) const;
  Precision precision(const Config& config) const;
  // False where it takes no search to tell that no variant is of the class.
  bool may_offer(Precision wanted) const;

  // The defaults or, where a constraint forbids them here, a legal configuration close to them.
  Config default_config() const;

  // All that the manifest's expressions see. It refers to this object.
  Scope scope_for(const Config& config) const;

 private:
  void check_names(const Case& shape) const;
  const Definition* find_definition(const std::string& name) const;
  void define_inputs(const Expression& expression, Scope& scope, size_t depth = 0) const;
  bool reads_parameters(const Expression& expression) const;
  Value default_of(const Parameter& parameter) const;
  Scope parameter_scope(const Config& config) const;

  KernelPtr kernel_;
  Case shape_;
  DeviceInfo device_;
  Scope base_;
  std::vector<const Expression*> constraints_;
  std::vector<std::vector<Value>> dimensions_;
  std::vector<uint32_t> default_point_;
  std::optional<std::string> unfit_;
};

// Those that no shader and no expression names, which is usually a typo.
std::vector<std::string> unused_parameters(const Kernel& kernel);

}  // namespace vkb
