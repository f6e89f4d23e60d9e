#pragma once

#include <optional>

#include "lookup/case_slots.h"

namespace vkb::lookup {

// A family's entries as a k-d tree over the logarithms of their tuned sizes.
class ShapeIndex {
 public:
  // In order of preference: the nearest shape, then the f16 class, then the earlier entry.
  struct Rank {
    int64_t distance = -1;  // 0 only at the tuned shape itself.
    bool for_f32 = false;
    uint32_t entry = 0;

    auto operator<=>(const Rank&) const = default;
  };

  // Throws a Fault if the family does not fit together.
  ShapeIndex(Family family, size_t slot_count);

  const Entry& entry(const Rank& rank) const { return family_.entries[rank.entry]; }
  // Whether the case agrees with the family in all that its ranges do not span.
  bool includes(const Slots& slots) const;
  // The best entry behind `after` whose range holds the case.
  std::optional<Rank> nearest(const Slots& slots, bool allow_f16, const Rank& after) const;

 private:
  struct Node {
    uint32_t entry = 0;
    uint32_t axis = 0;
  };
  struct Query;

  void build(size_t begin, size_t end, const std::vector<int32_t>& points);
  void consider(size_t node, Query& query) const;
  void search(size_t begin, size_t end, Query& query) const;

  Family family_;
  std::vector<Node> nodes_;
  std::vector<int32_t> points_;  // In the order of the nodes.
  std::vector<int32_t> reach_;   // On each axis, the furthest that any range extends from its tuned size.
};

}  // namespace vkb::lookup
