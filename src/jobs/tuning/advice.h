#pragma once

#include "base/statistics.h"
#include "jobs/tuning/tuner.h"
#include "store/database.h"

namespace vkb {

// The fewest changes that come close to the best gain at every shape where there is one, the most useful first.
// Each change has an effect for the same shapes, in the same order.
std::vector<Advice::Change> worthwhile(std::vector<Advice::Change> changes);

// For each engine's kernel, holds the best configurations of all the cases against the default at every case, in fresh
// rounds. `how` gives the cache mode and the seed.
std::vector<Advice> advise(Workbench& bench, Database& database, const TuneSettings& settings, const Question& how,
                           const std::vector<CaseResult>& results);

}  // namespace vkb
