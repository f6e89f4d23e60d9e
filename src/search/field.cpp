#include "search/field.h"

#include "plan/own_ops.h"

#include <algorithm>

namespace vkb {
namespace {

constexpr double kMaxListed = 50'000;

Measured legal_variant(const Variants& variants, const Config& config) {
  return {variants.shared_kernel(), config, variants.precision(config)};
}

Measured pruned_variant(const Variants& variants, const Config& config, const std::string& reason) {
  Measured variant = legal_variant(variants, config);
  variant.outcome = {Status::Skipped, reason};
  return variant;
}

}  // namespace

Field::Field(const std::vector<KernelPtr>& kernels, const Case& shape, const DeviceInfo& device,
             const Overrides& overrides) {
  for (const KernelPtr& kernel : kernels) {
    if (kernel->op == shape.op()) kernels_.emplace_back(kernel, shape, device, overrides, Variants::Use::Searching);
  }
}

std::vector<SearchSpace> Field::spaces(std::optional<Precision> precision) const {
  std::vector<SearchSpace> result;
  for (const Variants& variants : kernels_) {
    SearchSpace& space = result.emplace_back();
    if (variants.unfit() || (precision && !variants.may_offer(*precision))) {
      space.allows = [](const Point&) { return false; };
      continue;
    }
    for (const std::vector<Value>& values : variants.dimensions()) {
      std::vector<double>& levels = space.dimensions.emplace_back();
      for (const Value& value : values) {
        const auto* number = std::get_if<int64_t>(&value);
        levels.push_back(number ? static_cast<double>(*number) : word_level(levels.size()));
      }
    }
    space.allows = [&variants, precision](const Point& point) {
      const auto config = variants.config_at(point);
      return config && !variants.rejection(*config) && (!precision || variants.precision(*config) == precision);
    };
  }
  return result;
}

bool Field::offers(Precision precision) const {
  return !make_strategy("random", spaces(precision), 1, 0)->propose(1).empty();
}

Measured Field::variant_at(const Proposal& proposal) const {
  const Variants& variants = kernels_.at(proposal.space);
  return legal_variant(variants, variants.config_at(proposal.point).value_or(Config{}));
}

std::optional<Proposal> Field::locate(const Measured& variant) const {
  for (size_t space = 0; space < kernels_.size(); ++space) {
    if (kernels_[space].kernel().name != variant.kernel->name) continue;
    const auto point = kernels_[space].point_of(variant.config);
    if (point && !kernels_[space].rejection(variant.config)) return Proposal{space, *point};
  }
  return std::nullopt;
}

std::optional<Proposal> Field::locate_in_class(const Measured& variant, Precision precision) const {
  auto found = locate(variant);
  if (!found || variant_at(*found).precision == precision) return found;
  const Variants& variants = kernels_[found->space];
  if (!variants.may_offer(precision)) return std::nullopt;
  for (size_t axis = 0; axis < found->point.size(); ++axis) {
    Proposal moved = *found;
    for (moved.point[axis] = 0; moved.point[axis] < variants.dimensions()[axis].size(); ++moved.point[axis]) {
      const auto config = variants.config_at(moved.point);
      if (config && !variants.rejection(*config) && variants.precision(*config) == precision) return moved;
    }
  }
  return std::nullopt;
}

bool Field::contains(const Measured& variant) const {
  const auto found = locate(variant);
  return found && variant_at(*found).is(variant);
}

std::vector<Measured> Field::defaults() const {
  std::vector<Measured> result;
  for (const Variants& variants : kernels_) {
    const Config config = variants.default_config();
    if (!variants.rejection(config)) result.push_back(legal_variant(variants, config));
  }
  return result;
}

std::vector<std::string> Field::unreached(const std::vector<Measured>& tried) const {
  std::vector<std::string> names;
  for (const Measured& legal : defaults()) {
    const auto is_attempt = [&](const Measured& variant) {
      return variant.kernel->name == legal.kernel->name && contains(variant);
    };
    if (std::ranges::none_of(tried, is_attempt)) names.push_back(legal.kernel->name);
  }
  return names;
}

Field::Census Field::census() const {
  Census found;
  for (const Variants& variants : kernels_) {
    if (const auto& unfit = variants.unfit()) {
      found.pruned.push_back(pruned_variant(variants, variants.default_config(), *unfit));
    } else if (variants.combinations() > kMaxListed) {
      found.is_complete = false;
    } else {
      variants.for_each([&](const Config& config) {
        if (const auto reason = variants.rejection(config)) {
          found.pruned.push_back(pruned_variant(variants, config, *reason));
        } else {
          ++found.legal[variants.precision(config)];
        }
      });
    }
  }
  return found;
}

std::optional<Measured> baseline_of(const Case& shape, const DeviceInfo& device) {
  const KernelPtr own = defining_kernel(shape.op());
  for (const KernelPtr& kernel : own ? std::vector{own} : builtin_kernels()) {
    if (kernel->op != shape.op() || (!own && !kernel->baseline)) continue;
    const Variants variants(kernel, shape, device);
    return legal_variant(variants, variants.default_config());
  }
  return std::nullopt;
}

}  // namespace vkb
