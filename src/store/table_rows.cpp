#include "store/table_rows.h"

#include "ops/registry.h"
#include "plan/compiler.h"
#include "store/columns.h"

namespace vkb {
namespace {

// Its parameters are those of arguments_for().
constexpr const char* kIsOfVariant =
    "(case_text, source_hash, config, device_key, driver, compiler, verification) = (?, ?, ?, ?, ?, ?, ?)";

}  // namespace

std::vector<DeviceInfo> TableRows::drivers() {
  std::vector<DeviceInfo> found;
  connection_.run(
      "SELECT device, max(id) AS latest FROM runs WHERE id IN (SELECT run_id FROM choices "
      "UNION SELECT run_id FROM engine_constants "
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

std::vector<lookup::EngineConstants> TableRows::engine_constants() {
  std::vector<lookup::EngineConstants> found;
  connection_.run(
      "SELECT digest, case_text, config, max(e.id) FROM engine_constants e JOIN runs r ON r.id = e.run_id "
      "WHERE (device_key, driver) = (?, ?) GROUP BY case_text, digest",
      {database_.device_.key(), database_.device_.driver_version}, [&](const sql::Row& row) {
        lookup::EngineConstants constants{static_cast<uint64_t>(row.integer("digest")), row.text("case_text")};
        for (const auto& [name, value] : from_column<Config>(row, "config")) {
          if (!std::holds_alternative<int64_t>(value)) continue;
          constants.names.push_back(name);
          constants.values.push_back(std::get<int64_t>(value));
        }
        if (!constants.names.empty()) found.push_back(std::move(constants));
      });
  return found;
}

void TableRows::add(const RetunedShader& retuned) {
  connection_.transaction([&] {
    connection_.run("INSERT INTO engine_constants VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
                    {database_.run_id(), retuned.shader, static_cast<int64_t>(retuned.digest), retuned.case_text,
                     to_json_text(retuned.config), retuned.engine_us, retuned.median_us});
  });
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
  connection_.run(fmt::format("SELECT m.* FROM measurements m JOIN runs r ON r.id = m.run_id "
                              "WHERE stage = 'confirm' AND status = 'ok' AND {} ORDER BY m.id DESC LIMIT 1",
                              kIsOfVariant),
                  arguments_for(shape, variant), [&](const sql::Row& row) { found = database_.read_measured(row); });
  return found;
}

std::vector<Measured> TableRows::finalists(const Question& question) {
  std::vector<Measured> found;
  connection_.run(
      "WITH confirmed AS (SELECT m.* FROM measurements m JOIN runs r ON r.id = m.run_id "
      "  WHERE (stage, status, case_text, cache_mode, device_key, driver, compiler, verification) = "
      "        ('confirm', 'ok', ?1, ?2, ?3, ?4, ?5, ?6)) "
      "SELECT *, max(id) FROM confirmed WHERE run_id = (SELECT max(run_id) FROM confirmed) "
      "AND (source_hash, config) NOT IN (SELECT source_hash, config FROM measurements m JOIN runs r ON r.id = m.run_id "
      "  WHERE device_key = ?3 AND status NOT IN ('ok', 'skipped')) "
      "GROUP BY source_hash, config ORDER BY median_us",
      {question.shape.text(), name_of(question.cache), database_.device_.key(), database_.device_.driver_version,
       Compiler::version(), kVerification},
      [&](const sql::Row& row) { found.push_back(database_.read_measured(row)); });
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
  return latest_range(kIsOfVariant, arguments_for(shape, variant));
}

bool TableRows::has_range(const Case& shape, const Measured& variant, const std::vector<std::string>& along) {
  std::vector<sql::Argument> arguments = arguments_for(shape, variant);
  arguments.insert(arguments.end(), 2, to_json_text(along));
  return latest_range(fmt::format("{} AND coalesce(probes -> 'along', ?) = ?", kIsOfVariant), arguments).has_value();
}

VerifiedRange TableRows::any_range(const Case& shape) {
  return latest_range("(case_text, device_key) = (?, ?)", {shape.text(), database_.device_.key()})
      .value_or(VerifiedRange{});
}

void TableRows::add_range(const Case& shape, const Measured& variant, const VerifiedRange& range,
                          const std::vector<std::string>& along) {
  Json probes{{"cases", Json::array()}};
  if (!along.empty()) probes["along"] = along;
  for (const Case& probe : range) probes["cases"].push_back(probe.text());
  connection_.transaction([&] {
    connection_.run("INSERT INTO ranges (run_id, case_text, source_hash, config, probes) VALUES (?, ?, ?, ?, ?)",
                    {database_.run_id(), shape.text(), variant.kernel->source_hash, to_json_text(variant.config),
                     to_json_text(probes)});
  });
}

}  // namespace vkb
