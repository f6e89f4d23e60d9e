#pragma once

#include <limits>
#include <map>

#include "search/candidate_pool.h"
#include "search/surrogate.h"

namespace vkb {

inline constexpr double kFailedTime = std::numeric_limits<double>::infinity();

// The model-based search of one space: random points at first, then those that promise the most improvement.
class SpaceSearch {
 public:
  // The model takes over once `opening` points are observed and one of them has worked.
  SpaceSearch(const SearchSpace& space, size_t opening, Random random);

  // None when the space is used up.
  std::optional<Point> propose();
  void observe(const Point& point, std::optional<double> time);

  // Points proposed or observed.
  size_t tried() const { return trials_.size(); }

  // The observed times in ascending order, failures last.
  const std::vector<double>& times() const { return times_; }

 private:
  struct Trial {
    Point point;
    std::optional<double> time;  // None until it is observed.
  };

  size_t trial_of(const Point& point);
  Point random_candidate();
  Point most_promising_candidate();
  void update_model();
  void refit(const std::vector<size_t>& ranking);
  double score(double time) const;

  std::vector<std::vector<double>> dimensions_;
  size_t opening_;
  Random random_;
  CandidatePool pool_;
  Surrogate surrogate_;

  std::vector<Trial> trials_;
  std::map<Point, size_t> trial_numbers_;
  std::vector<double> times_;

  std::vector<size_t> modelled_trials_;  // In the surrogate's order.
  size_t trials_offered_to_model_ = 0;
  size_t next_fit_ = 0;
  bool scores_changed_ = false;
};

}  // namespace vkb
