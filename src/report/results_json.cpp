#include "report/results_json.h"

#include "core/json.h"
#include "core/statistics.h"
#include "report/registers.h"

namespace vkb {

namespace {

Json advice_json(const Advice& advice) {
  Json json{
      {"kernel", advice.kernel->name}, {"engine", advice.kernel->engine}, {"keep_default", advice.changes.empty()},
      {"fails_on", advice.fails_on},   {"defaults", Json::array()},       {"changes", Json::array()}};
  for (const auto& [shape, measured] : advice.defaults)
    json["defaults"].emplace_back(variant_json(measured))["case"] = shape.text();
  for (const Advice::Change& change : advice.changes) {
    Json shapes = Json::array();
    for (const Advice::Effect& effect : change.effects) {
      Json& added = shapes.emplace_back(Json{{"case", effect.shape.text()},
                                             {"verdict", name_of(effect.verdict)},
                                             {"set", effect.differences},
                                             {"reason", effect.reason}});
      if (effect.gain.median > 0)
        added.update({{"gain", effect.gain.median}, {"ci", {effect.gain.low, effect.gain.high}}});
    }
    json["changes"].push_back({{"config", change.config}, {"cases", shapes}});
  }
  return json;
}

}  // namespace

Json device_json(const DeviceInfo& device) {
  Json json = device;
  json["key"] = device.key();
  return json;
}

Json variant_json(const Measured& variant) {
  const Outcome& outcome = variant.outcome;
  Json json{{"kernel", variant.kernel->name},
            {"config", variant.config},
            {"precision", name_of(variant.precision)},
            {"status", name_of(outcome.status)},
            {"reason", outcome.reason}};
  if (outcome.ok()) {
    json.update({{"nmse", outcome.nmse},
                 {"overflows", false},
                 {"verified", variant.kernel->has_reference ? "reference" : "default"}});
  }
  if (!outcome.samples_us.empty()) {
    const Estimate time = estimate_median(outcome.samples_us);
    json.update({{"median_us", time.median}, {"ci_us", {time.low, time.high}}, {"canary", outcome.canary}});
  }
  return json;
}

Json results_json(const RunReport& report, bool timed) {
  const auto or_null = [](const std::optional<Measured>& variant) { return variant ? variant_json(*variant) : Json(); };
  Json json{{"schema", kJsonSchema}, {"device", device_json(report.device)}, {"results", Json::array()}};
  if (timed) json.update({{"cache", name_of(report.cache)}, {"ceilings", report.ceilings}});
  for (const CaseResult& result : report.results) {
    Json entry{{"case", result.shape.text()}, {"precision", name_of(result.precision)}, {"variants", Json::array()}};
    for (const Measured& variant : result.variants) {
      Json& added = entry["variants"].emplace_back(variant_json(variant));
      if (timed) added.emplace("median_us", nullptr);
    }
    if (timed) {
      entry.update({{"baseline", or_null(result.baseline)},
                    {"best", or_null(result.best)},
                    {"up_to_date", result.up_to_date},
                    {"cut_short", result.cut_short}});
      if (result.stored) entry["stored"] = variant_json(*result.stored);
    }
    if (result.best) {
      const Throughput rate = throughput(result.shape, median(result.best->outcome.samples_us), report.ceilings);
      entry["best"].update({{"bytes_per_s", rate.bytes_per_s}, {"flops", rate.flops}, {"ceiling_share", rate.share}});
      if (const auto use = register_use(result.statistics)) {
        entry["best"].update(
            {{"registers", use->registers}, {"spilled", use->spilled}, {"statistics", result.statistics}});
      }
    }
    json["results"].push_back(std::move(entry));
  }
  for (const Advice& advice : report.advice) json["advice"].push_back(advice_json(advice));
  return json;
}

}  // namespace vkb
