#include "output/dashboard/page_data.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "base/version.h"
#include "ops/registry.h"
#include "output/profile.h"
#include "output/results_text.h"

namespace vkb {
namespace {

constexpr size_t kSparklinePoints = 40;

// To five digits, which is finer than any interval and a third of the bytes.
double rounded(double value) {
  if (value <= 0 || !std::isfinite(value)) return value;
  const double exponent = 4 - std::floor(std::log10(value));
  const double scale = std::pow(10, std::abs(exponent));
  if (!std::isfinite(scale)) return value;
  return exponent < 0 ? std::round(value / scale) * scale : std::round(value * scale) / scale;
}

Json time_or_null(const HistoryPoint& point, double Timing::* member) {
  return point.ok() ? Json(rounded(point.timing.*member)) : Json();
}

Json changes_json(const std::vector<Change>& changes) {
  Json list = Json::array();
  for (const Change& change : changes) list.push_back(Json::array({change.what, change.before, change.after}));
  return list;
}

Json levels_json(const Trend& trend) {
  Json list = Json::array();
  for (const Level& level : trend.levels) {
    list.push_back({{"begin", level.begin},
                    {"end", level.end},
                    {"us", rounded(level.time_us)},
                    {"low", rounded(level.low_us)},
                    {"high", rounded(level.high_us)},
                    {"ratio", rounded(level.ratio)},
                    {"gradual", level.gradual},
                    {"changes", list.empty() ? Json::array() : changes_json(trend.steps.at(list.size() - 1).changes)}});
  }
  return list;
}

// How many points failed, and the last of them; null if none did.
Json failed_json(const std::vector<HistoryPoint>& points) {
  const auto failed = [](const HistoryPoint& point) { return !point.ok() && point.status != Status::Skipped; };
  const auto last = std::find_if(points.rbegin(), points.rend(), failed);
  if (last == points.rend()) return {};
  return {{"count", std::ranges::count_if(points, failed)},
          {"label", last->run->label},
          {"started", last->run->started},
          {"status", name_of(last->status)},
          {"reason", last->reason}};
}

// Times are columns. What seldom changes is listed only where it does.
Json series_json(const Trend& trend, const std::map<const HistoryRun*, size_t>& run_numbers) {
  Json runs = Json::array();
  Json times = Json::array();
  Json lows = Json::array();
  Json highs = Json::array();
  Json events = Json::array();
  const std::vector<HistoryPoint>& points = trend.series.points;
  for (size_t i = 0; i < points.size(); ++i) {
    const HistoryPoint& point = points[i];
    runs.push_back(run_numbers.at(point.run.get()));
    times.push_back(time_or_null(point, &Timing::time_us));
    lows.push_back(time_or_null(point, &Timing::low_us));
    highs.push_back(time_or_null(point, &Timing::high_us));

    Json event;
    const HistoryPoint& before = points[i == 0 ? 0 : i - 1];
    if (i == 0 || before.kernel != point.kernel || before.config != point.config) event["variant"] = point.variant();
    if (i == 0 || before.verified != point.verified) event["verified"] = point.verified;
    if (const auto changes = changes_between(before, point); !changes.empty()) event["changes"] = changes_json(changes);
    if (!point.ok()) event.update({{"status", name_of(point.status)}, {"reason", point.reason}});
    if (!point.accepted.empty()) event["accepted"] = point.accepted;
    if (point.canary > kSlowCanary) event["canary"] = rounded(point.canary);
    if (!event.is_null()) events.push_back({i, std::move(event)});
  }
  return {{"runs", std::move(runs)},  {"us", std::move(times)},      {"low", std::move(lows)},
          {"high", std::move(highs)}, {"events", std::move(events)}, {"levels", levels_json(trend)}};
}

Json variants_json(const std::vector<SurveyedVariant>& variants, const std::string& driver) {
  Json kernels = Json::object();
  for (const SurveyedVariant& variant : variants) {
    Json& kernel = kernels[variant.kernel];
    Json& names = kernel["parameters"];
    if (names.is_null()) names = Json::array();
    Json values = Json::array();
    for (const auto& [name, value] : variant.parameters()) {
      const auto place = static_cast<size_t>(std::find(names.begin(), names.end(), name) - names.begin());
      names[place] = name;
      values[place] = value;
    }
    Json facts = Json::object();
    if (!variant.ok()) facts.update({{"status", name_of(variant.status)}, {"reason", variant.reason}});
    if (variant.ok() && variant.cache != CacheMode::Warm) facts["cache"] = name_of(variant.cache);
    if (variant.ok() && variant.stage == Stage::Confirm) {
      facts.update(
          {{"confirmed", true}, {"low", rounded(variant.timing.low_us)}, {"high", rounded(variant.timing.high_us)}});
    }
    if (variant.run->driver != driver) facts["driver"] = variant.run->driver;
    kernel["variants"].push_back({std::move(values), name_of(variant.precision),
                                  variant.ok() ? Json(rounded(variant.timing.time_us)) : Json(), rounded(variant.nmse),
                                  std::move(facts)});
  }
  return kernels;
}

Json rate_json(const Throughput& rate) {
  return {{"share", rounded(rate.share)}, {"ceiling", ceiling_text(rate)}, {"compute_bound", rate.compute_bound}};
}

Json identity_json(const SurveyedVariant& variant) {
  return {
      {"kernel", variant.kernel}, {"config", to_text(variant.parameters())}, {"us", rounded(variant.timing.time_us)}};
}

}  // namespace

size_t PageData::add_block(std::string json) {
  blocks_.push_back(std::move(json));
  return blocks_.size() - 1;
}

const PageData::KnownCase& PageData::known_case(const std::string& text) {
  const auto [entry, is_new] = cases_.try_emplace(text, KnownCase{cases_.size()});
  if (!is_new) return entry->second;
  Json json{{"text", text}};
  try {
    const Case shape = parse_case(text);
    const Op& op = find_op(shape.op());
    for (const Precision precision : kPrecisions) json["limits"][name_of(precision)] = op.tolerance(precision).nmse;
    const Cost cost = op.cost(shape);
    json.update({{"bytes", cost.bytes}, {"flops", cost.flops}});
    entry->second.shape = shape;
  } catch (const Error& unknown) {
    // An imported or a user's op. Its times are shown all the same.
    json["no_cost"] = unknown.what();
  }
  lists_["cases"].push_back(to_json_text(json));
  return entry->second;
}

void PageData::begin_device(const SurveyedDevice& device, const std::vector<RunPtr>& runs) {
  device_ = device;
  devices_.emplace(device.key, devices_.size());
  runs_.clear();
  Json listed = Json::array();
  for (const RunPtr& run : runs) {
    runs_.emplace(run.get(), listed.size());
    listed.push_back({run->label, run->commit, run->started, run->driver});
  }
  const Ceilings& ceilings = device.ceilings;
  lists_["devices"].push_back(
      to_json_text({{"key", device.key},
                    {"name", device.info.name},
                    {"type", device.info.type},
                    {"driver_name", device.info.driver_name},
                    {"driver", device.info.driver_version},
                    {"compiler", device.compiler},
                    {"last_run", device.last_run},
                    {"bytes_per_s", std::max(ceilings.read_bytes_per_s, ceilings.copy_bytes_per_s)},
                    {"fp32_flops", ceilings.fp32_flops},
                    {"matrix_flops", ceilings.matrix_flops},
                    {"run_count", runs.size()},
                    {"last_label", runs.empty() ? "" : runs.back()->label},
                    {"block", add_block(to_json_text(listed))}}));
}

void PageData::add(const SurveyedWinner& winner, const std::string& verified) {
  const SurveyedVariant& variant = winner.variant;
  const KnownCase& known = known_case(winner.key.case_text);
  Json json = identity_json(variant);
  json.update({{"device", devices_.at(device_.key)},
               {"shape", known.index},
               {"precision", name_of(winner.key.precision)},
               {"cache", name_of(winner.key.cache)},
               {"low", rounded(variant.timing.low_us)},
               {"high", rounded(variant.timing.high_us)},
               {"nmse", rounded(variant.nmse)},
               {"verified", verified},
               {"measured", variant.measured},
               {"driver", variant.run->driver}});
  if (winner.baseline) json["baseline"] = identity_json(*winner.baseline);
  if (known.shape) json.update(rate_json(throughput(*known.shape, variant.timing.time_us, device_.ceilings)));
  lists_["winners"].push_back(to_json_text(json));
}

void PageData::add(const Trend& trend) {
  const auto& [key, points] = trend.series;
  const HistoryPoint& last = points.back();
  Json recent = Json::array();
  for (const HistoryPoint& point : std::span(points).last(std::min(points.size(), kSparklinePoints)))
    recent.push_back(time_or_null(point, &Timing::time_us));
  Json json{{"device", devices_.at(device_.key)},
            {"shape", known_case(key.case_text).index},
            {"precision", name_of(key.precision)},
            {"cache", name_of(key.cache)},
            {"count", points.size()},
            {"steps", trend.steps.size()},
            {"failed", failed_json(points)},
            {"label", last.run->label},
            {"kernel", last.kernel},
            {"config", to_text(last.parameters())},
            {"verified", last.verified},
            {"recent", std::move(recent)},
            {"block", add_block(to_json_text(series_json(trend, runs_)))}};
  if (const auto& shape = known_case(key.case_text).shape; shape && last.ok())
    json.update(rate_json(throughput(*shape, last.timing.time_us, device_.ceilings)));
  if (trend.compared) {
    const Judgement& judgement = trend.compared->judgement;
    json["verdict"] = name_of(judgement.verdict);
    if (const auto& ratio = judgement.ratio)
      json.update({{"ratio", rounded(ratio->value)}, {"low", rounded(ratio->low)}, {"high", rounded(ratio->high)}});
  }
  lists_["trends"].push_back(to_json_text(json));
}

void PageData::add(const std::string& case_text, const std::vector<SurveyedVariant>& variants) {
  const size_t device = devices_.at(device_.key);
  const size_t shape = known_case(case_text).index;
  std::map<std::pair<std::string, Status>, std::vector<const SurveyedVariant*>> failures;
  std::set<std::pair<std::string, Config>> passed;
  for (const SurveyedVariant& variant : variants) {
    if (variant.ok()) {
      passed.emplace(variant.kernel, variant.parameters());
    } else {
      failures[{variant.kernel, variant.status}].push_back(&variant);
    }
  }
  for (const auto& [kind, members] : failures) {
    lists_["failures"].push_back(to_json_text({{"device", device},
                                               {"shape", shape},
                                               {"kernel", kind.first},
                                               {"status", name_of(kind.second)},
                                               {"count", members.size()},
                                               {"reason", members.front()->reason}}));
  }
  const size_t block = add_block(to_json_text(variants_json(variants, device_.info.driver_version)));
  lists_["searches"].push_back(
      to_json_text({{"device", device}, {"shape", shape}, {"passed", passed.size()}, {"block", block}}));
}

void PageData::add(const EngineVisit& visit) {
  Json rows = Json::array();
  for (const EngineVisit::Dispatch& one : visit.dispatches) {
    rows.push_back({{"shader", one.shader},
                    {"text", one.case_text},
                    {"label", one.case_text.empty() ? "" : telling_settings(one.case_text)},
                    {"calls", one.calls},
                    {"before", rounded(one.engine_us)},
                    {"after", rounded(one.tuned_us)},
                    {"winner", one.winner},
                    {"covered", one.is_covered}});
  }
  lists_["engines"].push_back(to_json_text({{"device", devices_.at(device_.key)},
                                            {"program", visit.program},
                                            {"model", visit.model},
                                            {"started", visit.started},
                                            {"rows", std::move(rows)}}));
}

void PageData::add(const Finding& finding) {
  const SeriesKey& key = finding.key;
  Json json{{"device", devices_.at(key.device_key)},
            {"shape", known_case(key.case_text).index},
            {"severity", name_of(finding.severity)},
            {"kind", finding.kind},
            {"message", finding.message}};
  if (!finding.whole_case) json.update({{"precision", name_of(key.precision)}, {"cache", name_of(key.cache)}});
  if (finding.ratio) json["ratio"] = rounded(*finding.ratio);
  lists_["findings"].push_back(to_json_text(json));
}

std::string PageData::index(const std::string& title, double threshold) const {
  std::vector<std::string> members{"\"about\":" +
                                   to_json_text({{"title", title}, {"version", version()}, {"threshold", threshold}})};
  for (const auto& [name, items] : lists_) members.push_back(fmt::format("\"{}\":[{}]", name, join(items, ",")));
  return "{" + join(members, ",") + "}";
}

}  // namespace vkb
