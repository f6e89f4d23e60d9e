#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "base/outcome.h"

namespace vkb {

// Takes one fresh sample of a contender, with so many runs in it (0: let it choose).
using TakeSample = std::function<Outcome(size_t contender, uint32_t batch)>;
// Calls a function that may block.
using Wait = std::function<void(const std::function<void()>&)>;

// One sample of every contender per round, in an order that is shuffled anew each round, under Google Benchmark.
// samples_us[i] of every result is from round i. A contender that fails drops out with that outcome.
// The library has one list of benchmarks, so a call `wait`s for the end of any other thread's.
std::vector<Outcome> run_rounds(
    size_t contenders, size_t rounds, uint64_t seed, const TakeSample& take,
    const Wait& wait = [](const auto& block) { block(); });

// The fastest of the `eligible` results that are ok. An eligible incumbent stays unless, round by round, that one is
// faster by more than noise and more than a percent.
std::optional<size_t> pick_winner(const std::vector<Outcome>& results, const std::vector<size_t>& eligible,
                                  std::optional<size_t> incumbent);

}  // namespace vkb
