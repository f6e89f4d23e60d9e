#pragma once

#include <optional>
#include <vector>

#include "base/random.h"
#include "search/strategy.h"

namespace vkb {

// Yields each allowed point of a space once, in a random order, without listing the space.
class SpaceSampler {
 public:
  // A space counts as used up after this many rejections in a row, which only a larger space can reach. Trying all of
  // 10^9 combinations that contradictory constraints reject would take an hour.
  static constexpr size_t kMaxRejections = size_t{1} << 22;

  SpaceSampler(SearchSpace space, Random random);

  std::optional<Point> next();

  bool finished() const { return finished_; }
  uint64_t combinations_tried() const { return tried_; }

 private:
  void scramble(Point& point) const;
  void advance();

  SearchSpace space_;
  std::vector<std::vector<uint32_t>> shuffled_indices_;
  uint64_t key_;
  Point counter_;
  uint64_t tried_ = 0;
  bool finished_ = false;
};

}  // namespace vkb
