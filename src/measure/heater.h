#pragma once

#include <atomic>
#include <mutex>
#include <thread>

#include "measure/clock_guard.h"
#include "measure/pipelines.h"
#include "measure/vulkan/device.h"

namespace vkb {

// Runs the canary kernel: on request, and if asked to, in the background while the CPU compiles or computes a
// reference.
class Heater final : public Clock {
 public:
  Heater(gpu::Device& device, Pipelines& pipelines, bool in_background);

  void heat(double seconds) override;
  double canary_us() override;

  // No background work starts while the lock is held, or for a moment after: a request usually follows another.
  std::unique_lock<std::mutex> hold();
  // A polite heater stands back whenever another program works on the device.
  void set_polite(bool polite) { polite_ = polite; }

 private:
  void record(gpu::Commands& commands, uint32_t rounds) const;
  void burn();
  void keep_warm(const std::stop_token& stop);

  gpu::Device& device_;
  gpu::Pipeline canary_;
  gpu::Buffer sink_;
  std::mutex turn_;
  std::atomic<bool> polite_ = false;
  std::atomic<int> waiting_ = 0;
  std::atomic<double> last_request_ = 0;
  std::jthread background_;
};

}  // namespace vkb
