#include "table/probes.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "core/random.h"
#include "ops/fit.h"
#include "ops/registry.h"
#include "table/recipes.h"
#include "table/translation.h"

namespace vkb {
namespace {

constexpr double kReach = 4;
// From a scale of 1 down to that of attention with heads of 256.
constexpr double kLeastScalarFactor = 1.0 / 16;
// Blocks and tiles make a size legal only in steps of some power of two.
constexpr int64_t kLargestAlignment = 256;
constexpr size_t kMaxRecipes = 16;
constexpr int kStepsToEdge = 16;
constexpr int kStepsPerAxis = 24;
constexpr int kRandomShapes = 24;

struct Axis {
  SlotName slot;
  int64_t tuned;
  int64_t low = tuned;
  int64_t high = tuned;
};

class ProbeFinder {
 public:
  ProbeFinder(const Measured& variant, const Case& tuned, const DeviceInfo& device, Compiler& compiler)
      : variant_(variant), tuned_(tuned), device_(device), compiler_(compiler) {}

  std::vector<Probe> find() && {
    const auto scaling = find_op(tuned_.op()).scaling(tuned_);
    if (scaling) {
      for (const std::string& key : scaling->sizes) free_keys_[key] = {};
      for (const std::string& key : scaling->scalars) free_keys_[key] = {};
    }
    if (!add(tuned_) || !scaling) return std::move(probes_);
    const lookup::Slots slots = slots_of(tuned_);
    const std::vector<SlotName> names = slot_names(op_keys(tuned_.op()));
    for (size_t i = 0; i < names.size(); ++i) {
      if (slots[i] > 0 && std::ranges::count(scaling->sizes, names[i].key) > 0) axes_.push_back({names[i], slots[i]});
    }
    const Case smallest = add_edges();
    add_largest();
    add(ragged(tuned_));
    const Case small = ragged(smallest);
    add(small);
    for (const std::string& key : scaling->scalars) {
      const double tuned = tuned_.real(key);
      add(small.with(key, tuned == 0 ? 1 : tuned * kReach));
      add(small.with(key, tuned * kLeastScalarFactor));
    }
    add_other_compilations(smallest);
    return std::move(probes_);
  }

 private:
  // Constraints alone: cheap, since nothing is compiled.
  bool is_legal(const Case& shape) const {
    try {
      require_fit(parse_case(shape.text()), device_);
      const Variants variants(variant_.kernel, shape, device_);
      return !variants.rejection(variant_.config) && variants.precision(variant_.config) == variant_.precision;
    } catch (const Error&) {
      return false;
    }
  }

  // False if the variant has no plan there.
  bool add(const Case& shape, bool only_if_new_recipe = false) {
    if (std::ranges::count(probes_, shape, &Probe::shape) > 0) return true;
    if (!is_legal(shape)) return false;
    const size_t known = recipes_.size();
    try {
      const Variants variants(variant_.kernel, shape, device_);
      Planned planned = make_plan(variants, variant_.config, compiler_);
      if (!planned.outcome.ok()) return false;
      recipes_.add(variants, variant_.config, planned.plan, free_keys_);
      if (!only_if_new_recipe || recipes_.size() > known) probes_.push_back({shape, std::move(planned.plan)});
      return true;
    } catch (const Error&) {
      return false;
    }
  }

  // The legal size nearest to `wanted` on the side of `toward`, which is the answer where there is no other.
  int64_t legal_size(const Case& base, const Axis& axis, double wanted, int64_t toward) const {
    const bool up = wanted < static_cast<double>(toward);
    for (int64_t alignment = 1; alignment <= kLargestAlignment; alignment *= 2) {
      const double steps = wanted / static_cast<double>(alignment);
      const int64_t size = static_cast<int64_t>(up ? std::ceil(steps) : std::floor(steps)) * alignment;
      if (up ? size >= toward : size <= toward) break;
      if (is_legal(with_size(base, axis.slot, size))) return size;
    }
    return toward;
  }

  // Beside small other sizes if that is legal, since the reference is then cheap.
  int64_t add_edge(const Axis& axis, const Case& small, double direction) {
    for (int step = kStepsToEdge; step > 0; --step) {
      const double reach = std::pow(kReach, static_cast<double>(step) / kStepsToEdge);
      for (const Case* base : {&small, &tuned_}) {
        const int64_t size =
            legal_size(*base, axis, static_cast<double>(axis.tuned) * std::pow(reach, direction), axis.tuned);
        if (size != axis.tuned && add(with_size(*base, axis.slot, size))) return size;
      }
    }
    return axis.tuned;
  }

  // Returns the smallest shape.
  Case add_edges() {
    Case smallest = tuned_;
    for (Axis& axis : axes_) {
      axis.low = add_edge(axis, smallest, -1);
      if (const Case smaller = with_size(smallest, axis.slot, axis.low); add(smaller)) smallest = smaller;
    }
    for (Axis& axis : axes_) axis.high = add_edge(axis, smallest, 1);
    return smallest;
  }

  // No shape is served whose tensors are larger than a probe's.
  void add_largest() {
    const auto grows = [](const Axis& axis) { return axis.tuned > 1 && axis.high > axis.tuned; };
    const auto grown = [&](double factor) {
      Case shape = tuned_;
      for (const Axis& axis : axes_) {
        const double wanted = std::min(static_cast<double>(axis.tuned) * factor, static_cast<double>(axis.high));
        if (grows(axis)) shape = with_size(shape, axis.slot, legal_size(shape, axis, wanted, axis.tuned));
      }
      return shape;
    };
    for (const double factor : {4.0, 3.0, 2.0, 1.6, 1.4, 1.2}) {
      const Case shape = grown(factor);
      if (static_cast<double>(tensor_bytes(shape)) <= 1.1 * kReach * static_cast<double>(tensor_bytes(tuned_)) &&
          add(shape))
        return;
    }
  }

  // Every size a smallest step off, which leaves part of each tile over.
  Case ragged(Case shape) const {
    const lookup::Slots slots = slots_of(shape);
    const std::vector<SlotName> names = slot_names(op_keys(shape.op()));
    const bool is_tuned = shape == tuned_;
    for (const Axis& axis : axes_) {
      const int64_t size = slots[std::ranges::find(names, axis.slot.text(), &SlotName::text) - names.begin()];
      // Each size of 1 that becomes 2 doubles the work.
      if (size == 1 && is_tuned) continue;
      for (int64_t step = 1; step <= kLargestAlignment && size + step <= axis.high; step *= 2) {
        if (!is_legal(with_size(shape, axis.slot, size + step))) continue;
        shape = with_size(shape, axis.slot, size + step);
        break;
      }
    }
    return shape;
  }

  void add_other_compilations(const Case& smallest) {
    int64_t most_bytes = 0;
    for (const Probe& probe : probes_) most_bytes = std::max(most_bytes, tensor_bytes(probe.shape));
    const auto moved = [&](const Case& base, const Axis& axis, double fraction) {
      const double wanted = static_cast<double>(axis.low) *
                            std::pow(static_cast<double>(axis.high) / static_cast<double>(axis.low), fraction);
      const Case shape = with_size(base, axis.slot, legal_size(base, axis, std::round(wanted), axis.low));
      return is_legal(shape) ? shape : base;
    };
    std::vector<Case> tried;
    const auto offer = [&](const Case& shape) {
      if (recipes_.size() >= kMaxRecipes || std::ranges::count(tried, shape) > 0) return;
      if (tensor_bytes(tried.emplace_back(shape)) <= most_bytes) add(shape, true);
    };
    // From the middle outward, so that the shapes nearest the tuned one are covered first.
    for (int step = 0; step <= kStepsPerAxis; ++step) {
      const double fraction = 0.5 + (step % 2 == 0 ? -step : step + 1) * 0.5 / kStepsPerAxis;
      for (const Axis& axis : axes_) {
        if (axis.high > axis.low) offer(moved(smallest, axis, fraction));
      }
    }
    Random random(0);
    for (int i = 0; i < kRandomShapes; ++i) {
      Case shape = smallest;
      for (const Axis& axis : axes_) {
        if (axis.tuned > 1 || random.below(4) == 0) shape = moved(shape, axis, random.unit());
      }
      offer(shape);
    }
  }

  const Measured& variant_;
  const Case& tuned_;
  const DeviceInfo& device_;
  Compiler& compiler_;
  FreeKeys free_keys_;
  std::vector<Axis> axes_;
  Recipes recipes_;
  std::vector<Probe> probes_;
};

}  // namespace

std::vector<Probe> range_probes(const Measured& variant, const Case& tuned, const DeviceInfo& device,
                                Compiler& compiler) {
  return ProbeFinder(variant, tuned, device, compiler).find();
}

}  // namespace vkb
