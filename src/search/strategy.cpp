#include "search/strategy.h"

#include "base/error.h"
#include "base/text.h"
#include "search/space_sampler.h"

namespace vkb {
namespace {

bool fits_budget(const std::vector<SearchSpace>& spaces, size_t budget) {
  size_t allowed = 0;
  for (const auto& space : spaces) {
    SpaceSampler sampler(space, Random(0));
    while (sampler.next()) {
      if (++allowed > budget) return false;
    }
  }
  return true;
}

}  // namespace

std::vector<std::string> strategy_names() { return {"auto", "exhaustive", "model", "random"}; }

std::unique_ptr<Strategy> make_strategy(const std::string& name, std::vector<SearchSpace> spaces, size_t budget,
                                        uint64_t seed) {
  if (name == "exhaustive" || (name == "auto" && fits_budget(spaces, budget))) {
    // One fixed, scattered order: a sweep that is cut short has then seen more than a corner of each space.
    return make_random_strategy(std::move(spaces), 0);
  }
  if (name == "model" || name == "auto") return make_model_strategy(spaces, budget, seed);
  if (name == "random") return make_random_strategy(std::move(spaces), seed);
  throw input_error("{}", unknown_name("strategy", name, strategy_names()));
}

}  // namespace vkb
