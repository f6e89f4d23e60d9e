#include "layer/profiler.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "base/json.h"
#include "base/statistics.h"

namespace vkb::layer {
namespace {

constexpr size_t kKeptTimes = 63;
constexpr size_t kMostRows = 20'000;
// About 150 MB of JSON, which Perfetto still opens.
constexpr uint64_t kMostTraced = 1'000'000;

}  // namespace

ProfileRow& Profiler::row_for(const Site& site, const Dispatch& dispatch) {
  const bool has_room = rows_.size() < kMostRows;
  std::string key = fmt::format("{} {}", site.shader->name, site.case_text);
  if (!site.is_op() && has_room) {
    key += fmt::format("{:x} {}", site.shader->digest, dispatch.groups);
    for (const Range& range : dispatch.ranges) key += fmt::format(" {}", range.size);
  }
  return rows_
      .try_emplace(
          key, ProfileRow{site.shader->name, site.case_text, site.precision, site.rule, dispatch.groups, rows_.size()})
      .first->second;
}

void Profiler::dispatch(Recording& recording, const std::shared_ptr<Site>& site, const std::function<void()>& engine) {
  site->scope.reset();
  if (!recording.can_time()) {
    ++untimed_;
    return engine();
  }
  if (!site->profile) site->profile = &row_for(*site, recording.bound);
  if (!site->fused_case.empty()) site->profile->fused_case = site->fused_case;
  const size_t before = recording.timestamp();
  engine();
  const size_t after = recording.timestamp();
  recording.when_done(
      [this, &row = *site->profile, before, after, family = recording.pool->family](std::span<const double> times) {
        const double time_us = times[after] - times[before];
        if (settings_.trace && traced_++ < kMostTraced)
          trace_ += fmt::format("{} {} {:.3f} {:.3f}\n", row.index, family, times[before], time_us);
        // The first call pays for cold caches and a lazy driver, so the second takes its place.
        const size_t place = row.calls == 0 ? 0 : (row.calls - 1) % kKeptTimes;
        row.latest_us.resize(std::max(row.latest_us.size(), place + 1));
        row.latest_us[place] = time_us;
        ++row.calls;
      });
}

void Profiler::report(bool /*is_last*/) {
  Json rows = Json::array();
  for (const auto& [key, row] : rows_) {
    if (row.calls == 0) continue;
    Json& entry = rows.emplace_back(Json{{"index", row.index},
                                         {"name", row.name},
                                         {"case", row.case_text},
                                         {"groups", row.groups},
                                         {"calls", row.calls},
                                         {"median_us", median(row.latest_us)}});
    if (!row.case_text.empty())
      entry.update({{"precision", name_of(row.precision)},
                    {"tokens", row.rule->tokens},
                    {"varies", row.rule->varies},
                    {"fused", row.fused_case}});
  }
  write_report(
      path_, gpu_.described(),
      {{"rows", std::move(rows)}, {"untimed", untimed_}, {"untraced", traced_ - std::min(traced_, kMostTraced)}});
  if (!trace_.empty())
    std::ofstream(std::filesystem::path(path_ + ".trace"), std::ios::app | std::ios::binary)
        << std::exchange(trace_, {});
}

}  // namespace vkb::layer
