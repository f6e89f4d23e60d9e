#include "jobs/jobs.h"

#include <algorithm>
#include <array>

#include "base/files.h"
#include "base/text.h"
#include "jobs/tuning/console.h"
#include "ops/registry.h"
#include "output/exports.h"
#include "output/history_json.h"
#include "output/inert_text.h"
#include "output/table_formats.h"

namespace vkb {
namespace {

// Only what has a valid time: to a dashboard, anything else would look fast.
std::vector<Series> timed_series(const ExportOptions& options, Database& database) {
  if (!options.kernels.empty()) throw input_error("--kernel is for t4; a series may have had several kernels");
  if (options.whole_history && !options.label.empty()) throw input_error("give --history or --label, not both");
  History history(database);
  std::vector<Series> series;
  if (options.whole_history) {
    series = history.series(history.runs(), {.samples = true});
  } else {
    for (auto& [key, point] :
         options.label.empty() ? latest_of_each(history) : named_snapshot(history, options.label, true))
      series.push_back({key, {std::move(point)}});
  }
  if (!series.empty()) options.series.filter().apply(series);
  for (auto& [key, points] : series) {
    if (const HistoryPoint& last = points.back(); !last.ok())
      print_note(one_line(fmt::format("Leaving out {}: {}: {}", key.name(), name_of(last.status), last.reason)));
    std::erase_if(points, [](const HistoryPoint& point) { return !point.ok(); });
  }
  std::erase_if(series, [](const Series& one) { return one.points.empty(); });
  const auto is_weak = [](const Series& one) { return one.points.back().verified == kVerifiedByDefault; };
  if (const size_t weak = std::ranges::count_if(series, is_weak))
    print_note(fmt::format("{} checked only against the default configuration, which is weaker than a reference",
                           counted(weak, "series was", "series were")));
  if (series.empty()) throw check_error("there are no times to export; `vkbench run` and `vkbench bench` store some");
  return series;
}

void require_one(const std::set<std::string>& values, const std::string& format, const char* kind) {
  if (values.size() > 1)
    throw input_error("{} holds one {}; give --{} one of: {}", format, kind, kind,
                      join({values.begin(), values.end()}, "; "));
}

template <auto write>
std::string rows(const ExportOptions& options, Database& database) {
  return write(timed_series(options, database));
}

template <auto write>
std::string dashboard(const ExportOptions& options, Database& database) {
  if (options.whole_history)
    throw input_error("{} holds one time for each series; --history is for csv and ggml-sql", options.format);
  const std::vector<Series> series = timed_series(options, database);
  std::set<std::string> devices;
  for (const Series& one : series) devices.insert(one.key.device_key);
  require_one(devices, options.format, "device");
  return write(series);
}

std::string variants(const ExportOptions& options, Database& database) {
  if (options.whole_history || !options.label.empty())
    throw input_error("t4 holds the variants that `run` tried, which have no label and no history");

  std::map<std::string, DeviceInfo> devices;
  std::set<SeriesKey> keys;
  for (const DeviceInfo& device : database.devices()) {
    database.select(devices[device.key()] = device);
    for (const std::string& text : database.screened_cases()) keys.insert({device.key(), text});
  }
  if (keys.empty()) throw check_error("there are no variants to export; `vkbench run` stores some");
  const SeriesFilter filter = options.series.filter();
  keys = SeriesFilter{filter.device, filter.ops, filter.cases}.select(keys);
  std::set<std::string> device_keys;
  std::set<std::string> cases;
  for (const SeriesKey& key : keys) {
    device_keys.insert(key.device_key);
    cases.insert(key.case_text);
  }
  require_one(device_keys, "t4", "device");
  require_one(cases, "t4", "case");

  const DeviceInfo& device = devices.at(*device_keys.begin());
  database.select(device);
  const Question question{parse_case(*cases.begin()), filter.cache.value_or(CacheMode::Warm)};
  std::vector<Measured> measured = database.screened(question);
  std::set<std::string> names;
  for (const Measured& variant : measured) names.insert(variant.kernel->name);
  for (const std::string& name : options.kernels) {
    if (!names.contains(name)) throw input_error("{}", unknown_name("kernel", name, {names.begin(), names.end()}));
  }
  std::erase_if(measured, [&](const Measured& variant) {
    return !serves(variant.precision, filter.precision.value_or(variant.precision)) ||
           (!options.kernels.empty() && std::ranges::count(options.kernels, variant.kernel->name) == 0);
  });
  if (measured.empty()) throw check_error("no such variant was tried with a {} cache", name_of(question.cache));
  if (!measured.front().kernel->has_reference)
    print_note("These variants were checked only against the default configuration, which is weaker than a reference");
  return t4_export(question, device, measured);
}

template <auto write>
std::string table(const ExportOptions& options, Database& database) {
  if (options.whole_history || !options.label.empty() || !options.kernels.empty())
    throw input_error("{} holds the present winners, and takes no --history, --label or --kernel", options.format);
  return write(options.table.contents(options.series, database));
}

std::string feedback(const ExportOptions& options, Database& database) {
  const SeriesFilter filter = options.series.filter();
  if (options.whole_history || !options.label.empty() || !options.kernels.empty() || !filter.ops.empty() ||
      !filter.cases.empty() || filter.precision || filter.cache)
    throw input_error("feedback holds all that the built-in kernels did, and takes only --device");
  return feedback_export(database, filter.device);
}

struct Format {
  const char* name;
  std::string (*write)(const ExportOptions&, Database&);
};

constexpr std::array kFormats{
    Format{"table", table<table_export>},       Format{"header", table<header_export>},
    Format{"json", table<json_export>},         Format{"csv", rows<csv_export>},
    Format{"gbench", dashboard<gbench_export>}, Format{"bmf", dashboard<bmf_export>},
    Format{"github", dashboard<github_export>}, Format{"t4", variants},
    Format{"ggml-sql", rows<ggml_sql_export>},  Format{"feedback", feedback},
};

}  // namespace

std::vector<std::string> format_names() {
  std::vector<std::string> names;
  for (const Format& format : kFormats) names.emplace_back(format.name);
  return names;
}

ExitCode export_results(const ExportOptions& options) {
  const auto format = std::ranges::find(kFormats, lower(options.format), &Format::name);
  if (format == kFormats.end()) throw input_error("{}", unknown_name("format", options.format, format_names()));
  if (format == kFormats.begin() && options.output == "-" && terminal_width(stdout))
    throw input_error("a table is a SQLite file; name one with --output");
  const std::string content = format->write(options, *options.series.open_database());
  if (options.output == "-") {
    print_result(content);
    return ExitCode::Done;
  }
  write_file(options.output, content);
  if (options.series.common.json) print_result(written_json(format->name, options.output, content.size()));
  return ExitCode::Done;
}

}  // namespace vkb
