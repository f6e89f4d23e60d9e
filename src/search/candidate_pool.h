#pragma once

#include <map>
#include <set>

#include "search/space_sampler.h"
#include "search/surrogate.h"

namespace vkb {

// The untried points that a model chooses among: all of a small space; of a large one, a sample and the neighbours of
// the best points.
class CandidatePool {
 public:
  struct Candidate {
    Point point;
    Surrogate::Probe probe;
    bool sampled = true;
  };

  CandidatePool(const SearchSpace& space, Random random);

  // Empty only when the space is used up.
  std::vector<Candidate>& candidates();

  // The point is never a candidate again.
  void retire(const Point& point);

  void add_neighbours(const Point& centre);
  void drop_neighbours();

 private:
  void remove(const Point& point);
  uint32_t nearby_index(size_t dimension, uint32_t index);

  SearchSpace space_;
  Random random_;
  SpaceSampler sampler_;
  std::vector<Candidate> candidates_;
  std::map<Point, size_t> positions_;
  std::set<Point> retired_;
  std::set<Point> centres_;
};

}  // namespace vkb
