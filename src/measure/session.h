#pragma once

#include <filesystem>
#include <memory>

#include "measure/heater.h"
#include "measure/streams.h"
#include "measure/verifier.h"
#include "measure/watchdog.h"

namespace vkb {

// All that a worker process does with its device.
class Session {
 public:
  // `timing` starts heating at once, so that the device is hot when the first variant has been compiled.
  Session(int device_index, size_t jobs, bool timing, const std::vector<std::string>& hidden = {},
          bool is_alone = true);

  // Makes the inputs and the reference for the next load().
  void draw(const Problem& problem);
  void load(const Problem& problem);
  void prepare(std::vector<Plan> plans);
  Outcome check(const Plan& plan, const CheckRequest& request);
  Outcome time(const Plan& plan, const TimingRequest& request);
  Ceilings ceilings();
  std::vector<Built> build(const std::vector<Plan>& plans) { return pipelines_.build(plans); }
  void share_device(bool shared);
  // Runs the plan on FOLDER/src0.npy and so on.
  Outcome evaluate(const Plan& plan, const std::string& case_text, const std::filesystem::path& inputs,
                   const std::filesystem::path& output);

 private:
  std::unique_lock<std::mutex> hold_heater();
  Reference default_result(const Case& shape, const Tensors& sources);
  // Nothing if part of the result was not written.
  std::optional<Reference> results_of(Workspace& workspace, const Plan& plan);
  void ensure_timer();
  // An estimate, or 0 where no watchdog could object.
  double run_seconds(const Plan& plan);
  Outcome sample(const Plan& plan, TimingRequest request);

  gpu::Device device_;
  Pipelines pipelines_;
  Streams streams_;
  std::unique_ptr<Heater> heater_;
  std::unique_ptr<ClockGuard> clock_;
  bool has_timer_ = false;
  double longest_run_ = longest_run_seconds(device_.info());
  std::map<std::string, double> durations_;
  Problem problem_;
  const Op* op_ = nullptr;
  std::optional<std::pair<Tensors, Reference>> drawn_;
  std::unique_ptr<Workspace> workspace_;
  std::unique_ptr<Verifier> verifier_;
};

}  // namespace vkb
