#include "layer/site.h"

#include <algorithm>

namespace vkb::layer {
namespace {

bool may_write(const Site& site, const Dispatch& dispatch, const Range& range) {
  if (site.rule) {
    // The binding may reach to the end of its buffer.
    const Range& bound = dispatch.ranges[site.rule->result];
    return (site.in_parts ? bound : bound.part(site.result.offset, site.result_bytes)).overlaps(range);
  }
  return std::ranges::any_of(dispatch.ranges, [&](const Range& bound) { return bound.overlaps(range); });
}

}  // namespace

void order_after_substitutes(const Site& site, Recording& recording) {
  const auto is_written = [&](const Range& range) { return may_write(site, recording.bound, range); };
  if (std::ranges::any_of(recording.pool->borrowed, is_written)) recording.barrier();
}

void follow_preparations(const Site& site, Recording& recording) {
  // An unknown shader may write through addresses.
  recording.preparations.forget_if(
      [&](const Range& range) { return !site.rule || may_write(site, recording.bound, range); });
}

void follow_conversion(const Site& site, Recording& recording) {
  CommandPool& pool = *recording.pool;
  const Dispatch& dispatch = recording.bound;
  const auto is_written = [&](const Range& range) { return may_write(site, dispatch, range); };
  if (pool.conversion && (is_written(pool.conversion->from) || is_written(pool.conversion->to)))
    pool.conversion.reset();
  if (site.converted_bytes == 0 || !recording.runs_once() || !recording.is_ordered()) return;
  const CommandPool::Conversion made{dispatch.ranges[0].part(0, site.converted_bytes),
                                     dispatch.ranges[1].part(0, site.result_bytes)};
  if (made.from.size <= dispatch.ranges[0].size && !made.from.overlaps(made.to)) pool.conversion = made;
}

bool can_fuse_with_lead(const Site& site, const Recording& recording) {
  const auto& lead = recording.lead;
  if (!site.rule || site.fed_bytes == 0 || !lead || !lead->is_past_barrier || lead->site->leading_keys.empty())
    return false;
  const bool is_fed =
      lead->result.size == site.fed_bytes && recording.bound.ranges[site.rule->fed].starts_with(lead->result);
  const auto is_written = [&](const Range& range) { return may_write(site, recording.bound, range); };
  return is_fed && std::ranges::none_of(lead->sources, is_written);
}

void follow_lead(const std::shared_ptr<Site>& site, Recording& recording, bool was_first) {
  auto& lead = recording.lead;
  const Dispatch& dispatch = recording.bound;
  const auto is_written = [&](const Range& range) { return may_write(*site, dispatch, range); };
  if (lead && (!lead->is_past_barrier || is_written(lead->result) || std::ranges::any_of(lead->sources, is_written)))
    lead.reset();
  if (!was_first || !site->rule || (site->leading_keys.empty() && site->converted_bytes == 0)) return;
  const Range result = dispatch.ranges[site->rule->result].part(site->result.offset, site->result_bytes);
  std::vector<Range> sources;
  sources.reserve(site->sources.size());
  find_sources(*site, recording, sources);
  if (!site->is_op()) sources.push_back(dispatch.ranges[0]);
  if (std::ranges::none_of(sources, is_written)) lead = {site, std::move(sources), result};
}

void find_sources(const Site& site, const Recording& recording, std::vector<Range>& sources) {
  sources.clear();
  for (const auto& place : site.sources) {
    if (place && place->binding == Site::kOfLead) break;
    Range& source = sources.emplace_back();
    if (!place) continue;
    const bool is_converted = site.reads_conversion && place->binding == site.rule->may_be_converted;
    const Range& bound = is_converted ? recording.pool->conversion->from : recording.bound.ranges[place->binding];
    source = bound.part(place->offset, bound.size - std::min(bound.size, place->offset));
  }
  if (!site.fused_case.empty())
    sources.insert(sources.end(), recording.lead->sources.begin(), recording.lead->sources.end());
}

}  // namespace vkb::layer
