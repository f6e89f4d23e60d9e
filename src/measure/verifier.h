#pragma once

#include "measure/judge.h"
#include "measure/runner.h"
#include "measure/workspace.h"

namespace vkb {

// Runs a plan from poisoned buffers and checks all that it did: the output, the guards and the inputs.
class Verifier {
 public:
  Verifier(gpu::Device& device, Pipelines& pipelines, Workspace& workspace, Reference reference);

  Outcome check(const Plan& plan, const Tolerance& tolerance, const CheckRequest& request);
  // Judges what a run from poisoned buffers has left.
  Outcome judge_output(const Tolerance& tolerance);

  // Records `work`, if any, then looks at all but the output: says what was damaged, and mends it.
  std::optional<std::string> inspect(const Workspace::Setup& setup,
                                     const std::function<void(gpu::Commands&)>& work = {});

 private:
  Outcome judge_on_host(const Tolerance& tolerance, const BufferSet& buffers);
  Outcome check_once(const Workspace::Setup& setup, const Tolerance& tolerance, bool on_device, bool after_decoy);
  void record_checksums(gpu::Commands& commands) const;
  void record_comparison(gpu::Commands& commands, const Tolerance& tolerance, uint32_t start) const;
  std::vector<uint32_t> checksums() const;
  std::optional<std::string> damage(const BufferSet& buffers) const;
  std::optional<double> passing_nmse(const Tolerance& tolerance) const;
  bool upload_reference();
  double rms(size_t part) const;

  gpu::Device& device_;
  Workspace& workspace_;
  std::vector<Judge> further_;
  Judge judge_;
  gpu::Pipeline checksum_;
  gpu::Pipeline compare_;
  gpu::Buffer sums_;
  gpu::Buffer host_sums_;
  gpu::Buffer verdicts_;
  gpu::Buffer guards_;
  gpu::Buffer pieces_;
  gpu::Buffer values_;
  gpu::Buffer scales_;
  std::vector<uint32_t> pristine_checksums_;
};

}  // namespace vkb
