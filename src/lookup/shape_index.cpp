#include "lookup/shape_index.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <numeric>

#include "lookup/fault.h"
#include "lookup/nearness.h"

namespace vkb::lookup {

struct ShapeIndex::Query {
  const Slots& slots;
  PrecisionClass loosest;
  const Rank& after;
  const Surcharge* surcharge = nullptr;
  Rank best{INT64_MAX, 0, UINT32_MAX};
  int64_t common_distance = 0;  // On the axes that are no dimensions.
  std::array<int32_t, kMaxSlots> point;
  std::array<int32_t, kMaxSlots> outside;  // How far the point lies from the cell in hand.
};

ShapeIndex::ShapeIndex(StoredFamily family, size_t slot_count)
    : family_(std::move(family)), order_(family_.entries.size()) {
  const std::vector<StoredEntry>& entries = family_.entries;
  const size_t axes = family_.axes.size();
  const auto is_slot = [&](uint8_t slot) { return slot < slot_count; };
  require_sound(axes <= kMaxSlots && std::ranges::all_of(family_.axes, is_slot) &&
                    std::ranges::all_of(family_.fixed_slots, is_slot) &&
                    family_.fixed_slots.size() == family_.fixed_values.size() && !entries.empty() &&
                    family_.spans.size() == entries.size() * axes,
                "a family does not fit its op");
  bounds_.resize(axes, {INT32_MAX, 0});
  std::array<int32_t, kMaxSlots> reach{};
  std::array<bool, kMaxSlots> differs{};
  for (size_t entry = 0; entry < entries.size(); ++entry) {
    require_sound(entries[entry].case_offset < family_.cases.size() && entries[entry].recipe_count > 0 &&
                      size_t{entries[entry].first_recipe} + entries[entry].recipe_count <= family_.recipes.size(),
                  "an entry does not fit its family");
    for (size_t axis = 0; axis < axes; ++axis) {
      const auto [tuned, low, high] = spans_of(entry)[axis];
      bounds_[axis] = {std::min(bounds_[axis].low, low), std::max(bounds_[axis].high, high)};
      reach[axis] = std::max({reach[axis], logarithm(tuned) - logarithm(low), logarithm(high) - logarithm(tuned)});
      differs[axis] = differs[axis] || tuned != spans_of(0)[axis].tuned;
    }
  }
  for (size_t axis = 0; axis < axes; ++axis) {
    if (!differs[axis]) continue;
    dimensions_.push_back(static_cast<uint8_t>(axis));
    reach_.push_back(reach[axis]);
  }

  std::vector<int32_t> points;
  points.reserve(entries.size() * dimensions_.size());
  for (size_t entry = 0; entry < entries.size(); ++entry) {
    for (const uint8_t axis : dimensions_) points.push_back(logarithm(spans_of(entry)[axis].tuned));
  }
  std::iota(order_.begin(), order_.end(), 0U);
  const size_t leaves = (entries.size() + kLeafSize - 1) / kLeafSize;
  splits_.resize(std::bit_ceil(leaves));
  if (!dimensions_.empty()) build(0, 0, leaves, points);
  points_.resize(leaves * kLeafSize * dimensions_.size());
  for (size_t i = 0; i < order_.size(); ++i) {
    for (size_t d = 0; d < dimensions_.size(); ++d) {
      points_[(i / kLeafSize * dimensions_.size() + d) * kLeafSize + i % kLeafSize] =
          points[order_[i] * dimensions_.size() + d];
    }
  }
}

void ShapeIndex::build(size_t node, size_t first_leaf, size_t leaves, const std::vector<int32_t>& points) {
  if (leaves == 1) return;
  const auto entries = std::span(order_)
                           .subspan(first_leaf * kLeafSize)
                           .first(std::min(leaves * kLeafSize, order_.size() - first_leaf * kLeafSize));
  const auto coordinate = [&](uint32_t entry, size_t dimension) {
    return points[entry * dimensions_.size() + dimension];
  };
  Split& split = splits_[node];
  int32_t widest = -1;
  for (uint32_t dimension = 0; dimension < dimensions_.size(); ++dimension) {
    Bounds seen{INT32_MAX, 0};
    // A sample is enough to find the widest dimension.
    for (size_t i = 0; i < entries.size(); i += entries.size() / 16 | 1) {
      seen = {std::min(seen.low, coordinate(entries[i], dimension)),
              std::max(seen.high, coordinate(entries[i], dimension))};
    }
    if (seen.high - seen.low > widest) split.dimension = dimension;
    widest = std::max(widest, seen.high - seen.low);
  }
  const size_t left = leaves / 2;
  const auto middle = entries.begin() + static_cast<ptrdiff_t>(left * kLeafSize);
  std::ranges::nth_element(entries, middle, {}, [&](uint32_t entry) { return coordinate(entry, split.dimension); });
  split.at = coordinate(*middle, split.dimension);
  build(2 * node + 1, first_leaf, left, points);
  build(2 * node + 2, first_leaf + left, leaves - left, points);
}

bool ShapeIndex::includes(const Slots& slots) const {
  return std::ranges::equal(family_.fixed_slots, family_.fixed_values, {}, [&](uint8_t slot) { return slots[slot]; });
}

Slots ShapeIndex::with_sizes_of(uint32_t entry, Slots slots) const {
  for (size_t axis = 0; axis < family_.axes.size(); ++axis) slots[family_.axes[axis]] = spans_of(entry)[axis].tuned;
  return slots;
}

void ShapeIndex::consider(uint32_t entry, int64_t distance, Query& query) const {
  const StoredEntry& candidate = family_.entries[entry];
  bool holds = candidate.won <= query.loosest;
  bool is_tuned = true;
  for (size_t axis = 0; axis < bounds_.size(); ++axis) {
    const int64_t size = query.slots[family_.axes[axis]];
    const Span& span = spans_of(entry)[axis];
    holds &= size >= span.low && size <= span.high;
    is_tuned &= size == span.tuned;
    distance += span.tuned == 1 && size > 1 ? kBeyondOne : 0;
  }
  if (!holds || distance > query.best.distance || entry == query.best.entry) return;
  if (query.surcharge && !is_tuned) distance += (*query.surcharge)(entry);
  // Large sizes that differ may round to one float.
  const Rank rank{std::max<int64_t>(distance, is_tuned ? 0 : 1),
                  static_cast<int>(PrecisionClass::I8) - static_cast<int>(candidate.won), entry};
  if (rank > query.after && rank < query.best) query.best = rank;
}

// Nearest first, since that one mostly holds the shape, and then no other entry need be read.
void ShapeIndex::scan(size_t leaf, Query& query) const {
  std::array<int32_t, kLeafSize> keys{};
  const int32_t* points = &points_.data()[leaf * kLeafSize * dimensions_.size()];
  for (size_t d = 0; d < dimensions_.size(); ++d, points += kLeafSize) {
    for (size_t i = 0; i < kLeafSize; ++i) keys[i] += std::abs(points[i] - query.point[d]);
  }
  const size_t count = std::min(kLeafSize, order_.size() - leaf * kLeafSize);
  constexpr auto width = static_cast<int32_t>(kLeafSize);
  for (int32_t i = 0; i < width; ++i) keys[i] = keys[i] * width + i;
  std::fill(keys.begin() + static_cast<ptrdiff_t>(count), keys.end(), INT32_MAX);
  for (size_t visited = 0; visited < count; ++visited) {
    int32_t least = INT32_MAX;
    for (const int32_t candidate : keys) least = std::min(least, candidate);
    const auto key = static_cast<uint32_t>(least);
    const int64_t distance = static_cast<int64_t>(key / kLeafSize) + query.common_distance;
    if (distance > query.best.distance) return;
    consider(order_[leaf * kLeafSize + key % kLeafSize], distance, query);
    keys[key % kLeafSize] = INT32_MAX;
  }
}

void ShapeIndex::search(size_t node, size_t first_leaf, size_t leaves, int64_t least_distance, Query& query) const {
  if (leaves == 1) {
    scan(first_leaf, query);
    return;
  }
  const auto [dimension, at] = splits_[node];
  const int32_t beyond = dimensions_.empty() ? 0 : query.point[dimension] - at;
  const auto descend = [&](bool right, int64_t distance) {
    search(2 * node + (right ? 2 : 1), first_leaf + (right ? leaves / 2 : 0), (leaves + (right ? 1 : 0)) / 2, distance,
           query);
  };
  descend(beyond >= 0, least_distance);
  const int32_t before = query.outside[dimension];
  const int64_t other_side = least_distance - before + std::abs(beyond);
  if (other_side > query.best.distance || (beyond != 0 && std::abs(beyond) > reach_[dimension])) return;
  query.outside[dimension] = std::abs(beyond);
  descend(beyond < 0, other_side);
  query.outside[dimension] = before;
}

std::optional<ShapeIndex::Rank> ShapeIndex::nearest(const Slots& slots, PrecisionClass loosest,
                                                    const Surcharge& surcharge, const Rank& after) const {
  Query query{.slots = slots, .loosest = loosest, .after = after, .point = {}, .outside = {}};
  size_t dimension = 0;
  for (size_t axis = 0; axis < bounds_.size(); ++axis) {
    const int64_t size = slots[family_.axes[axis]];
    if (size < bounds_[axis].low || size > bounds_[axis].high) return std::nullopt;
    if (dimension < dimensions_.size() && dimensions_[dimension] == axis) {
      query.point[dimension++] = logarithm(size);
    } else if (const int32_t tuned = spans_of(0)[axis].tuned; size != tuned) {
      query.common_distance += std::abs(logarithm(size) - logarithm(tuned));
    }
  }
  const auto search_all = [&] {
    search(0, 0, (order_.size() + kLeafSize - 1) / kLeafSize, query.common_distance, query);
  };
  // Surcharges take long, and only the nearest entry's is needed if that is 0.
  if (after == Rank{}) {
    search_all();
    if (query.best.distance == INT64_MAX) return std::nullopt;
    const int32_t more = query.best.distance == 0 ? 0 : surcharge(query.best.entry);
    if (more == 0) return query.best;
    query.best.distance += more;
  }
  query.surcharge = &surcharge;
  search_all();
  return query.best.distance == INT64_MAX ? std::nullopt : std::optional(query.best);
}

}  // namespace vkb::lookup
