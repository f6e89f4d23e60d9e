#include "jobs/jobs.h"

#include <cmath>
#include <numeric>

#include "base/json.h"
#include "base/statistics.h"
#include "base/text.h"
#include "jobs/engine/guest.h"
#include "jobs/tables/assembly.h"
#include "jobs/tuning/advice.h"
#include "jobs/tuning/console.h"
#include "jobs/tuning/lanes.h"
#include "ops/case.h"
#include "ops/registry.h"
#include "output/inert_text.h"
#include "output/results_json.h"
#include "output/table.h"
#include "output/workload_text.h"
#include "search/field.h"

namespace vkb {
namespace {

void print_dry_run(const Workload& workload, const TuneSettings& settings, const DeviceInfo& device, bool json) {
  constexpr size_t most_counted = 100'000;
  Json listed = Json::array();
  Table table({"case", "kernel", ">legal variants", ">pruned"});
  for (const Case& shape : workload.cases()) {
    std::string title = shape.text();
    for (const KernelPtr& kernel : settings.kernels) {
      if (kernel->op != shape.op()) continue;
      const Field field({kernel}, shape, device, settings.overrides);
      const size_t legal =
          make_strategy("random", field.spaces(std::nullopt), most_counted, 0)->propose(most_counted).size();
      const size_t pruned = field.pruned().size();
      listed.push_back({{"case", shape.text()}, {"kernel", kernel->name}, {"legal", legal}, {"pruned", pruned}});
      // A model has hundreds of cases, and most kernels suit only some.
      if (legal == 0 && !workload.sources().empty()) continue;
      table.add({std::exchange(title, ""), kernel->name, fmt::format("{}{}", legal, legal == most_counted ? "+" : ""),
                 std::to_string(pruned)});
    }
  }
  const Json document{{"device", device_json(device)}, {"spaces", listed}};
  print_result(json ? json_document(with_workload(document, workload)) : table.text() + workload_listing(workload));
}

// A case's share of the search, and the class that its workload asks for.
TuneSettings settings_for(const Workload::Item& item, double weight, TuneSettings settings) {
  if (!settings.precision) settings.precision = item.precision();
  if (settings.effort.budget < kMaxBudget) {
    settings.effort.budget =
        static_cast<size_t>(std::ceil(static_cast<double>(settings.effort.budget) * weight - 1e-9));
  }
  return settings;
}

void add_statistics(Worker& worker, Workbench& bench, std::vector<CaseResult>& results) {
  std::vector<Plan> plans;
  for (const CaseResult& result : results)
    plans.push_back(result.best ? bench.build({*result.best}, result.shape).front().plan : Plan{});
  const std::vector<Built> statistics = worker.build(plans);
  for (size_t i = 0; i < statistics.size(); ++i) results[i].statistics = statistics[i].passes;
}

// The reasons where a case has no winner; else the dashboard.
std::string next_command(const RunOptions& options, const RunReport& report) {
  std::vector<std::string> words{"vkbench", "report", "--output", "report.html"};
  const auto lost = std::ranges::find_if(report.results, [](const CaseResult& result) { return !result.best; });
  if (lost != report.results.end()) {
    words = {"vkbench", "verify", "--case", lost->shape.text()};
    for (const auto& [flag, values] : {std::pair("--kernel", options.kernels.names),
                                       {"--set", options.kernels.settings},
                                       {"--path", options.kernels.paths}}) {
      for (const std::string& value : values) words.insert(words.end(), {flag, value});
    }
    if (!options.common.device.empty()) words.insert(words.end(), {"--device", options.common.device});
  }
  if (!options.common.database.empty()) words.insert(words.end(), {"--db", options.common.database});
  return one_line(shell_text(words));
}

}  // namespace

ExitCode run_tuning(const RunOptions& options) {
  const double start = now_seconds();
  const double deadline = options.time_limit.empty() ? kNoDeadline : start + parse_seconds(options.time_limit);
  compiler_settings().deadline = deadline;
  TuneSettings settings{options.kernels.kernels(), {}, options.common.precision(), options.strategy, {}, options.force};
  // Typos are reported before any driver is needed. The device only decides the default suite.
  std::vector<Case> cases = options.cases.select("quick", options.kernels.ops()).cases();
  settings.overrides = options.kernels.overrides(settings.kernels, cases);
  make_strategy(settings.strategy, {}, 1, 0);
  const CacheMode cache = parse_cache_mode(options.common.cache);

  if (const auto code = options.fleet.spread(options.common, options.cases)) return *code;

  auto worker = options.common.open_worker(true);
  const DeviceInfo& device = worker->device();
  const Workload workload =
      options.fleet.share_of(options.cases.select(timing_suite(device), options.kernels.ops(), &device));
  cases = workload.cases();
  for (const Case& shape : cases) require_fit(shape, device);
  settings.effort = Effort::for_device(device);
  settings.effort.budget =
      options.budget.value_or(settings.strategy == "exhaustive" ? kMaxBudget : settings.effort.budget);
  const auto is_builtin = [](const KernelPtr& kernel) { return std::ranges::count(builtin_kernels(), kernel) > 0; };
  if (!options.budget && std::ranges::all_of(settings.kernels, is_builtin)) settings.effort.stall = kBuiltinStall;
  if (options.dry_run) {
    print_dry_run(workload, settings, device, options.common.json);
    return ExitCode::Done;
  }

  const std::filesystem::path path = claim_database(options.common.database);
  Database database(path);
  database.select(device);
  announce("Tuning", device);
  const auto prefix = std::make_shared<std::string>();
  Lanes lanes(std::move(worker), lane_count(device, cases, options.common.jobs.value_or(0)), console_progress(prefix));
  Workbench& bench = lanes.bench();
  RunReport report{device, cache, lanes.worker().ceilings()};
  report.is_series =
      std::ranges::any_of(options.cases.case_texts, [](auto& text) { return expand_ranges(text).size() > 1; });
  report.top = options.top.value_or(0);
  database.begin_run("run", report.ceilings);
  database.record_uses(settings.kernels);

  const std::vector<double> weights = workload.weights();
  const double searching = now_seconds();
  std::vector<std::vector<CaseResult>> results(cases.size());
  size_t finished = 0;
  double done = 0;
  const auto count_up = [&] {
    *prefix = fmt::format("[{}/{}{}] ", finished + 1, cases.size(), estimate_of_rest(searching, done, deadline));
  };
  count_up();
  lanes.for_each(cases.size(), [&](Workbench& lane, size_t i) {
    // Half a share is held back, so that a last case that runs over still ends in time.
    const double share = lanes.share(weights[i], std::accumulate(weights.begin() + i + 1, weights.end(), 0.0), 0.5);
    const TuneSettings own = settings_for(workload.items()[i], weights[i], settings);
    results[i] = tune_case(lane, database, own, options.common.question(cases[i]),
                           now_seconds() + (deadline - now_seconds()) * share);
    for (const CaseResult& result : results[i]) lane.progress().note(progress_line(result));
    ++finished;
    done += weights[i] / static_cast<double>(cases.size());
    count_up();
  });
  for (auto& of_case : results) std::ranges::move(of_case, std::back_inserter(report.results));

  *prefix = "";
  report.advice = advise(bench, database, settings, options.common.question({}), report.results);
  // A CPU's driver has no registers to report, and compiles slowly.
  if (!device.is_cpu()) add_statistics(lanes.worker(), bench, report.results);
  if (options.ranges) {
    TableRequest request{cache};
    request.wants_case = [&](const std::string& text) { return std::ranges::count(cases, text, &Case::text) > 0; };
    verify_ranges(lanes, database, unverified_ranges(database, request, device));
  }
  if (options.ranges || !report.advice.empty()) withdraw_refuted(database, cache, report.results, bench.progress());
  const Savings savings = workload_savings(workload, report.results);
  print_result(options.common.json
                   ? json_document(with_workload(results_json(report, true), workload, savings))
                   : run_text(report) + workload_text(workload) + savings_text(workload, savings, report));
  const Phases& spent = bench.phases();
  print_note(fmt::format("{:.1f} s{}: compile {:.1f}, reference {:.1f}, verify {:.1f}, time {:.1f}. Results are in {}",
                         now_seconds() - start, lanes.count() > 1 ? fmt::format(" in {} lanes", lanes.count()) : "",
                         spent.compile, spent.reference, spent.verify, spent.time, path.string()));
  if (now_seconds() > deadline)
    print_note("The time limit was too short for one verified and confirmed winner per case.");
  const bool all_won =
      std::ranges::all_of(report.results, [](const CaseResult& result) { return result.best.has_value(); });
  print_note(fmt::format("{} Next:\n  {}", verdict_text(report), next_command(options, report)));
  return all_won ? ExitCode::Done : ExitCode::CheckFailed;
}

}  // namespace vkb
