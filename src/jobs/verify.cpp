#include "base/json.h"
#include "jobs/jobs.h"
#include "jobs/tuning/console.h"
#include "jobs/tuning/lanes.h"
#include "jobs/tuning/trials.h"
#include "output/results_json.h"
#include "output/workload_text.h"

namespace vkb {
namespace {

bool failed(const Measured& variant) { return !variant.outcome.ok() && variant.outcome.status != Status::Skipped; }

}  // namespace

ExitCode verify_kernels(const VerifyOptions& options) {
  const std::vector<KernelPtr> kernels = options.kernels.kernels();
  std::vector<Case> cases = options.cases.select("edges", options.kernels.ops()).cases();
  const Overrides overrides = options.kernels.overrides(kernels, cases);
  const std::optional<Precision> precision = options.common.precision();
  if (const auto code = options.fleet.spread(options.common, options.cases)) return *code;
  auto database = options.common.existing_database();
  auto worker = options.common.open_worker(false);
  const DeviceInfo device = worker->device();
  const Workload workload = options.fleet.share_of(options.cases.select("edges", options.kernels.ops(), &device));
  cases = workload.cases();

  const auto prefix = std::make_shared<std::string>();
  Lanes lanes(std::move(worker), lane_count(device, cases, options.common.jobs.value_or(0)), console_progress(prefix));
  RunReport report{device};
  size_t passes = 0;
  size_t failures = 0;
  std::vector<std::vector<CaseResult>> results(cases.size());
  lanes.for_each(cases.size(), [&](Workbench& bench, size_t i) {
    *prefix = fmt::format("[{}/{}] ", i + 1, cases.size());
    bench.progress().note(cases[i].text());
    const Question question = options.common.question(cases[i]);
    const Field field(kernels, cases[i], device, overrides);
    std::map<Precision, std::vector<Measured>> by_class;
    const std::vector<Measured> verified = verify_field(bench, field, question, precision, options.budget);
    for (const Measured& variant : verified) {
      by_class[variant.precision].push_back(variant);
      passes += variant.outcome.ok() ? 1 : 0;
      if (!failed(variant)) continue;
      if (!database && !options.common.database.empty()) database = std::make_unique<Database>(options.common.database);
      if (failures++ == 0 && database) {
        database->select(device);
        database->begin_run("verify", {});
      }
      if (database && variant.outcome.refutes()) database->record(question, Stage::Verify, variant);
    }
    for (auto& [variant_class, variants] : by_class) {
      results[i].push_back({cases[i], variant_class, std::move(variants)});
      results[i].back().unreached = field.unreached(verified);
    }
  });
  for (auto& of_case : results) std::ranges::move(of_case, std::back_inserter(report.results));
  print_result(options.common.json ? json_document(with_workload(results_json(report, false), workload))
                                   : verify_text(report) + workload_text(workload));
  if (passes + failures == 0 && !cases.empty()) throw check_error("no variant could run, so nothing was verified");
  return failures > 0 ? ExitCode::CheckFailed : ExitCode::Done;
}

}  // namespace vkb
