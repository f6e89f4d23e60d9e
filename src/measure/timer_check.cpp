#include "measure/timer_check.h"

#include <fmt/format.h>

#include <bit>
#include <cmath>

#include "base/os.h"

namespace vkb {

bool clocks_agree(const std::function<TwoClocks(uint32_t amount)>& run) {
  constexpr double enough_us = 3000;
  constexpr uint32_t most_work = 1 << 20;
  constexpr int attempts = 12;
  constexpr double slack = 0.15;
  // The first run may compile.
  run(1);
  TwoClocks little = run(1);
  uint32_t amount = 4;
  // A busy machine only adds to the host's times, so the least of them tell.
  TwoClocks much = run(amount);
  for (int attempt = 0; attempt < attempts; ++attempt) {
    // In every attempt, since a pause of the host may have passed for work.
    while (amount < most_work && much.host < little.host + enough_us) much = run(amount *= 2);
    // The least work may be shorter than a tick.
    const double on_device = much.device.value_or(0) - little.device.value_or(0);
    const double on_host = much.host - little.host;
    if (on_host > 0 && std::abs(on_device / on_host - 1) <= slack) return true;
    if (const TwoClocks again = run(1); again.host < little.host) little = again;
    if (attempt % 4 == 3 && amount < most_work) much = run(amount *= 2);
    if (const TwoClocks again = run(amount); again.host < much.host || !much.device) much = again;
  }
  return false;
}

void choose_timer(gpu::Device& device, Pipelines& pipelines) {
  const gpu::Pipeline canary = pipelines.harness("canary", 1);
  const gpu::Buffer sink = device.allocate(sizeof(float));
  const auto run = [&](uint32_t amount) {
    // In several dispatches, since a driver may take its stamps only between its own batches.
    constexpr int dispatches = 8;
    const double start = now_seconds();
    const auto times = device.execute([&](gpu::Commands& commands) {
      const gpu::Commands::Bound bound = commands.bind(canary, std::array{sink});
      commands.timed([&] {
        for (int i = 0; i < dispatches; ++i) {
          commands.dispatch(bound, std::array{amount, std::bit_cast<uint32_t>(0.5F)}, {128, 1, 1});
          commands.compute_barrier();
        }
      });
    });
    return TwoClocks{times.front(), (now_seconds() - start) * 1e6};
  };
  if (clocks_agree(run)) return;
  device.time_on_host();
  fmt::print(stderr, "The timestamps of {} disagree with the host's clock, so the host times it, less finely.\n",
             device.info().name);
}

}  // namespace vkb
