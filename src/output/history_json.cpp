#include "output/history_json.h"

#include "base/json.h"
#include "output/results_json.h"

namespace vkb {
namespace {

Json if_positive(double value) { return value > 0 ? Json(value) : Json(); }

Json run_json(const HistoryRun& run) {
  return {{"run", run.token}, {"label", run.label}, {"commit", run.commit}, {"started", run.started}};
}

Json key_json(const SeriesKey& key) {
  return {{"case", key.case_text}, {"precision", name_of(key.precision)}, {"cache", name_of(key.cache)}};
}

Json series_json(const SeriesKey& key, const HistoryRun& run) {
  Json json = key_json(key);
  json.update({{"device", run.device_name}, {"device_key", key.device_key}});
  return json;
}

Json point_json(const HistoryPoint& point) {
  Json json = result_json(point);
  json["time_us"] = if_positive(point.timing.time_us);
  if (point.ok()) json["restarts"] = point.timing.restarts;
  return json;
}

Json side_json(const std::optional<HistoryPoint>& point) {
  if (!point) return nullptr;
  Json json = point_json(*point);
  json.update(run_json(*point->run));
  json.update({{"driver", point->run->driver}, {"compiler", point->run->compiler}});
  return json;
}

Json changes_json(const std::vector<Change>& changes) {
  Json listed = Json::array();
  for (const Change& change : changes)
    listed.push_back({{"what", change.what}, {"old", change.before}, {"new", change.after}});
  return listed;
}

Json step_json(const Step& step) {
  Json json = run_json(*step.run);
  json.update({{"old_us", step.before_us},
               {"new_us", step.after_us},
               {"ratio", step.after_us / step.before_us},
               {"gradual", step.gradual},
               {"changes", changes_json(step.changes)}});
  return json;
}

}  // namespace

std::string bench_json(const HistoryRun& run, const DeviceInfo& device, const Snapshot& points) {
  Json json = run_json(run);
  json.update({{"device", device_json(device)}, {"compiler", run.compiler}, {"results", Json::array()}});
  for (const auto& [key, point] : points) {
    Json& entry = json["results"].emplace_back(key_json(key));
    entry.update(point_json(point));
    entry["samples_us"] = point.samples_us;
  }
  return json_document(std::move(json));
}

std::string comparison_json(const Comparison& comparison) {
  Json results = Json::array();
  for (const Compared& result : comparison.results) {
    const Judgement& judgement = result.judgement;
    const auto& ratio = judgement.ratio;
    results.emplace_back(series_json(result.key, *result.latest().run))
        .update({{"verdict", name_of(judgement.verdict)},
                 {"ratio", ratio ? Json(ratio->value) : Json()},
                 {"ci", ratio ? Json{ratio->low, ratio->high} : Json()},
                 {"old_us", if_positive(judgement.old_us)},
                 {"new_us", if_positive(result.after ? result.after->timing.time_us : 0)},
                 {"detectable", if_positive(judgement.detectable)},
                 {"reason", judgement.reason},
                 {"old", side_json(result.before)},
                 {"new", side_json(result.after)},
                 {"changes", changes_json(result.changes)},
                 {"step", result.step ? step_json(*result.step) : Json()}});
  }
  Json absent = Json::array();
  for (const auto& [run, cache, cases] : comparison.absent) {
    absent.push_back({{"device", run->device_name},
                      {"device_key", run->device_key},
                      {"cache", name_of(cache)},
                      {"cases", cases},
                      {"label", run->label}});
  }
  return json_document({{"absent", std::move(absent)},
                        {"old", comparison.old_name.empty() ? Json() : Json(comparison.old_name)},
                        {"new", comparison.new_name},
                        {"threshold", comparison.threshold},
                        {"confidence", 1 - kRisk},
                        {"passed", !comparison.has_alarm()},
                        {"results", std::move(results)}});
}

std::string steps_json(const std::vector<Step>& steps) {
  Json listed = Json::array();
  for (const Step& step : steps) listed.emplace_back(series_json(step.key, *step.run)).update(step_json(step));
  return json_document({{"steps", std::move(listed)}});
}

std::string import_json(const std::vector<Imported>& imported) {
  Json listed = Json::array();
  for (const Imported& one : imported) {
    listed.emplace_back(run_json(one.run))
        .update(
            {{"device", one.run.device_name}, {"cases", one.cases}, {"added", one.added}, {"verified", kUnverified}});
  }
  return json_document({{"runs", std::move(listed)}});
}

std::string written_json(const std::string& format, const std::string& path, size_t bytes) {
  return json_document({{"format", format}, {"output", path}, {"bytes", bytes}});
}

}  // namespace vkb
