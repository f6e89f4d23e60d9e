#include "search/space_sampler.h"

#include <numeric>

namespace vkb {

SpaceSampler::SpaceSampler(SearchSpace space, Random random)
    : space_(std::move(space)), key_(random.next()), counter_(space_.dimensions.size()) {
  for (const auto& values : space_.dimensions) {
    auto& indices = shuffled_indices_.emplace_back(values.size());
    std::iota(indices.begin(), indices.end(), 0U);
    random.shuffle(indices);
    finished_ |= values.empty();
  }
}

std::optional<Point> SpaceSampler::next() {
  Point point;
  for (size_t rejections = 0; !finished_ && rejections < kMaxRejections; ++rejections) {
    point = counter_;
    scramble(point);
    advance();
    if (!space_.allows || space_.allows(point)) return point;
  }
  finished_ = true;
  return std::nullopt;
}

// Shifts each index by a hash of those before it, forwards and backwards in turn. Every step can be undone, so distinct
// counters give distinct points, however many combinations there are.
void SpaceSampler::scramble(Point& point) const {
  constexpr uint64_t kPasses = 4;
  for (uint64_t pass = 0; pass < kPasses; ++pass) {
    uint64_t hash = Random(key_, pass).next();
    for (size_t step = 0; step < point.size(); ++step) {
      const size_t dimension = pass % 2 == 0 ? step : point.size() - 1 - step;
      const auto& indices = shuffled_indices_[dimension];
      if (indices.size() == 1) continue;
      point[dimension] = indices[(point[dimension] + (hash >> 32)) % indices.size()];
      hash = Random(hash, point[dimension]).next();
    }
  }
}

void SpaceSampler::advance() {
  ++tried_;
  for (size_t dimension = 0; dimension < counter_.size(); ++dimension) {
    if (++counter_[dimension] < shuffled_indices_[dimension].size()) return;
    counter_[dimension] = 0;
  }
  finished_ = true;
}

}  // namespace vkb
