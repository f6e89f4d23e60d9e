#include "measure/heater.h"

#include <algorithm>
#include <bit>

#include "base/error.h"
#include "base/os.h"

namespace vkb {
namespace {

// About 40 microseconds at 2 GHz: long against the dispatch, short against a sample.
constexpr uint32_t kCanaryRounds = 4096;
constexpr uint32_t kBurnRounds = 16 * kCanaryRounds;
constexpr uint32_t kGroups = 128;
constexpr double kQuietSeconds = 0.003;
// Too short for the clock to fall. Each look afterwards costs the other program one burn, under a millisecond.
constexpr double kStandBackSeconds = 0.7;

}  // namespace

Heater::Heater(gpu::Device& device, Pipelines& pipelines, bool in_background)
    : device_(device), canary_(pipelines.harness("canary", 1)), sink_(device.allocate(sizeof(float))) {
  if (in_background) background_ = std::jthread([this](const std::stop_token& stop) { keep_warm(stop); });
}

void Heater::record(gpu::Commands& commands, uint32_t rounds) const {
  commands.dispatch(commands.bind(canary_, std::array{sink_}), std::array{rounds, std::bit_cast<uint32_t>(0.5F)},
                    {kGroups, 1, 1});
  commands.compute_barrier();
}

void Heater::burn() {
  device_.execute([&](gpu::Commands& commands) { record(commands, kBurnRounds); });
}

void Heater::heat(double seconds) {
  for (const double end = now_seconds() + seconds; now_seconds() < end;) burn();
}

double Heater::canary_us() {
  for (int attempt = 0; attempt < 10; ++attempt) {
    auto times = device_.execute([&](gpu::Commands& commands) {
      for (int reading = 0; reading < 3; ++reading) commands.timed([&] { record(commands, kCanaryRounds); });
    });
    std::erase(times, std::nullopt);
    std::ranges::sort(times);
    if (times.size() > 1) return times[1].value_or(0);
  }
  throw environment_error("the driver of {} returns invalid timestamps, so nothing can be timed", device_.info().name);
}

std::unique_lock<std::mutex> Heater::hold() {
  ++waiting_;
  std::unique_lock lock(turn_);
  --waiting_;
  last_request_ = now_seconds();
  return lock;
}

void Heater::keep_warm(const std::stop_token& stop) {
  double quickest = 1;
  double resume = 0;
  int delayed = 0;
  try {
    while (!stop.stop_requested()) {
      std::unique_lock lock(turn_, std::defer_lock);
      const double start = now_seconds();
      if ((polite_ && start < resume) || waiting_ > 0 || start - last_request_ < kQuietSeconds || !lock.try_lock()) {
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
        continue;
      }
      burn();
      const double took = now_seconds() - start;
      quickest = std::min(quickest, took);
      delayed = took > 2 * quickest ? delayed + 1 : 0;
      if (delayed >= 2) resume = now_seconds() + kStandBackSeconds;
    }
  } catch (const gpu::DeviceLost&) {
    // The next request meets the same loss, and reports it.
    return;
  }
}

}  // namespace vkb
