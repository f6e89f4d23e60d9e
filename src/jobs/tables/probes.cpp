#include "jobs/tables/probes.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/random.h"
#include "jobs/tables/recipes.h"
#include "jobs/tables/remainders.h"
#include "ops/registry.h"
#include "plan/translation.h"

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
// Hard inputs find what ordinary ones miss as well on a small shape as on a large one.
constexpr int64_t kHardInputsUpToBytes = 32 << 20;
// A probe of this size costs little more than one of none.
constexpr int64_t kCheapBytes = 4 << 20;

struct Axis {
  SlotName slot;
  int64_t tuned;
  bool varies;
  int64_t low = tuned;
  int64_t high = tuned;
};

int64_t size_on(const Case& shape, const Axis& axis) {
  const Value& value = shape.value(axis.slot.key);
  const auto* list = std::get_if<IntList>(&value);
  return list ? list->at(axis.slot.element) : std::get<int64_t>(value);
}

enum class Purpose : uint8_t { Edge, Compilation, Remainder };

class ProbeFinder {
 public:
  ProbeFinder(const Measured& variant, const Case& tuned, const DeviceInfo& device, Compiler& compiler)
      : variant_(variant), tuned_(tuned), device_(device), compiler_(compiler) {}

  std::vector<Probe> find(const std::vector<std::string>& along) && {
    const Description& op = find_op(tuned_.op()).description();
    if (op.has_ranges(tuned_)) {
      for (const std::string& key : op.sizes) free_keys_[key] = {};
      for (const std::string& key : op.scalars) free_keys_[key] = {};
    }
    if (!add(tuned_) || !op.has_ranges(tuned_)) return std::move(probes_);
    const lookup::Slots slots = slots_of(tuned_);
    const std::vector<SlotName> names = slot_names(op_keys(tuned_.op()));
    for (size_t i = 0; i < names.size(); ++i) {
      if (slots[i] > 0 && std::ranges::count(op.sizes, names[i].key) > 0)
        axes_.push_back({names[i], slots[i], along.empty() || std::ranges::count(along, names[i].key) > 0});
    }
    const Case smallest = add_edges();
    add_largest();
    add(ragged(tuned_));
    const Case small = ragged(smallest);
    add(small);
    for (const std::string& key : op.scalars) {
      const double tuned = tuned_.real(key);
      add(small.with(key, tuned == 0 ? 1 : tuned * kReach));
      add(small.with(key, tuned * kLeastScalarFactor));
    }
    for (const Probe& probe : probes_) most_bytes_ = std::max(most_bytes_, tensor_bytes(probe.shape));
    add_other_compilations(smallest);
    add_remainders(smallest);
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

  // The plan there, and the index of its recipe.
  std::optional<std::pair<Plan, uint32_t>> plan_at(const Case& shape) {
    if (!is_legal(shape)) return std::nullopt;
    try {
      const Variants variants(variant_.kernel, shape, device_);
      Planned planned = make_plan(variants, variant_.config, compiler_, &free_keys_);
      if (!planned.outcome.ok()) return std::nullopt;
      const uint32_t recipe = recipes_.add(planned);
      return std::pair(std::move(planned.plan), recipe);
    } catch (const Error&) {
      return std::nullopt;
    }
  }

  bool is_within_edges(const Case& shape) const {
    return tensor_bytes(shape) <= most_bytes_ &&
           std::ranges::all_of(axes_, [&](const Axis& axis) { return size_on(shape, axis) >= axis.low; });
  }

  // False if the shape will not be served.
  bool add(const Case& shape, Purpose purpose = Purpose::Edge) {
    if (std::ranges::count(probes_, shape, &Probe::shape) > 0) return true;
    auto planned = plan_at(shape);
    if (!planned) return false;
    const bool is_new = !served_.contains(planned->second);
    const bool in_range = purpose != Purpose::Remainder || is_within_edges(shape);
    if (is_new && purpose != Purpose::Edge && (!in_range || served_.size() >= kMaxRecipes)) return false;
    if (!is_new && purpose == Purpose::Compilation) return true;
    served_.insert(planned->second);
    const bool hard = (is_new || purpose == Purpose::Edge) && tensor_bytes(shape) <= kHardInputsUpToBytes;
    probes_.push_back({{shape, hard}, std::move(planned->first), in_range});
    return true;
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
    for (int step = kStepsToEdge; step > 0 && axis.varies; --step) {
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
    const bool is_tuned = shape == tuned_;
    for (const Axis& axis : axes_) {
      const int64_t size = size_on(shape, axis);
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
    const auto moved = [&](const Case& base, const Axis& axis, double fraction) {
      const double wanted = static_cast<double>(axis.low) *
                            std::pow(static_cast<double>(axis.high) / static_cast<double>(axis.low), fraction);
      const Case shape = with_size(base, axis.slot, legal_size(base, axis, std::round(wanted), axis.low));
      return is_legal(shape) ? shape : base;
    };
    std::vector<Case> tried;
    const auto offer = [&](const Case& shape) {
      if (served_.size() >= kMaxRecipes || std::ranges::count(tried, shape) > 0) return;
      if (tensor_bytes(tried.emplace_back(shape)) <= most_bytes_) add(shape, Purpose::Compilation);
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

  // Halves the sizes, below the range, for as long as that saves much and the shaders stay the same.
  Case shrunk(Case shape) {
    constexpr int64_t least_size = 16;
    const auto original = plan_at(shape);
    for (bool changed = original.has_value(); std::exchange(changed, false);) {
      for (const Axis& axis : axes_) {
        const int64_t size = size_on(shape, axis);
        if (size < 2 * least_size || tensor_bytes(shape) <= kCheapBytes / 16) continue;
        const Case smaller = with_size(shape, axis.slot, legal_size(shape, axis, static_cast<double>(size) / 2, size));
        const auto planned = smaller == shape ? std::nullopt : plan_at(smaller);
        if (!planned || planned->second != original->second) continue;
        shape = smaller;
        changed = true;
      }
    }
    return shape;
  }

  // One size changed, beside small other sizes if that is legal.
  std::optional<Case> legal_shape(const Case& smallest, const Axis& axis, int64_t size) const {
    for (const Case* base : {&smallest, &tuned_}) {
      if (Case shape = with_size(*base, axis.slot, size); is_legal(shape)) return shape;
    }
    return std::nullopt;
  }

  // Each alignment that the shaders are compiled for, such as that of vector loads, has tails of its own.
  std::set<int64_t> telling_sizes_of(const Case& smallest, const Axis& axis) {
    std::vector<int64_t> steps;
    std::optional<uint32_t> last_recipe;
    for (int64_t step = 1; step <= std::min(axis.high, 2 * kLargestAlignment); step *= 2) {
      const int64_t odd_multiple = ((axis.low + step - 1) / step | 1) * step;
      const auto shape = odd_multiple <= axis.high ? legal_shape(smallest, axis, odd_multiple) : std::nullopt;
      const auto planned = shape ? plan_at(*shape) : std::nullopt;
      if (planned && std::exchange(last_recipe, planned->second) != planned->second) steps.push_back(step);
    }
    if (steps.empty()) steps.push_back(std::min(axis.tuned & -axis.tuned, 2 * kLargestAlignment));
    std::set<int64_t> sizes;
    for (size_t i = 0; i < steps.size(); ++i) {
      sizes.merge(telling_sizes({axis.low, axis.high, steps[i]}, variant_.config, [&](int64_t size) {
        return (i + 1 == steps.size() || size % steps[i + 1] != 0) && legal_shape(smallest, axis, size);
      }));
    }
    return sizes;
  }

  // A shape takes the largest size that is left of one axis, and small ones of the others while it stays cheap.
  void add_remainders(const Case& smallest) {
    std::vector<std::set<int64_t>> left;
    for (const Axis& axis : axes_) left.push_back(axis.varies ? telling_sizes_of(smallest, axis) : std::set<int64_t>{});
    const Case cheapest = tensor_bytes(smallest) > kCheapBytes / 4 ? shrunk(smallest) : smallest;
    while (!left.empty()) {
      const size_t first = std::ranges::max_element(left, {}, [](auto& sizes) { return sizes.size(); }) - left.begin();
      if (left[first].empty()) return;
      const int64_t size = left[first].extract(*left[first].rbegin()).value();
      const Case in_range = *legal_shape(smallest, axes_[first], size);
      const Case beside_cheapest = with_size(cheapest, axes_[first].slot, size);
      const Case alone = is_legal(beside_cheapest) ? beside_cheapest : in_range;
      const int64_t most_bytes = std::max(kCheapBytes, tensor_bytes(alone) * 3 / 2);
      Case shape = alone;
      std::vector<size_t> joined;
      for (size_t other = 0; other < axes_.size(); ++other) {
        if (other == first || left[other].empty()) continue;
        const Case with_it = with_size(shape, axes_[other].slot, *left[other].begin());
        if (!is_legal(with_it) || tensor_bytes(with_it) > most_bytes) continue;
        shape = with_it;
        joined.push_back(other);
      }
      if (add(shape, Purpose::Remainder)) {
        for (const size_t other : joined) left[other].erase(left[other].begin());
      } else if (!add(alone, Purpose::Remainder)) {
        add(in_range, Purpose::Remainder);
      }
    }
  }

  const Measured& variant_;
  const Case& tuned_;
  const DeviceInfo& device_;
  Compiler& compiler_;
  FreeKeys free_keys_;
  std::vector<Axis> axes_;
  Recipes recipes_;
  std::set<uint32_t> served_;  // Those of them that a probe has.
  std::vector<Probe> probes_;
  int64_t most_bytes_ = 0;
};

}  // namespace

std::vector<Probe> range_probes(const Measured& variant, const Case& tuned, const DeviceInfo& device,
                                Compiler& compiler, const std::vector<std::string>& along) {
  return ProbeFinder(variant, tuned, device, compiler).find(along);
}

}  // namespace vkb
