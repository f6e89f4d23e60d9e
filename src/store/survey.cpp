#include "store/survey.h"

#include <algorithm>

#include "store/columns.h"

namespace vkb {
namespace {

std::string select_variants(const char* rest) {
  return fmt::format(
      "SELECT {}, m.case_text, m.precision, m.cache_mode, stage FROM measurements m JOIN runs r ON r.id = m.run_id "
      "JOIN kernels k USING (source_hash) WHERE {} AND {}",
      kMeasurementAsResult, kIsNotRefuted, rest);
}

SurveyedVariant read_variant(const sql::Row& row) {
  return {read_result(row, read_run(row), false), parse_precision(row.text("precision")),
          parse_cache_mode(row.text("cache_mode")), parse_stage(row.text("stage"))};
}

// `known` is one variant's failure, or its times by cache mode.
void learn(std::vector<SurveyedVariant>& known, SurveyedVariant later) {
  const bool passed = later.ok();
  const auto outranks = [&](const SurveyedVariant& earlier) {
    return earlier.ok() && earlier.run->driver == later.run->driver && earlier.cache == later.cache &&
           earlier.stage > later.stage;
  };
  if (passed && (later.timing.time_us <= 0 || std::ranges::any_of(known, outranks))) return;
  std::erase_if(known, [&](auto& earlier) { return !passed || !earlier.ok() || earlier.cache == later.cache; });
  known.push_back(std::move(later));
}

// Of one case's measurements, oldest first.
std::vector<SurveyedVariant> latest_of(std::vector<SurveyedVariant> measurements,
                                       const std::vector<KernelPtr>& current) {
  std::map<std::string, std::string> newest_sources;
  for (const SurveyedVariant& variant : measurements) newest_sources[variant.kernel] = variant.source_hash;
  for (const KernelPtr& kernel : current) {
    if (std::ranges::count(measurements, kernel->source_hash, &SurveyedVariant::source_hash) > 0)
      newest_sources[kernel->name] = kernel->source_hash;
  }
  std::map<std::pair<std::string, Config>, std::vector<SurveyedVariant>> by_variant;
  for (SurveyedVariant& variant : measurements) {
    if (variant.source_hash != newest_sources[variant.kernel]) continue;
    std::vector<SurveyedVariant>& known = by_variant[{variant.kernel, variant.parameters()}];
    learn(known, std::move(variant));
  }
  std::vector<SurveyedVariant> latest;
  for (auto& [name, known] : by_variant) std::ranges::move(known, std::back_inserter(latest));
  return latest;
}

}  // namespace

std::vector<SurveyedDevice> Survey::devices() {
  std::vector<SurveyedDevice> found;
  // An import may not know the driver.
  connection_.run(
      "SELECT * FROM (SELECT *, max(started) OVER (PARTITION BY device_key) AS last_run, row_number() OVER "
      "  (PARTITION BY device_key ORDER BY command = 'import', started DESC, id DESC) AS place FROM runs) "
      "WHERE place = 1 ORDER BY device_name, device_key",
      {}, [&](const sql::Row& row) {
        found.push_back({row.text("device_key"),
                         from_column<DeviceInfo>(row, "device"),
                         row.text("compiler"),
                         row.text("last_run"),
                         {}});
      });
  for (SurveyedDevice& device : found) {
    connection_.run(
        "SELECT ceilings FROM runs WHERE device_key = ? AND json_extract(ceilings, '$.fp32_flops') > 0 "
        "ORDER BY started DESC, id DESC LIMIT 1",
        {device.key}, [&](const sql::Row& row) { device.ceilings = from_column<Ceilings>(row, "ceilings"); });
  }
  return found;
}

std::optional<SurveyedVariant> Survey::measurement(int64_t id) {
  std::optional<SurveyedVariant> found;
  connection_.run(select_variants("m.id = ?"), {id}, [&](const sql::Row& row) { found = read_variant(row); });
  return found;
}

std::vector<SurveyedWinner> Survey::winners(const SurveyedDevice& device) {
  std::vector<SurveyedWinner> found;
  connection_.run("SELECT * FROM winning_choices WHERE device_key = ? AND is_present", {device.key},
                  [&](const sql::Row& row) {
                    const auto winner = measurement(row.integer("winner_id"));
                    if (!winner)
                      throw input_error("the database {} is damaged: a winner is missing", connection_.path().string());
                    found.push_back({{device.key, row.text("case_text"), parse_precision(row.text("precision")),
                                      parse_cache_mode(row.text("cache_mode"))},
                                     *winner,
                                     measurement(row.integer("baseline_id"))});
                  });
  return found;
}

std::vector<EngineVisit> Survey::engine_visits(const SurveyedDevice& device) {
  std::vector<EngineVisit> found;
  connection_.run(
      "SELECT * FROM (SELECT g.*, started, max(run_id) OVER (PARTITION BY program, model) AS latest FROM engine_gains "
      "g "
      "JOIN runs r ON r.id = run_id WHERE device_key = ?) WHERE run_id = latest ORDER BY model, program, id",
      {device.key}, [&](const sql::Row& row) {
        if (found.empty() || found.back().program != row.text("program") || found.back().model != row.text("model"))
          found.push_back({row.text("program"), row.text("model"), {}, row.text("started")});
        found.back().dispatches.push_back({row.text("shader"), row.text("case_text"), row.integer("calls"),
                                           row.real("engine_us"), row.real("tuned_us"), row.text("winner"),
                                           row.integer("covered") != 0});
      });
  return found;
}

void Survey::visit_cases(const SurveyedDevice& device, const std::vector<KernelPtr>& current,
                         const CaseVisitor& visit) {
  std::string case_text;
  std::vector<SurveyedVariant> measurements;
  const auto finish_case = [&] {
    const std::vector<SurveyedVariant> latest = latest_of(std::exchange(measurements, {}), current);
    if (!latest.empty()) visit(case_text, latest);
  };
  connection_.run(select_variants("device_key = ? ORDER BY case_text, started, m.id"), {device.key},
                  [&](const sql::Row& row) {
                    if (row.text("case_text") != case_text) finish_case();
                    case_text = row.text("case_text");
                    measurements.push_back(read_variant(row));
                  });
  finish_case();
}

}  // namespace vkb
