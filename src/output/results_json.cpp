#include "output/results_json.h"

#include "base/json.h"
#include "base/statistics.h"
#include "output/run_report.h"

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

Json result_json(const HistoryPoint& result) {
  Json json{{"kernel", result.kernel},          {"config", result.parameters()}, {"source_hash", result.source_hash},
            {"status", name_of(result.status)}, {"reason", result.reason},       {"verified", result.verified}};
  if (result.ok()) json["nmse"] = result.verified == kUnverified ? Json() : Json(result.nmse);
  if (result.timing.time_us > 0)
    json.update({{"ci_us", {result.timing.low_us, result.timing.high_us}}, {"canary", result.canary}});
  return json;
}

Json variant_json(const Measured& variant) {
  const HistoryPoint result = result_of(variant);
  Json json = result_json(result);
  json["precision"] = name_of(variant.precision);
  if (result.ok()) json["overflows"] = false;
  if (!result.ok()) json.erase("verified");
  if (result.timing.time_us > 0) json["median_us"] = result.timing.time_us;
  return json;
}

std::string json_document(Json fields) {
  fields["schema"] = kJsonSchema;
  return to_json_text(fields, 2) + "\n";
}

Json results_json(const RunReport& report, bool timed) {
  const auto or_null = [](const std::optional<Measured>& variant) { return variant ? variant_json(*variant) : Json(); };
  Json json{{"device", device_json(report.device)}, {"results", Json::array()}};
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
