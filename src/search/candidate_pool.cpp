#include "search/candidate_pool.h"

namespace vkb {
namespace {

constexpr size_t kSampleSize = 5000;
constexpr uint64_t kSampleEffort = 500'000;  // Combinations; about a second of checking constraints.
constexpr size_t kFewCandidates = 16;
constexpr size_t kNeighbours = 100;
constexpr size_t kNeighbourEffort = 4000;

}  // namespace

CandidatePool::CandidatePool(const SearchSpace& space, Random random)
    : space_(space), random_(random), sampler_(space, Random(random_.next())) {}

std::vector<CandidatePool::Candidate>& CandidatePool::candidates() {
  if (candidates_.size() >= kFewCandidates) return candidates_;
  const uint64_t effort_limit = sampler_.combinations_tried() + kSampleEffort;
  while (candidates_.size() < kSampleSize && (candidates_.empty() || sampler_.combinations_tried() < effort_limit)) {
    auto point = sampler_.next();
    if (!point) break;
    if (retired_.contains(*point)) continue;
    const auto [entry, is_new] = positions_.emplace(*point, candidates_.size());
    if (is_new) candidates_.push_back({std::move(*point), {}});
    candidates_[entry->second].sampled = true;
  }
  return candidates_;
}

void CandidatePool::retire(const Point& point) {
  retired_.insert(point);
  remove(point);
}

// Changes one to three dimensions: constraints often tie parameters together, so that no single change is allowed.
void CandidatePool::add_neighbours(const Point& centre) {
  if (candidates().empty() || sampler_.finished() || !centres_.insert(centre).second) return;
  const size_t wanted = candidates_.size() + kNeighbours;
  for (size_t attempt = 0; attempt < kNeighbourEffort && candidates_.size() < wanted; ++attempt) {
    Point point = centre;
    for (size_t change = 0; change <= attempt % 3; ++change) {
      const size_t dimension = random_.below(point.size());
      point[dimension] = nearby_index(dimension, point[dimension]);
    }
    if (retired_.contains(point) || positions_.contains(point) || (space_.allows && !space_.allows(point))) continue;
    positions_.emplace(point, candidates_.size());
    candidates_.push_back({std::move(point), {}, false});
  }
}

void CandidatePool::drop_neighbours() {
  centres_.clear();
  for (size_t position = candidates_.size(); position-- > 0;) {
    if (!candidates_[position].sampled) remove(candidates_[position].point);
  }
}

void CandidatePool::remove(const Point& point) {
  const auto removed = positions_.extract(point);
  if (!removed) return;
  if (const size_t position = removed.mapped(); position + 1 < candidates_.size()) {
    candidates_[position] = std::move(candidates_.back());
    positions_[candidates_[position].point] = position;
  }
  candidates_.pop_back();
}

// Half of the moves are short, or a dimension with many values would never be fine-tuned.
uint32_t CandidatePool::nearby_index(size_t dimension, uint32_t index) {
  const size_t count = space_.dimensions[dimension].size();
  if (random_.below(2) == 0) return static_cast<uint32_t>(random_.below(count));
  const size_t step = (1 + random_.below(2)) % count;
  return static_cast<uint32_t>((index + (random_.below(2) == 0 ? step : count - step)) % count);
}

}  // namespace vkb
