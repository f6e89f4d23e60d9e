#include "search/strategy.h"

#include <set>

#include "search/space_sampler.h"

namespace vkb {
namespace {

class RandomStrategy : public Strategy {
 public:
  RandomStrategy(std::vector<SearchSpace> spaces, uint64_t seed) {
    for (size_t space = 0; space < spaces.size(); ++space) {
      samplers_.emplace_back(std::move(spaces[space]), Random(seed, space));
    }
  }

  std::vector<Proposal> propose(size_t count) override {
    std::vector<Proposal> batch;
    size_t empty_turns = 0;
    while (batch.size() < count && empty_turns < samplers_.size()) {
      if (auto proposal = draw(turn_)) {
        batch.push_back(std::move(*proposal));
        empty_turns = 0;
      } else {
        ++empty_turns;
      }
      turn_ = (turn_ + 1) % samplers_.size();
    }
    return batch;
  }

  void observe(const Proposal& proposal, std::optional<double>) override { observed_.insert(proposal); }

  bool learns() const override { return false; }

 private:
  std::optional<Proposal> draw(size_t space) {
    while (auto point = samplers_[space].next()) {
      Proposal proposal{space, std::move(*point)};
      if (!observed_.contains(proposal)) return proposal;
    }
    return std::nullopt;
  }

  std::vector<SpaceSampler> samplers_;
  std::set<Proposal> observed_;
  size_t turn_ = 0;
};

}  // namespace

std::unique_ptr<Strategy> make_random_strategy(std::vector<SearchSpace> spaces, uint64_t seed) {
  return std::make_unique<RandomStrategy>(std::move(spaces), seed);
}

}  // namespace vkb
