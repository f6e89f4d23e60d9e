#include "measure/watchdog.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "base/embedded.h"
#include "plan/reflect.h"

namespace vkb {
namespace {

// A user's dispatch of fewer may draw its work from a queue, or wait for all its workgroups.
constexpr uint64_t kManyGroups = 1024;
constexpr uint64_t kFirstShare = 64;
// A rough estimate above this share of the limit would leave the later passes too little.
constexpr double kRoughShare = 0.125;
constexpr double kLargestGrowth = 16;

uint64_t count_of(const std::array<uint32_t, 3>& groups) { return uint64_t{groups[0]} * groups[1] * groups[2]; }

// From the slowest axis down, which keeps the shape of the rest.
std::array<uint32_t, 3> shrunk(std::array<uint32_t, 3> groups, uint64_t wanted) {
  for (const size_t axis : {2, 1, 0})
    groups.at(axis) =
        static_cast<uint32_t>(std::clamp<uint64_t>(wanted / (count_of(groups) / groups.at(axis)), 1, groups.at(axis)));
  return groups;
}

}  // namespace

bool may_share_out_work(const Pass& pass) {
  const auto built_in = embedded_files().find(pass.shader);
  if (built_in == embedded_files().end())
    return count_of(pass.groups) < kManyGroups || reflect(pass.program).counts_groups;
  return built_in->second.find("gl_NumWorkGroups") != std::string_view::npos;
}

double longest_run_seconds(const DeviceInfo& device) {
  if (device.is_cpu()) return std::numeric_limits<double>::infinity();
  constexpr int64_t qualcomm = 0x5143;
  constexpr int64_t intel = 0x8086;
  const int64_t vendor = device.property("vendor_id");
  const double watchdog = vendor == qualcomm ? 0.5 : vendor == intel ? 0.64 : 2;
  return watchdog / 3;
}

double estimate_seconds(uint64_t groups, double limit, const std::function<double(uint64_t groups)>& run) {
  for (uint64_t tried = std::max<uint64_t>(1, groups / kFirstShare);;) {
    const double seconds = run(tried);
    // Too much while so few leave the GPU part idle.
    const double whole = seconds * static_cast<double>(groups) / static_cast<double>(tried);
    const double growth = std::min(limit / seconds, kLargestGrowth);
    if (whole <= kRoughShare * limit || tried == groups || growth < 2) return whole;
    tried = std::min(groups, static_cast<uint64_t>(static_cast<double>(tried) * growth));
  }
}

double estimate_seconds(gpu::Device& device, Workspace& workspace, const Plan& plan, double limit,
                        const std::function<void(gpu::Commands&)>& prepare) {
  // Each pass after those before it, whose results it may need to find its work.
  Plan start = plan;
  start.passes.clear();
  double total = 0;
  for (const Pass& pass : plan.passes) {
    start.passes.push_back(pass);
    const Workspace::Setup setup = workspace.set_up(start);
    const auto run = [&](uint64_t groups) {
      const auto part = start.passes.back().groups = shrunk(pass.groups, groups);
      const auto times = device.execute([&](gpu::Commands& commands) {
        workspace.reset(commands, start, setup.buffers);
        if (prepare) prepare(commands);
        const BoundPlan bound = workspace.bind(commands, setup, setup.buffers);
        bound.load_images();
        for (size_t i = 0; i + 1 < start.passes.size(); ++i) bound.dispatch(i);
        commands.timed([&] { bound.dispatch(start.passes.size() - 1); });
      });
      return times.front().value_or(1) * 1e-6 * static_cast<double>(groups) / static_cast<double>(count_of(part));
    };
    total += may_share_out_work(pass) ? run(count_of(pass.groups))
                                      : estimate_seconds(count_of(pass.groups), limit - total, run);
    start.passes.back().groups = pass.groups;
    if (total > limit) break;
  }
  return total;
}

Outcome too_long(double seconds) {
  return {
      Status::Skipped,
      fmt::format("a run would take {:.2g} s or more, which is too near the time at which the driver resets the GPU",
                  seconds)};
}

}  // namespace vkb
