#include "store/survey.h"

#include <algorithm>

#include "store/columns.h"

namespace vkb {
namespace {

constexpr const char* kSelectVariants =
    "SELECT case_text, k.name AS kernel, source_hash, config, precision, cache_mode, stage, status, reason, nmse, "
    "canary, median_us, ci_low_us, ci_high_us, driver, started "
    "FROM measurements m JOIN runs r ON r.id = m.run_id JOIN kernels k USING (source_hash) ";

SurveyedVariant read_variant(const sql::Row& row) {
  const std::string stage = row.text("stage");
  return {row.text("kernel"),
          row.text("source_hash"),
          from_column<Config>(row, "config"),
          parse_precision(row.text("precision")),
          parse_cache_mode(row.text("cache_mode")),
          stage == "confirm" ? Stage::Confirm : (stage == "screen" ? Stage::Screen : Stage::Verify),
          {.status = parse_status(row.text("status")),
           .reason = row.text("reason"),
           .nmse = row.real("nmse"),
           .canary = row.real("canary")},
          {row.real("median_us"), row.real("ci_low_us"), row.real("ci_high_us")},
          row.text("driver"),
          row.text("started")};
}

// `known` is one variant's failure, or its times by cache mode.
void learn(std::vector<SurveyedVariant>& known, SurveyedVariant later) {
  const bool passed = later.outcome.ok();
  if (passed && later.time_us.median <= 0) return;
  for (const SurveyedVariant& earlier : known) {
    if (earlier.driver != later.driver) continue;
    if (earlier.outcome.status == Status::Wrong) return;
    if (passed && earlier.outcome.ok() && earlier.cache == later.cache && earlier.stage > later.stage) return;
  }
  std::erase_if(known, [&](auto& earlier) { return !passed || !earlier.outcome.ok() || earlier.cache == later.cache; });
  known.push_back(std::move(later));
}

// Of one case's measurements, oldest first.
std::vector<SurveyedVariant> latest_of(std::vector<SurveyedVariant> measurements) {
  std::map<std::string, std::string> newest_sources;
  for (const SurveyedVariant& variant : measurements) newest_sources[variant.kernel] = variant.source_hash;
  std::map<std::pair<std::string, Config>, std::vector<SurveyedVariant>> by_variant;
  for (SurveyedVariant& variant : measurements) {
    if (variant.source_hash != newest_sources[variant.kernel]) continue;
    std::vector<SurveyedVariant>& known = by_variant[{variant.kernel, variant.config}];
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
  connection_.run(std::string(kSelectVariants) + "WHERE m.id = ?", {id},
                  [&](const sql::Row& row) { found = read_variant(row); });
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

void Survey::visit_cases(const SurveyedDevice& device, const CaseVisitor& visit) {
  std::string case_text;
  std::vector<SurveyedVariant> measurements;
  const auto finish_case = [&] {
    const std::vector<SurveyedVariant> latest = latest_of(std::exchange(measurements, {}));
    if (!latest.empty()) visit(case_text, latest);
  };
  connection_.run(std::string(kSelectVariants) + "WHERE device_key = ? ORDER BY case_text, started, m.id", {device.key},
                  [&](const sql::Row& row) {
                    if (row.text("case_text") != case_text) finish_case();
                    case_text = row.text("case_text");
                    measurements.push_back(read_variant(row));
                  });
  finish_case();
}

}  // namespace vkb
