#pragma once

#include "layer/contest.h"
#include "layer/settings.h"
#include "layer/site.h"
#include "lookup/tuning.h"

namespace vkb::layer {

// A kind of binding beside those of vkbench_buffer_kind: the engine's own of that index.
inline constexpr uint32_t kEngineBinding = VKBENCH_SCRATCH + 1;

// A plan of a table, or the engine's own shader with other constants.
struct Substitute {
  std::string kernel;
  Config constants;  // Empty for a plan.
  Precision precision = Precision::F32;
  bool keeps_robustness = false;
  std::vector<vkbench_pass> passes = {};
  std::vector<const vkbench_pipeline*> pipelines = {};  // Made at its first run.
  std::vector<uint64_t> scratch_bytes = {};
  std::vector<uint32_t> source_bytes = {};
  int32_t in_place = -1;
  Preparations::Recipe preparation = {};
};

// A contest, with what `tune` has to know of it.
struct Heat {
  Contest contest;
  std::string shader;
  uint64_t digest = 0;
  std::string case_text;
  Precision precision = Precision::F32;
  std::vector<Config> constants;  // Of each substitute.
};

// What could replace a site's dispatches.
struct Offer {
  std::vector<Substitute> substitutes;
  std::shared_ptr<Heat> heat;  // Sites that differ only a little in their counts of tokens share one.
  std::string lack;            // Why there is no substitute.

  // The summary's counter of its calls, and the text that it is for.
  uint64_t* calls = nullptr;
  std::string outcome;
};

class Offers {
 public:
  // Throws if a table cannot be read.
  Offers(const Settings& settings, const vkbench_device& device);

  bool is_empty() const;
  Offer offer_for(const Site& site, const Dispatch& dispatch);
  const std::map<std::string, std::shared_ptr<Heat>>& heats() const { return heats_; }

 private:
  void add_plans(const Site& site, bool fused, Offer& offer, std::vector<Contest::Entrant>& entrants) const;
  std::vector<Config> constants_for(const Site& site) const;

  const Settings& settings_;
  std::vector<std::unique_ptr<lookup::Tuning>> tunings_;  // In a race, one for each table.
  std::map<std::string, std::shared_ptr<Heat>> heats_;
};

}  // namespace vkb::layer
