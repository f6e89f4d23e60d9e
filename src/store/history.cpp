#include "store/history.h"

#include <fmt/ranges.h>

#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "base/statistics.h"
#include "base/version.h"
#include "store/columns.h"

namespace vkb {
namespace {

constexpr const char* kPointColumns =
    "case_text, precision, cache_mode, status, time_us, ci_low_us, ci_high_us, spread, restarts, measured, kernel, "
    "source_hash, config, verified, reason, nmse, canary, batch";

SeriesKey read_key(const sql::Row& row, const HistoryRun& run) {
  return {run.device_key, row.text("case_text"), parse_precision(row.text("precision")),
          parse_cache_mode(row.text("cache_mode"))};
}

// Six digits are far finer than any clock, and a third of the bytes.
std::string samples_json(const std::vector<std::vector<double>>& restarts) {
  std::vector<std::string> lists;
  for (const auto& samples : restarts) lists.push_back(fmt::format("[{:.6g}]", fmt::join(samples, ",")));
  return fmt::format("[{}]", fmt::join(lists, ","));
}

void fail(HistoryPoint& point, Status status, std::string reason) {
  point.status = status;
  point.reason = std::move(reason);
  point.timing = {};
  point.samples_us.clear();
}

}  // namespace

RunPtr read_run(const sql::Row& row) {
  return std::make_shared<HistoryRun>(HistoryRun{row.text("token"), row.text("started"), row.text("command"),
                                                 row.text("label"), row.text("git_commit"), row.text("device_key"),
                                                 row.text("device_name"), row.text("driver"), row.text("compiler"),
                                                 row.integer("on_cpu") != 0});
}

HistoryPoint read_result(const sql::Row& row, const RunPtr& run, bool samples) {
  HistoryPoint point{run,
                     row.text("measured"),
                     row.text("kernel"),
                     row.text("source_hash"),
                     row.text("config"),
                     row.text("verified"),
                     parse_status(row.text("status")),
                     row.text("reason"),
                     row.real("nmse"),
                     {row.real("time_us"), row.real("ci_low_us"), row.real("ci_high_us"), row.real("spread"),
                      static_cast<uint32_t>(row.integer("restarts"))},
                     row.real("canary"),
                     static_cast<uint32_t>(row.integer("batch"))};
  if (samples) point.samples_us = from_column<std::vector<std::vector<double>>>(row, "samples_us");
  return point;
}

std::string SeriesKey::name() const {
  return case_text + (precision == Precision::F32 ? "" : "/" + name_of(precision)) +
         (cache == CacheMode::Warm ? "" : "/" + name_of(cache));
}

Config HistoryPoint::parameters() const { return from_stored<Config>(config, "config"); }

std::string HistoryPoint::variant() const {
  const std::string settings = to_text(parameters());
  return settings.empty() ? kernel : kernel + " " + settings;
}

HistoryPoint result_of(const Measured& variant) {
  const Outcome& outcome = variant.outcome;
  HistoryPoint result{.config = config_json(variant.config),
                      .status = outcome.status,
                      .reason = outcome.reason,
                      .nmse = outcome.nmse,
                      .canary = outcome.canary};
  if (variant.kernel) {
    result.kernel = variant.kernel->name;
    result.source_hash = variant.kernel->source_hash;
    result.verified = verified_against(*variant.kernel);
  }
  if (outcome.samples_us.empty()) return result;
  const Estimate time = estimate_median(outcome.samples_us);
  result.timing = {time.median, time.low, time.high, 0, 1};
  return result;
}

std::string config_json(const Config& config) { return to_json_text(config); }

RunPtr History::add(HistoryRun run, const DeviceInfo& device, const Snapshot& points,
                    const std::vector<KernelPtr>& kernels) {
  if (run.token.empty()) run.token = unique_token();
  run.device_key = device.key();
  run.device_name = device.name;
  run.driver = device.driver_version;
  run.on_cpu = device.is_cpu();
  std::optional<int64_t> id;
  connection_.transaction([&] {
    connection_.run(
        "INSERT INTO runs (token, started, command, device_key, device_name, device, driver, compiler, vkbench, "
        "ceilings) VALUES (?, strftime('%Y-%m-%dT%H:%M:%fZ', ?), ?, ?, ?, ?, ?, ?, ?, ?) "
        "ON CONFLICT (token) DO NOTHING RETURNING id, started",
        {run.token, run.started.empty() ? "now" : run.started, run.command, run.device_key, run.device_name,
         to_json_text(device), run.driver, run.compiler, version(), to_json_text(Ceilings{})},
        [&](const sql::Row& row) {
          id = row.integer("id");
          run.started = row.text("started");
        });
    if (!id) return;
    for (const KernelPtr& kernel : kernels) database_.keep(*kernel);
    database_.insert_uses(*id, kernels);
    for (const auto& [key, point] : points) insert(*id, run, key, point);
  });
  return id ? std::make_shared<HistoryRun>(std::move(run)) : nullptr;
}

void History::insert(int64_t run_id, const HistoryRun& run, const SeriesKey& key, const HistoryPoint& point) {
  const auto only_if = [](bool known, const auto& value) { return known ? sql::Argument(value) : sql::Argument(); };
  const Timing& timing = point.timing;
  connection_.run(
      fmt::format("INSERT INTO history ({}, run_id, label, git_commit, samples_us) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, "
                  "strftime('%Y-%m-%dT%H:%M:%fZ', ?), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                  kPointColumns),
      {key.case_text,
       name_of(key.precision),
       name_of(key.cache),
       name_of(point.status),
       only_if(point.ok(), timing.time_us),
       only_if(point.ok(), timing.low_us),
       only_if(point.ok(), timing.high_us),
       only_if(timing.restarts > 1, timing.spread),
       int64_t{timing.restarts},
       point.measured.empty() ? run.started : point.measured,
       point.kernel,
       only_if(!point.source_hash.empty(), point.source_hash),
       point.config,
       point.verified,
       point.reason,
       only_if(point.ok() && point.verified != kUnverified, point.nmse),
       point.canary,
       int64_t{point.batch},
       run_id,
       run.label,
       run.commit,
       samples_json(point.samples_us)});
}

void History::accept(const Snapshot& points, const std::string& reason) {
  connection_.transaction([&] {
    for (const auto& [key, point] : points) {
      connection_.run("INSERT OR IGNORE INTO acceptances VALUES (?, ?, ?, ?, strftime('%Y-%m-%dT%H:%M:%fZ'), ?)",
                      {point.run->token, key.case_text, name_of(key.precision), name_of(key.cache), reason});
    }
  });
}

std::vector<RunPtr> History::runs() {
  std::vector<RunPtr> found;
  connection_.run(
      "SELECT token, started, command, label, git_commit, device_key, device_name, driver, compiler, "
      "json_extract(device, '$.type') = 'cpu' AS on_cpu FROM runs r "
      "JOIN history h ON h.id = (SELECT min(id) FROM history WHERE run_id = r.id) ORDER BY started, token",
      {}, [&](const sql::Row& row) { found.push_back(read_run(row)); });
  return found;
}

std::vector<Series> History::series(const std::vector<RunPtr>& runs, const SeriesRequest& request) {
  const std::string statement = fmt::format(
      "SELECT {}{}, (SELECT reason FROM found_wrong x WHERE (x.run_id, x.case_text, x.source_hash, x.config) = "
      "(h.run_id, h.case_text, h.source_hash, h.config)) AS refutation, (SELECT a.reason FROM acceptances a WHERE "
      "(a.token, a.case_text, a.precision, a.cache_mode) = (?1, h.case_text, h.precision, h.cache_mode) ORDER BY "
      "a.accepted DESC) AS accepted FROM history h WHERE run_id = (SELECT id FROM runs WHERE token = ?1)",
      kPointColumns, request.samples ? ", samples_us" : "");
  std::map<SeriesKey, std::vector<HistoryPoint>> by_key;
  for (const RunPtr& run : runs) {
    // A run's rows are usually in the order of their keys.
    auto next = by_key.end();
    connection_.run(statement, {run->token}, [&](const sql::Row& row) {
      if (!request.cases.empty() && !request.cases.contains(row.text("case_text"))) return;
      next = by_key.try_emplace(next, read_key(row, *run));
      HistoryPoint& point = (next++)->second.emplace_back(read_result(row, run, request.samples));
      point.accepted = row.text("accepted");
      if (point.ok() && !row.text("refutation").empty()) fail(point, Status::Wrong, row.text("refutation"));
    });
  }
  std::vector<Series> found;
  for (auto& [key, points] : by_key) found.push_back({key, std::move(points)});
  return found;
}

Snapshot History::read_choices(const std::string& ids, const std::vector<sql::Argument>& arguments) {
  Snapshot found;
  connection_.run(fmt::format("SELECT {}, c.case_text, c.precision, c.cache_mode, "
                              "'[' || samples_us || ']' AS samples_us, failure, why "
                              "FROM choices c JOIN runs r ON r.id = c.run_id JOIN measurements m ON m.id = c.winner_id "
                              "LEFT JOIN (SELECT id AS failed, status AS failure, reason AS why FROM measurements) "
                              "ON failed = (SELECT max(id) FROM choice_failures WHERE choice_id = c.id) "
                              "JOIN kernels k USING (source_hash) WHERE c.id IN ({}) ORDER BY c.id",
                              kMeasurementAsResult, ids),
                  arguments, [&](const sql::Row& row) {
                    const RunPtr run = read_run(row);
                    HistoryPoint& point = found[read_key(row, *run)] = read_result(row, run, true);
                    point.verified = verified_against(*database_.kernel(point.source_hash));
                    if (!row.text("failure").empty()) fail(point, parse_status(row.text("failure")), row.text("why"));
                  });
  return found;
}

Snapshot History::winners(const std::string& token) {
  if (token.empty()) return read_choices("SELECT id FROM winning_choices WHERE is_present", {});
  return read_choices("SELECT c.id FROM choices c JOIN runs r ON r.id = c.run_id WHERE instr(token, ?) = 1", {token});
}

Snapshot History::last_winners() {
  return read_choices(
      "SELECT max(c.id) FROM choices c JOIN runs r ON r.id = c.run_id "
      "GROUP BY device_key, case_text, precision, cache_mode",
      {});
}

}  // namespace vkb
