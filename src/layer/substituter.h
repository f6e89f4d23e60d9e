#pragma once

#include "layer/descriptor_sets.h"
#include "layer/offers.h"
#include "layer/scratch.h"
#include "layer/staging.h"
#include "layer/summary.h"
#include "layer/work.h"

namespace vkb::layer {

// Replaces dispatches by substitutes that have passed a check against them, and have beaten them, in place.
class Substituter final : public Work {
 public:
  Substituter(const Settings& settings, Gpu& gpu, const Objects& objects, std::optional<Offers> offers,
              std::string lack);

  void dispatch(Recording& recording, const std::shared_ptr<Site>& site, const std::function<void()>& engine) override;
  void settle(Recording& recording) override;
  void after_recordings_ended() override;
  void report(bool is_last) override;

 private:
  struct Operands {
    std::vector<Range> sources;
    std::vector<Range> bindings;  // The engine's own.
    Range result;
  };
  // One op as the engine does it: one dispatch, or one that writes parts and one that adds them up.
  struct Call {
    Recording& recording;
    Site& site;
    const Operands& operands;
    const std::function<void()>& engine;
  };

  // True if it was replaced.
  bool serve(const Call& call);
  const char* misfit(const Call& call, const Substitute& substitute) const;
  void take_turn(const Call& call, const Contest::Turn& turn);
  void check_substitute(const Call& call, Substitute& substitute,
                        const std::function<void(const Agreement&)>& conclude);
  // The call's operands, with a result of the layer's own that has room for `results` of them.
  Operands trial_operands(const Call& call, const Substitute& substitute, size_t results);
  void prepare(Substitute& substitute);
  void run(Recording& recording, const Site& site, const Substitute& substitute, const Operands& operands,
           bool may_share);
  void count(Site& site, const std::string& kernel, std::string_view reason);

  const Settings& settings_;
  Gpu& gpu_;
  const Objects& objects_;
  std::optional<Offers> offers_;
  std::string lack_;  // Why there are none.
  std::shared_ptr<DescriptorSets> sets_;
  Operands operands_;  // Of the dispatch in hand. Kept, so that none allocates.
  SharedSpace scratch_{gpu_};
  bool has_scratch_of_trials_ = false;
  SharedSpace trial_space_{gpu_};
  Staging staging_{gpu_, uint64_t{settings_.job == Job::Race ? 1024U : 256U} << 20};
  std::chrono::duration<double> building_{};  // Spent on the engine's shaders with other constants.
  Summary summary_;
  std::string report_path_ = new_report_path(settings_.folder);
};

}  // namespace vkb::layer
