#include "measure/sampling.h"

#include <algorithm>

namespace vkb {
namespace {

// Windows and amdgpu reset a GPU after two seconds.
constexpr double kMaxSubmissionUs = 40'000;
constexpr uint32_t kMaxPerSubmission = 32;
constexpr int kMaxInvalid = 8;

uint32_t clamp_count(double count, uint32_t most) { return static_cast<uint32_t>(std::clamp<double>(count, 1, most)); }

std::vector<double> valid_samples(uint32_t wanted, uint32_t batch, double batch_us, const TakeBatches& take) {
  std::vector<double> samples;
  for (int barren = 0; samples.size() < wanted && barren < kMaxInvalid;) {
    const size_t before = samples.size();
    const uint32_t fitting = clamp_count(kMaxSubmissionUs / batch_us, kMaxPerSubmission);
    for (const auto& time : take(batch, std::min(fitting, static_cast<uint32_t>(wanted - before)))) {
      if (!time) continue;
      samples.push_back(*time / batch);
      batch_us = *time;
    }
    barren = samples.size() == before ? barren + 1 : 0;
  }
  return samples;
}

}  // namespace

Outcome collect_samples(const TimingRequest& request, uint32_t max_batch, const TakeBatches& take) {
  Outcome outcome;
  outcome.batch = std::min(request.batch, max_batch);
  double batch_us = kMaxSubmissionUs;
  if (outcome.batch == 0) {
    auto probe = valid_samples(1, 1, batch_us, take);
    const auto hopeless = [&] {
      return request.hopeless_us > 0 && !probe.empty() && probe.back() > request.hopeless_us;
    };
    // One hiccup must not cost a good variant its place.
    if (hopeless()) probe = valid_samples(1, 1, batch_us, take);
    if (hopeless()) return {Status::Ok, "", 0, probe, 1};
    // A run shorter than the timer's tick gives equal stamps alone, and valid ones in a batch.
    const double run_us = probe.empty() ? request.sample_us / 64 : probe.back();
    outcome.batch = clamp_count(request.sample_us / run_us, max_batch);
    batch_us = probe.empty() ? batch_us : run_us * outcome.batch;
  }
  outcome.samples_us = valid_samples(request.samples, outcome.batch, batch_us, take);
  if (outcome.samples_us.size() < request.samples) return {Status::Skipped, "the driver's timestamps were invalid"};
  return outcome;
}

}  // namespace vkb
