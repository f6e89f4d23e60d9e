#pragma once

#include <array>
#include <vector>

#include "search/strategy.h"

namespace vkb {

// Zero or a power of two. Subgroups, vectors and cache lines come in such sizes, so these values often behave alike.
bool is_round(double value);

// How alike two points of a space are expected to perform, from 0 to 1: exp(-sum of weight * difference). A dimension
// has three differences: how far apart the values are in order, whether they differ at all, and whether only one is
// round.
class PointSimilarity {
 public:
  // For each dimension that has a choice: twice the value's position in ascending order, plus one if it is round.
  using Features = std::vector<uint32_t>;

  explicit PointSimilarity(const std::vector<std::vector<double>>& dimensions);

  Features features(const Point& point) const;
  double operator()(const Features& left, const Features& right) const;

  std::vector<double> typical_weights() const;
  void set_weights(const std::vector<double>& weights);

  // Adds `factor` times each difference between two points to the sum for that difference's weight.
  void add_differences(const Features& left, const Features& right, double factor, std::vector<double>& sums) const;

 private:
  static constexpr size_t kDifferences = 3;

  // Both tables are indexed by `separation`, so their size is linear in the number of values.
  struct Axis {
    size_t dimension = 0;
    std::vector<uint32_t> feature_of_index;
    std::vector<std::array<double, kDifferences>> differences;
    std::vector<double> similarity;
  };

  std::vector<Axis> axes_;
};

}  // namespace vkb
