#include "lookup/shape_index.h"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "lookup/fault.h"

namespace vkb::lookup {
namespace {

// A float's bits are a logarithm that is straight between powers of two, and the same on every machine.
int32_t logarithm(int64_t size) { return std::bit_cast<int32_t>(static_cast<float>(std::max<int64_t>(size, 1))); }

}  // namespace

struct ShapeIndex::Query {
  const Slots& slots;
  bool allow_f16;
  const Rank& after;
  Rank best;
  std::array<int32_t, kMaxSlots> point;
};

ShapeIndex::ShapeIndex(Family family, size_t slot_count) : family_(std::move(family)), reach_(family_.axes.size()) {
  const size_t axes = family_.axes.size();
  const auto is_slot = [&](uint8_t slot) { return slot < slot_count; };
  require_sound(axes <= kMaxSlots && std::ranges::all_of(family_.axes, is_slot) &&
                    std::ranges::all_of(family_.fixed_slots, is_slot) &&
                    family_.fixed_slots.size() == family_.fixed_values.size(),
                "a family does not fit its op");
  std::vector<int32_t> points;
  for (const Entry& entry : family_.entries) {
    require_sound(entry.spans.size() == axes, "a range does not fit its family");
    nodes_.push_back({static_cast<uint32_t>(nodes_.size())});
    for (size_t axis = 0; axis < axes; ++axis) {
      const Span& span = entry.spans[axis];
      const int32_t tuned = points.emplace_back(logarithm(span.tuned));
      reach_[axis] = std::max({reach_[axis], tuned - logarithm(span.low), logarithm(span.high) - tuned});
    }
  }
  if (axes > 0) build(0, nodes_.size(), points);
  points_.reserve(points.size());
  for (const Node& node : nodes_) {
    for (size_t axis = 0; axis < axes; ++axis) points_.push_back(points[node.entry * axes + axis]);
  }
}

void ShapeIndex::build(size_t begin, size_t end, const std::vector<int32_t>& points) {
  if (end - begin < 2) return;
  const size_t axes = reach_.size();
  // A sample is enough to find the widest axis.
  const size_t stride = (end - begin) / 8 | 1;
  uint32_t widest = 0;
  int32_t most = -1;
  for (uint32_t axis = 0; axis < axes; ++axis) {
    int32_t low = INT32_MAX;
    int32_t high = 0;
    for (size_t i = begin; i < end; i += stride) {
      low = std::min(low, points[nodes_[i].entry * axes + axis]);
      high = std::max(high, points[nodes_[i].entry * axes + axis]);
    }
    if (high - low > most) widest = axis;
    most = std::max(most, high - low);
  }
  const size_t middle = (begin + end) / 2;
  Node* nodes = nodes_.data();
  std::ranges::nth_element(nodes + begin, nodes + middle, nodes + end, {},
                           [&](const Node& node) { return points[node.entry * axes + widest]; });
  nodes_[middle].axis = widest;
  build(begin, middle, points);
  build(middle + 1, end, points);
}

bool ShapeIndex::includes(const Slots& slots) const {
  return std::ranges::equal(family_.fixed_slots, family_.fixed_values, {}, [&](uint8_t slot) { return slots[slot]; });
}

void ShapeIndex::consider(size_t node, Query& query) const {
  const size_t axes = reach_.size();
  int64_t distance = 0;
  for (size_t axis = 0; axis < axes; ++axis) distance += std::abs(points_[node * axes + axis] - query.point[axis]);
  if (distance > query.best.distance) return;
  const Entry& candidate = family_.entries[nodes_[node].entry];
  if (candidate.for_f16 && !query.allow_f16) return;
  for (size_t axis = 0; axis < axes; ++axis) {
    const int64_t size = query.slots[family_.axes[axis]];
    const Span& span = candidate.spans[axis];
    if (size < span.low || size > span.high) return;
    // Large sizes that differ may round to one float.
    if (size != span.tuned) distance = std::max<int64_t>(distance, 1);
  }
  const Rank rank{distance, !candidate.for_f16, nodes_[node].entry};
  if (rank > query.after && rank < query.best) query.best = rank;
}

void ShapeIndex::search(size_t begin, size_t end, Query& query) const {
  if (begin == end) return;
  const size_t middle = (begin + end) / 2;
  const uint32_t axis = nodes_[middle].axis;
  const int32_t beyond = reach_.empty() ? 0 : query.point[axis] - points_[middle * reach_.size() + axis];
  search(beyond < 0 ? begin : middle + 1, beyond < 0 ? middle : end, query);
  if (std::abs(beyond) > query.best.distance || (beyond != 0 && std::abs(beyond) > reach_[axis])) return;
  consider(middle, query);
  search(beyond < 0 ? middle + 1 : begin, beyond < 0 ? end : middle, query);
}

std::optional<ShapeIndex::Rank> ShapeIndex::nearest(const Slots& slots, bool allow_f16, const Rank& after) const {
  Query query{slots, allow_f16, after, {INT64_MAX}, {}};
  for (size_t axis = 0; axis < reach_.size(); ++axis) query.point[axis] = logarithm(slots[family_.axes[axis]]);
  search(0, nodes_.size(), query);
  return query.best.distance == INT64_MAX ? std::nullopt : std::optional(query.best);
}

}  // namespace vkb::lookup
