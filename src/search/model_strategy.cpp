#include "search/strategy.h"

#include <algorithm>

#include "search/search_math.h"
#include "search/space_search.h"

namespace vkb {
namespace {

constexpr size_t kShortestOpening = 3;
constexpr size_t kLongestOpening = 10;
constexpr double kLeastShare = 0.05;  // No space is given up: one may hide a single fast point.
constexpr double kAllFailedShare = 0.25;
constexpr double kLeastSpread = 0.5;

// A space's claim on the budget, where the leader's is 1. It falls with the space's lag, measured against how much the
// space may still improve: more if its times vary widely, less with each one seen.
double share(const std::vector<double>& times, double leading_time) {
  if (times.size() < kShortestOpening || leading_time == kFailedTime) return 1;
  const auto worked = std::ranges::lower_bound(times, kFailedTime) - times.begin();
  if (worked == 0) return kAllFailedShare;
  const double fastest = search_math::log(times.front());
  const double spread = kLeastSpread + search_math::log(times[worked - 1]) - fastest;
  const double reach = spread / std::sqrt(static_cast<double>(worked));
  return std::max(kLeastShare, search_math::exp((search_math::log(leading_time) - fastest) / reach));
}

class ModelStrategy : public Strategy {
 public:
  ModelStrategy(const std::vector<SearchSpace>& spaces, size_t budget, uint64_t seed) {
    // The random openings together take about a quarter of a small budget.
    const size_t opening =
        std::clamp<size_t>(budget / (4 * std::max<size_t>(spaces.size(), 1)), kShortestOpening, kLongestOpening);
    for (size_t space = 0; space < spaces.size(); ++space) {
      searches_.emplace_back(spaces[space], opening, Random(seed, space));
      open_spaces_.push_back(space);
    }
  }

  std::vector<Proposal> propose(size_t count) override {
    std::vector<Proposal> batch;
    while (batch.size() < count && !open_spaces_.empty()) {
      const auto neediest = neediest_space();
      if (auto point = searches_[*neediest].propose()) {
        batch.push_back({*neediest, std::move(*point)});
      } else {
        open_spaces_.erase(neediest);
      }
    }
    return batch;
  }

  void observe(const Proposal& proposal, std::optional<double> time) override {
    searches_.at(proposal.space).observe(proposal.point, time);
  }

 private:
  std::vector<size_t>::iterator neediest_space() {
    double leading_time = kFailedTime;
    for (const size_t space : open_spaces_) {
      const auto& times = searches_[space].times();
      if (!times.empty()) leading_time = std::min(leading_time, times.front());
    }
    return std::ranges::min_element(open_spaces_, {}, [&](size_t space) {
      return static_cast<double>(searches_[space].tried()) / share(searches_[space].times(), leading_time);
    });
  }

  std::vector<SpaceSearch> searches_;
  std::vector<size_t> open_spaces_;
};

}  // namespace

std::unique_ptr<Strategy> make_model_strategy(const std::vector<SearchSpace>& spaces, size_t budget, uint64_t seed) {
  return std::make_unique<ModelStrategy>(spaces, budget, seed);
}

}  // namespace vkb
