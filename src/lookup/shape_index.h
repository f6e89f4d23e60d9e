#pragma once

#include <functional>
#include <optional>

#include "lookup/case_slots.h"
#include "lookup/stored_family.h"

namespace vkb::lookup {

// A family's entries as a k-d tree over the logarithms of their tuned sizes.
class ShapeIndex {
 public:
  // In order of preference: the nearest shape, then the loosest class, then the earlier entry.
  struct Rank {
    int64_t distance = -1;  // 0 only at the tuned shape itself.
    int strictness = 0;
    uint32_t entry = 0;

    auto operator<=>(const Rank&) const = default;
  };

  // What an entry's distance grows by at a shape that is not its own. Never negative.
  using Surcharge = std::function<int32_t(uint32_t entry)>;

  // Throws a Fault if the family does not fit together.
  ShapeIndex(StoredFamily family, size_t slot_count);

  const StoredFamily& family() const { return family_; }
  // Whether the case agrees with the family in all that its ranges do not span.
  bool includes(const Slots& slots) const;
  Slots with_sizes_of(uint32_t entry, Slots slots) const;
  // The best entry behind `after` whose range holds the case.
  std::optional<Rank> nearest(const Slots& slots, PrecisionClass loosest, const Surcharge& surcharge,
                              const Rank& after) const;

 private:
  static constexpr size_t kLeafSize = 16;
  struct Split {
    uint32_t dimension = 0;
    int32_t at = 0;
  };
  struct Bounds {
    int32_t low = 0;
    int32_t high = 0;
  };
  struct Query;

  const Span* spans_of(size_t entry) const { return family_.spans.data() + entry * family_.axes.size(); }
  void build(size_t node, size_t first_leaf, size_t leaves, const std::vector<int32_t>& points);
  void search(size_t node, size_t first_leaf, size_t leaves, int64_t least_distance, Query& query) const;
  void scan(size_t leaf, Query& query) const;
  void consider(uint32_t entry, int64_t distance, Query& query) const;

  StoredFamily family_;
  std::vector<Bounds> bounds_;       // On each axis, of all the ranges together.
  std::vector<uint8_t> dimensions_;  // The axes on which the tuned sizes differ.
  std::vector<int32_t> reach_;       // In each dimension, the furthest that a range extends from its tuned size.
  std::vector<Split> splits_;        // The children of node i are 2i + 1 and 2i + 2.
  std::vector<uint32_t> order_;      // The entries, leaf by leaf.
  std::vector<int32_t> points_;      // Leaf by leaf, and within a leaf dimension by dimension.
};

}  // namespace vkb::lookup
