#include "jobs/jobs.h"

#include <algorithm>

#include "base/files.h"
#include "base/json.h"
#include "base/text.h"
#include "jobs/options.h"
#include "jobs/series_options.h"
#include "jobs/tuning/console.h"
#include "output/dashboard/dashboard.h"
#include "output/results_json.h"

namespace vkb {
namespace {

std::string summary_json(const Dashboard& dashboard, const std::string& output) {
  Json findings = Json::array();
  for (const Finding& finding : dashboard.findings) {
    const SeriesKey& key = finding.key;
    findings.push_back({{"severity", name_of(finding.severity)},
                        {"kind", finding.kind},
                        {"device", dashboard.device_names.at(key.device_key)},
                        {"device_key", key.device_key},
                        {"case", key.case_text},
                        {"precision", finding.whole_case ? Json() : Json(name_of(key.precision))},
                        {"cache", finding.whole_case ? Json() : Json(name_of(key.cache))},
                        {"ratio", finding.ratio ? Json(*finding.ratio) : Json()},
                        {"message", finding.message}});
  }
  const Json summary{{"output", output},
                     {"bytes", dashboard.html.size()},
                     {"devices", dashboard.device_names.size()},
                     {"cases", dashboard.cases},
                     {"history_points", dashboard.history_points},
                     {"findings", std::move(findings)}};
  return json_document(summary);
}

std::string summary_text(const Dashboard& dashboard, const std::string& output) {
  const auto findings = [&](Severity severity) {
    return counted(std::ranges::count(dashboard.findings, severity, &Finding::severity), name_of(severity));
  };
  return fmt::format("Wrote {} ({}): {} on {}, {} of history; {}, {}.\n", output,
                     format_bytes(static_cast<double>(dashboard.html.size())), counted(dashboard.cases, "case"),
                     counted(dashboard.device_names.size(), "device"), counted(dashboard.history_points, "point"),
                     findings(Severity::Alarm), findings(Severity::Warning));
}

}  // namespace

ExitCode write_report(const ReportOptions& options) {
  const DashboardSettings settings{options.title, parse_threshold(options.threshold)};
  const bool piped = options.output == "-";
  if (piped && options.json) throw input_error("--json and --output - would both write to standard output");
  const std::filesystem::path path = claim_database(options.database);
  std::error_code ignored;
  if (!std::filesystem::exists(path, ignored)) throw no_database(options.database);

  Database database(path);
  const Dashboard dashboard = make_dashboard(database, settings);
  for (const std::string& warning : dashboard.warnings) print_note(warning);
  if (piped) {
    print_result(dashboard.html);
    return ExitCode::Done;
  }
  write_file(options.output, dashboard.html);
  print_result(options.json ? summary_json(dashboard, options.output) : summary_text(dashboard, options.output));
  return ExitCode::Done;
}

}  // namespace vkb
