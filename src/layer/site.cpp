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

std::vector<Range> sources_of(const Site& site, const Recording& recording) {
  std::vector<Range> sources;
  sources.reserve(site.sources.size());
  for (const auto& place : site.sources) {
    Range& source = sources.emplace_back();
    if (!place) continue;
    const bool is_converted = site.reads_conversion && place->binding == site.rule->may_be_converted;
    const Range& bound = is_converted ? recording.pool->conversion->from : recording.bound.ranges[place->binding];
    source = bound.part(place->offset, bound.size - std::min(bound.size, place->offset));
  }
  return sources;
}

}  // namespace vkb::layer
