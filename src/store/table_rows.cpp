#include "store/table_rows.h"

#include "kernel/compiler.h"
#include "ops/registry.h"
#include "store/columns.h"

namespace vkb {

std::vector<DeviceInfo> TableRows::drivers() {
  std::vector<DeviceInfo> found;
  connection_.run(
      "SELECT device, max(id) AS latest FROM runs WHERE id IN (SELECT run_id FROM choices "
      "UNION SELECT run_id FROM measurements WHERE status NOT IN ('ok', 'skipped')) "
      "GROUP BY device_key, driver ORDER BY device_key, latest DESC",
      {}, [&](const sql::Row& row) { found.push_back(from_column<DeviceInfo>(row, "device")); });
  return found;
}

std::vector<std::string> TableRows::chosen_cases(CacheMode cache) {
  std::vector<std::string> cases;
  connection_.run(
      "SELECT DISTINCT case_text FROM choices c JOIN runs r ON r.id = c.run_id "
      "WHERE (device_key, driver, cache_mode) = (?, ?, ?) ORDER BY case_text",
      {database_.device_.key(), database_.device_.driver_version, name_of(cache)},
      [&](const sql::Row& row) { cases.push_back(row.text("case_text")); });
  return cases;
}

std::vector<FailedVariant> TableRows::failures() {
  std::vector<FailedVariant> found;
  connection_.run(
      "SELECT DISTINCT source_hash, config, case_text, driver FROM measurements m JOIN runs r ON r.id = m.run_id "
      "WHERE device_key = ? AND status NOT IN ('ok', 'skipped') ORDER BY 1, 2, 3, 4",
      {database_.device_.key()}, [&](const sql::Row& row) {
        found.push_back(
            {row.text("source_hash"), from_column<Config>(row, "config"), row.text("case_text"), row.text("driver")});
      });
  return found;
}

std::vector<sql::Argument> TableRows::arguments_for(const Case& shape, const Measured& variant) const {
  return {shape.text(),
          variant.kernel->source_hash,
          to_json_text(variant.config),
          database_.device_.key(),
          database_.device_.driver_version,
          Compiler::version(),
          kVerification};
}

std::optional<Measured> TableRows::confirmed(const Case& shape, const Measured& variant) {
  std::optional<Measured> found;
  connection_.run(
      "SELECT m.* FROM measurements m JOIN runs r ON r.id = m.run_id WHERE stage = 'confirm' AND status = 'ok' "
      "AND (case_text, source_hash, config, device_key, driver, compiler, verification) = (?, ?, ?, ?, ?, ?, ?) "
      "ORDER BY m.id DESC LIMIT 1",
      arguments_for(shape, variant), [&](const sql::Row& row) { found = database_.read_measured(row); });
  return found;
}

std::optional<VerifiedRange> TableRows::latest_range(const std::string& condition,
                                                     const std::vector<sql::Argument>& arguments) {
  std::optional<VerifiedRange> found;
  connection_.run("SELECT probes -> 'cases' AS cases FROM ranges g JOIN runs r ON r.id = g.run_id WHERE " + condition +
                      " ORDER BY g.id DESC LIMIT 1",
                  arguments, [&](const sql::Row& row) {
                    found.emplace();
                    for (const std::string& text : from_column<std::vector<std::string>>(row, "cases"))
                      found->push_back(parse_case(text));
                  });
  return found;
}

std::optional<VerifiedRange> TableRows::range(const Case& shape, const Measured& variant) {
  return latest_range(
      "(case_text, source_hash, config, device_key, driver, compiler, verification) = (?, ?, ?, ?, ?, ?, ?)",
      arguments_for(shape, variant));
}

VerifiedRange TableRows::any_range(const Case& shape) {
  return latest_range("(case_text, device_key) = (?, ?)", {shape.text(), database_.device_.key()})
      .value_or(VerifiedRange{});
}

void TableRows::add_range(const Case& shape, const Measured& variant, const VerifiedRange& range) {
  Json probes{{"cases", Json::array()}};
  for (const Case& probe : range) probes["cases"].push_back(probe.text());
  connection_.transaction([&] {
    connection_.run("INSERT INTO ranges (run_id, case_text, source_hash, config, probes) VALUES (?, ?, ?, ?, ?)",
                    {database_.run_id(), shape.text(), variant.kernel->source_hash, to_json_text(variant.config),
                     to_json_text(probes)});
  });
}

}  // namespace vkb
