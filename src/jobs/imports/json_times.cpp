#include <fmt/ranges.h>

#include <sstream>

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "ggml/lines.h"
#include "jobs/imports/times.h"

namespace vkb {
namespace {

// One after another, as in JSON Lines, and without the messages of a standard error that was saved with them.
std::vector<Json> documents_in(std::string_view text) {
  std::stringstream kept;
  for (const std::string& line : split_lines(text)) {
    const std::string_view bare = trim(line);
    const bool is_json =
        bare.empty() || holds("[]{}\",-0123456789", bare.substr(0, 1)) || bare == "null" || bare == "null,";
    std::string kept_line(is_json ? bare : "");
    // Google Benchmark writes these, which JSON lacks.
    for (const std::string_view word : {"\": NaN", "\": -NaN", "\": Infinity", "\": -Infinity"}) {
      if (const size_t at = kept_line.find(word); at != std::string::npos)
        kept_line.replace(at, word.size(), "\": null");
    }
    kept << kept_line << '\n';
  }
  std::vector<Json> documents;
  while (!(kept >> std::ws).eof()) kept >> documents.emplace_back();
  return documents;
}

std::string text_in(const Json& object, const char* name) {
  return object.contains(name) && object.at(name).is_string() ? object.at(name).get<std::string>() : "";
}

void add_llama_bench_row(const Json& object, std::vector<LlamaBenchRow>& rows) {
  LlamaBenchRow& row = rows.emplace_back();
  for (const auto& [column, value] : object.items()) {
    if (value.is_primitive() && !value.is_null())
      row[column] = value.is_string() ? value.get<std::string>() : value.dump();
  }
}

void add_benchmarks(const Json& document, ImportedTimes& found) {
  static const std::map<std::string, double> units_us{{"ns", 1e-3}, {"us", 1}, {"ms", 1e3}, {"s", 1e6}};
  const Json& context = document.contains("context") ? document.at("context") : document;
  std::map<std::string, std::vector<double>> repetitions;
  std::map<std::string, double> medians;
  for (const Json& row : document.at("benchmarks")) {
    if (row.value("error_occurred", false) || row.value("skipped", false)) {
      ++found.untimed;
      continue;
    }
    const bool is_aggregate = text_in(row, "run_type") == "aggregate";
    if (is_aggregate && text_in(row, "aggregate_name") != "median") continue;
    const std::string name = row.at(row.contains("run_name") ? "run_name" : "name");
    const auto unit = units_us.find(row.at("time_unit"));
    if (unit == units_us.end()) throw input_error("the time_unit of {:.100} is none of ns, us, ms and s", name);
    const double time_us = row.at("real_time").get<double>() * unit->second;
    if (is_aggregate) {
      medians[name] = time_us;
    } else {
      repetitions[name].push_back(time_us);
    }
  }
  for (const auto& [name, time_us] : medians) repetitions.try_emplace(name, 1, time_us);
  for (const auto& [name, samples_us] : repetitions)
    found.times.push_back({series_named(name), samples_us, text_in(context, "device"), "", text_in(context, "commit")});
}

void add_dispatches(const Json& document, ImportedTimes& found) {
  struct Total {
    double calls = 0;
    double time_us = 0;
  };
  // An engine may run one case with several shaders.
  std::map<std::pair<std::string, std::string>, Total> totals;
  for (const Json& row : document.at("dispatches")) {
    std::string text = text_in(row, "case");
    if (text.empty()) text = row.at("name");
    if (text_in(row, "case").empty() && row.contains("groups"))
      text += fmt::format("(groups=[{}])", fmt::join(row.at("groups").get<std::vector<int64_t>>(), ","));
    Total& total = totals[{text_in(row, "device"), text}];
    total.calls += row.at("count").get<double>();
    total.time_us += row.at("time_us").get<double>();
  }
  for (const auto& [place, total] : totals)
    found.times.push_back({{"", place.second}, {total.time_us / std::max(total.calls, 1.0)}, place.first});
}

ImportedTimes times_in(const std::vector<Json>& documents) {
  ImportedTimes found;
  std::vector<LlamaBenchRow> rows;
  for (const Json& document : documents) {
    if (document.contains("benchmarks")) {
      found.tool = "Google Benchmark";
      add_benchmarks(document, found);
    } else if (document.contains("dispatches")) {
      found.tool = "profile";
      add_dispatches(document, found);
    } else if (document.is_array()) {
      for (const Json& object : document) add_llama_bench_row(object, rows);
    } else if (document.contains("avg_ts")) {
      add_llama_bench_row(document, rows);
    }
  }
  return rows.empty() ? found : llama_bench_times(rows);
}

}  // namespace

std::optional<ImportedTimes> json_times(std::string_view text, const std::string& name) {
  if (!holds(text, "\"avg_ts\":") && !holds(text, "\"benchmarks\"") && !holds(text, "\"dispatches\""))
    return std::nullopt;
  try {
    return times_in(documents_in(text));
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();
    throw input_error("{}: the JSON is damaged or cut short, or other output was saved within its lines: {:.300}", name,
                      cause.substr(cause.find("] ") + 2));
  } catch (const Error& error) {
    throw input_error("{}: {}", name, error.what());
  }
}

}  // namespace vkb
