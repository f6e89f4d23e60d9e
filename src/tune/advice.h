#pragma once

#include "core/statistics.h"
#include "store/database.h"
#include "tune/tuner.h"

namespace vkb {

// What the maintainer of an engine's shader should do with its constants.
struct Advice {
  enum class Verdict { Faster, Same, Slower, Unusable };

  // One configuration against the default, at one shape.
  struct Effect {
    Case shape;
    Config differences;  // From that shape's default.
    Verdict verdict = Verdict::Same;
    Estimate gain = {};  // The default's time over its own.
    std::string reason = {};
  };
  struct Change {
    Config config;
    std::vector<Effect> effects = {};
  };

  KernelPtr kernel;
  std::vector<std::pair<Case, Measured>> defaults = {};
  std::vector<Change> changes = {};     // Empty for "keep the default".
  std::set<std::string> fails_on = {};  // Kinds of input on which the default breaks its class.
};

std::string name_of(Advice::Verdict verdict);

// The fewest changes that come close to the best gain at every shape where there is one, the most useful first.
// Each change has an effect for the same shapes, in the same order.
std::vector<Advice::Change> worthwhile(std::vector<Advice::Change> changes);

// For each engine's kernel, holds the best configurations of all the cases against the default at every case, in fresh
// rounds. `how` gives the cache mode and the seed.
std::vector<Advice> advise(Workbench& bench, Database& database, const TuneSettings& settings, const Question& how,
                           const std::vector<CaseResult>& results);

}  // namespace vkb
