#include "search/point_similarity.h"

#include <algorithm>
#include <numeric>

#include "search/search_math.h"

namespace vkb {
namespace {

// Twice the distance in order, plus one if only one of the values is round.
size_t separation(uint32_t left, uint32_t right) {
  const int distance = std::abs(static_cast<int>(left >> 1) - static_cast<int>(right >> 1));
  return 2 * static_cast<size_t>(distance) + ((left ^ right) & 1);
}

}  // namespace

bool is_round(double value) {
  int exponent = 0;
  return value == 0 || (value >= 1 && std::frexp(value, &exponent) == 0.5);
}

PointSimilarity::PointSimilarity(const std::vector<std::vector<double>>& dimensions) {
  for (size_t dimension = 0; dimension < dimensions.size(); ++dimension) {
    const auto& values = dimensions[dimension];
    if (values.size() < 2) continue;
    std::vector<uint32_t> ascending(values.size());
    std::iota(ascending.begin(), ascending.end(), 0U);
    std::ranges::sort(ascending, {}, [&](uint32_t index) { return std::pair(values[index], index); });

    Axis& axis = axes_.emplace_back();
    axis.dimension = dimension;
    axis.feature_of_index.resize(values.size());
    for (uint32_t position = 0; position < values.size(); ++position) {
      const uint32_t index = ascending[position];
      axis.feature_of_index[index] = 2 * position + (values.size() > 2 && is_round(values[index]) ? 1 : 0);
      const double distance = position / static_cast<double>(values.size() - 1);
      // Between just two values the other differences would only repeat this one.
      const double far = values.size() > 2 ? distance : 0;
      const double differs = position > 0 ? 1 : 0;
      axis.differences.push_back({far, differs, 0});
      axis.differences.push_back({far, differs, 1});
    }
  }
  set_weights(typical_weights());
}

PointSimilarity::Features PointSimilarity::features(const Point& point) const {
  Features result;
  result.reserve(axes_.size());
  for (const Axis& axis : axes_) result.push_back(axis.feature_of_index[point[axis.dimension]]);
  return result;
}

double PointSimilarity::operator()(const Features& left, const Features& right) const {
  double product = 1;
  for (size_t i = 0; i < axes_.size(); ++i) product *= axes_[i].similarity[separation(left[i], right[i])];
  return product;
}

std::vector<double> PointSimilarity::typical_weights() const {
  std::vector<double> weights;
  for (const Axis& axis : axes_) {
    const bool is_switch = axis.feature_of_index.size() == 2;
    for (const double weight : {0.5, is_switch ? 0.25 : 0.1, 0.2}) weights.push_back(weight);
  }
  return weights;
}

void PointSimilarity::set_weights(const std::vector<double>& weights) {
  for (size_t i = 0; i < axes_.size(); ++i) {
    axes_[i].similarity.clear();
    for (const auto& differences : axes_[i].differences) {
      const double distance = search_math::dot(differences.data(), &weights[i * kDifferences], kDifferences);
      axes_[i].similarity.push_back(search_math::exp(-distance));
    }
  }
}

void PointSimilarity::add_differences(const Features& left, const Features& right, double factor,
                                      std::vector<double>& sums) const {
  for (size_t i = 0; i < axes_.size(); ++i) {
    const auto& differences = axes_[i].differences[separation(left[i], right[i])];
    for (size_t kind = 0; kind < kDifferences; ++kind) sums[i * kDifferences + kind] += factor * differences[kind];
  }
}

}  // namespace vkb
