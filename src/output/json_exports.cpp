#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "base/json.h"
#include "base/statistics.h"
#include "base/text.h"
#include "base/version.h"
#include "output/exports.h"
#include "output/inert_text.h"

namespace vkb {
namespace {

std::string finished(const Json& document) { return to_json_text(document, 2) + "\n"; }

std::string description(const HistoryPoint& point) {
  std::vector<std::string> parts{point.variant(), point.run->device_name};
  if (!point.run->driver.empty()) parts.push_back("driver " + point.run->driver);
  parts.push_back("verified: " + point.verified);
  return one_line(join(parts, "; "));
}

// A U test takes its values for independent, which restarts are and the samples of one process are not.
std::vector<double> repetitions_of(const HistoryPoint& point) {
  if (point.samples_us.size() == 1) return point.samples_us.front();
  std::vector<double> medians;
  for (const auto& samples : point.samples_us) medians.push_back(median(samples));
  return medians;
}

std::vector<benchmark::BenchmarkReporter::Run> gbench_runs(const Series& series, int64_t family) {
  const HistoryPoint& point = series.points.back();
  const std::vector<double> times = repetitions_of(point);
  std::vector<benchmark::BenchmarkReporter::Run> runs(times.size());
  for (size_t i = 0; i < runs.size(); ++i) {
    auto& run = runs[i];
    // The reporter passes on control characters and bytes that are not UTF-8.
    run.run_name.function_name = Json::parse(to_json_text(one_line(series.key.name())));
    run.report_label = Json::parse(to_json_text(description(point)));
    run.family_index = family;
    run.per_family_instance_index = 0;
    run.repetitions = static_cast<int64_t>(runs.size());
    run.repetition_index = static_cast<int64_t>(i);
    run.iterations = std::max(point.batch, 1U);
    run.time_unit = benchmark::kMicrosecond;
    run.real_accumulated_time = run.cpu_accumulated_time = times[i] * 1e-6 * static_cast<double>(run.iterations);
  }
  return runs;
}

const char* invalidity(Status status) {
  switch (status) {
    case Status::Ok:
      return "correct";
    case Status::Wrong:
      return "correctness";
    case Status::Skipped:
      return "constraints";
    case Status::CompileError:
      return "compile";
    case Status::Timeout:
      return "timeout";
    case Status::Crashed:
      break;
  }
  return "runtime";
}

// By kernel and configuration. One that was ever wrong stays so.
std::map<std::string, std::map<Config, Measured>> last_results(const std::vector<Measured>& measured) {
  std::map<std::string, std::string> last_version;
  for (const Measured& variant : measured) last_version[variant.kernel->name] = variant.kernel->source_hash;
  std::map<std::string, std::map<Config, Measured>> results;
  for (const Measured& variant : measured) {
    if (variant.kernel->source_hash != last_version.at(variant.kernel->name)) continue;
    Measured& kept = results[variant.kernel->name][variant.config];
    if (kept.outcome.status != Status::Wrong) kept = variant;
  }
  return results;
}

Json t4_result(const Measured& variant, Json configuration) {
  const Outcome& outcome = variant.outcome;
  configuration.update(variant.config);
  std::vector<double> runtimes_ms;
  for (const double sample : outcome.samples_us) runtimes_ms.push_back(sample / 1000);
  Json measurements = Json::array();
  const auto measure = [&](const char* name, const Json& value, const char* unit) {
    measurements.push_back({{"name", name}, {"value", value}, {"unit", unit}});
  };
  if (outcome.ok()) {
    measure("time", median(runtimes_ms), "ms");
    measure("nmse", outcome.nmse, "");
  } else {
    measure("reason", outcome.reason, "");
  }
  measure("precision", name_of(variant.precision), "");
  return {{"configuration", configuration},
          {"times", {{"runtimes", runtimes_ms}}},
          {"invalidity", invalidity(outcome.status)},
          {"correctness", outcome.ok() ? 1 : 0},
          {"measurements", measurements},
          {"objectives", Json::array({"time"})}};
}

}  // namespace

std::string gbench_export(const std::vector<Series>& series) {
  std::ostringstream out;
  benchmark::JSONReporter reporter;
  reporter.SetOutputStream(&out);
  reporter.ReportContext({});
  const HistoryRun* last = series.front().points.back().run.get();
  for (size_t i = 0; i < series.size(); ++i) {
    reporter.ReportRuns(gbench_runs(series[i], static_cast<int64_t>(i)));
    if (const HistoryRun& run = *series[i].points.back().run; run.started > last->started) last = &run;
  }
  reporter.Finalize();

  // The reporter describes the machine and the moment of the export, which are not those of the measurement.
  Json document = Json::parse(out.str());
  document["context"] = {{"date", last->started},       {"executable", "vkbench"}, {"vkbench_version", version()},
                         {"device", last->device_name}, {"driver", last->driver},  {"label", last->label},
                         {"commit", last->commit},      {"json_schema_version", 1}};
  return finished(document);
}

std::string bmf_export(const std::vector<Series>& series) {
  Json document = Json::object();
  for (const auto& [key, points] : series) {
    const Timing& timing = points.back().timing;
    document[key.name()]["latency"] = {{"value", 1000 * timing.time_us},
                                       {"lower_value", 1000 * timing.low_us},
                                       {"upper_value", 1000 * timing.high_us}};
  }
  return finished(document);
}

std::string github_export(const std::vector<Series>& series) {
  Json document = Json::array();
  for (const auto& [key, points] : series) {
    const Timing& timing = points.back().timing;
    document.push_back({{"name", key.name()},
                        {"unit", "us"},
                        {"value", timing.time_us},
                        {"range", fmt::format("+/- {:.3g}", (timing.high_us - timing.low_us) / 2)},
                        {"extra", description(points.back())}});
  }
  return finished(document);
}

std::string t4_export(const Question& question, const DeviceInfo& device, const std::vector<Measured>& measured) {
  const auto by_kernel = last_results(measured);
  // Readers expect the same parameters in every result.
  Json blank = Json::object();
  for (const auto& [name, variants] : by_kernel) {
    for (const Parameter& parameter : variants.begin()->second.kernel->parameters) blank[parameter.name] = nullptr;
  }
  Json results = Json::array();
  for (const auto& [name, variants] : by_kernel) {
    blank["kernel"] = name;
    for (const auto& [config, variant] : variants) results.push_back(t4_result(variant, blank));
  }
  return finished({{"schema_version", "1.0.0"},
                   {"metadata",
                    {{"timeunit", "milliseconds"},
                     {"case", question.shape.text()},
                     {"cache", name_of(question.cache)},
                     {"device", device.name}}},
                   {"results", results}});
}

}  // namespace vkb
