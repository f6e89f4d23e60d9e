#include "jobs/jobs.h"

#include <algorithm>
#include "jobs/tuning/restarts.h"

#include "base/add_once.h"
#include "base/files.h"
#include "base/text.h"
#include "history/selection.h"
#include "jobs/imports/import.h"
#include "jobs/tuning/console.h"
#include "ops/registry.h"
#include "output/comparison_text.h"
#include "output/inert_text.h"
#include "output/results_text.h"
#include "output/workload_text.h"
#include "plan/own_ops.h"

namespace vkb {
namespace {

constexpr size_t kShortName = 12;
constexpr double kUsualSeconds = 120;

ExitCode import_file(const BenchOptions& options) {
  if (options.lists_cases() || !options.cases.ops.empty() || !options.kernels.names.empty() || options.restarts ||
      !options.time_limit.empty() || !options.threshold.empty() || options.fleet.shard != FleetOptions().shard ||
      options.common.precision() || parse_cache_mode(options.common.cache) != CacheMode::Warm)
    throw input_error("--import records the whole file as it is; it takes only --label, --commit, --device and --db");
  const Import file(options.imported, {options.label, options.commit, options.common.device});
  Database database(claim_database(options.common.database));
  History history(database);
  const std::vector<Imported> imported = file.add_to(history);
  if (file.untimed_rows() > 0)
    print_note(fmt::format("Leaving out {} with no valid time", counted(file.untimed_rows(), "row")));
  std::string text;
  for (const auto& [run, cases, added, hidden] : imported) {
    if (hidden > 0) {
      print_note(one_line(
          fmt::format("Replacing {} of '{}'. If this file is of another card or setting, give it a label of its own",
                      counted(hidden, "time"), run.label)));
    }
    if (run.device_name.starts_with("unknown device")) print_note("The file names no device; --device NAME does");
    text += one_line(fmt::format("{} {} unverified {} of {} as '{}', run {}", added ? "Recorded" : "Already had", cases,
                                 cases == 1 ? "time" : "times", run.device_name, run.label,
                                 run.token.substr(0, kShortName))) +
            "\n";
  }
  print_result(options.common.json ? import_json(imported) : text);
  return ExitCode::Done;
}

// The kernels whose defaults are timed.
std::vector<KernelPtr> named_kernels(const BenchOptions& options) {
  const bool named = !options.kernels.names.empty();
  if (!options.kernels.settings.empty() && (!named || options.tuned))
    throw input_error("--set changes the defaults of a --kernel; stored winners keep their parameters");
  if (options.tuned && !named) throw input_error("--tuned needs --kernel");
  if (!named) return {};
  // With --tuned too: a manifest must be read before the database is, to define its op.
  const std::vector<KernelPtr> kernels = options.kernels.kernels();
  return options.tuned ? std::vector<KernelPtr>{} : kernels;
}

// An op of the user's is timed only if its manifest is named. Once that manifest's cases are in use, a new one counts
// too.
void follow_manifests(const std::vector<std::string>& named, std::vector<Case>& tuned) {
  std::set<std::string> others;
  for (const Case& shape : tuned) {
    if (defining_kernel(shape.op()) && std::ranges::count(named, shape.op()) == 0) others.insert(shape.op());
  }
  for (const std::string& op : others)
    print_note(fmt::format("Leaving out {}: no --kernel defines it", spoken_name(op)));
  std::erase_if(tuned, [&](const Case& shape) { return others.contains(shape.op()); });
  for (const std::string& op : named) {
    std::vector<Case> listed;
    for (const std::string& text : find_op(op).own_cases()) listed.push_back(parse_case(text));
    const bool is_in_use = std::ranges::find_first_of(listed, tuned) != listed.end();
    for (const Case& shape : listed) {
      if (is_in_use) add_once(tuned, shape);
      if (!is_in_use)
        print_note(fmt::format("Leaving out {}: it has no winner; `vkbench run` finds one", shape.text()));
    }
  }
}

std::vector<Case> chosen_cases(const BenchOptions& options, const Subjects& stored, const DeviceInfo& device) {
  if (options.lists_cases() || (!options.kernels.names.empty() && !options.tuned)) {
    // Beside listed cases, --kernel does not narrow the choice: those of other ops have their winners.
    const auto implied =
        options.tuned || !options.cases.case_texts.empty() ? std::vector<std::string>{} : options.kernels.ops();
    const Workload workload = options.cases.select(timing_suite(device), implied, &device);
    if (!options.cases.workload_files.empty()) print_note(trim(workload_text(workload)));
    return workload.cases();
  }
  std::vector<Case> cases = stored.tuned_cases(print_note);
  if (options.tuned) follow_manifests(options.kernels.ops(), cases);
  // A name stands for a user's op and for a built-in one.
  const auto op_of = [](const Case& shape) { return spoken_name(shape.op()); };
  std::set<std::string> ops;
  if (!options.cases.all) {
    for (const Op* op : ops_named(options.cases.ops)) ops.insert(spoken_name(op->name()));
  }
  for (const std::string& op : ops) {
    if (std::ranges::count(cases, op, op_of) == 0)
      throw check_error("no winner for {} is stored on {}; `vkbench run` finds one", op, device.name);
  }
  std::erase_if(cases, [&](const Case& shape) { return !ops.empty() && !ops.contains(op_of(shape)); });
  return cases;
}

Overrides single_values(const BenchOptions& options, const std::vector<KernelPtr>& named, std::vector<Case> cases) {
  if (named.empty()) return {};
  std::erase_if(cases, [&](const Case& shape) { return std::ranges::count(named, shape.op(), &Kernel::op) == 0; });
  Overrides overrides = options.kernels.overrides(named, cases);
  for (const auto& [name, values] : overrides) {
    if (values.size() > 1) throw input_error("bench times one variant, and --set gives {} several values", name);
  }
  return overrides;
}

std::vector<Subject> chosen_subjects(const BenchOptions& options, const std::vector<KernelPtr>& named,
                                     Database& database, const DeviceInfo& device, const HistoryRun& run) {
  const CacheMode cache = parse_cache_mode(options.common.cache);
  Subjects stored(database, device, cache, options.common.precision());
  const std::vector<Case> cases = chosen_cases(options, stored, device);
  History history(database);
  std::vector<RunPtr> same_point = history.runs();
  std::erase_if(same_point,
                [&](const RunPtr& other) { return other->label != run.label || other->commit != run.commit; });
  Snapshot labelled = snapshot_of(history, same_point);
  std::erase_if(labelled, [](const auto& entry) { return entry.second.status == Status::Skipped; });
  // Otherwise the label would keep the time of a kernel that no longer takes the case.
  const auto may_leave_out = [&](const Subject& subject) {
    return options.cases.case_texts.empty() &&
           !labelled.contains({device.key(), subject.shape.text(), subject.precision, cache});
  };
  const Overrides overrides = single_values(options, named, cases);
  const std::vector<KernelPtr> tuned = options.tuned ? options.kernels.kernels() : std::vector<KernelPtr>{};

  std::vector<Subject> subjects;
  for (const Case& shape : cases) {
    require_fit(shape, device);
    std::optional<Subject> subject = stored.defaults(shape, named, overrides);
    if (!subject) {
      std::ranges::move(stored.winners(shape, tuned), std::back_inserter(subjects));
    } else if (subject->variant.outcome.status == Status::Skipped && may_leave_out(*subject)) {
      print_note(fmt::format("Leaving out {}: {}", shape.text(), subject->variant.outcome.reason));
    } else {
      subjects.push_back(std::move(*subject));
    }
  }
  // Otherwise the gate would pass without having run what it is there for. A failure is recorded in any case.
  const auto is_named_or_failed = [&](const Subject& subject) {
    const Measured& variant = subject.variant;
    return variant.kernel ? std::ranges::count(tuned, variant.kernel->name, &Kernel::name) > 0
                          : variant.outcome.status != Status::Skipped;
  };
  if (options.tuned && std::ranges::none_of(subjects, is_named_or_failed))
    throw check_error("{} has no tuned parameters for these cases; `vkbench run --kernel` finds some",
                      tuned.front()->name);
  const auto never_tuned = [](const Subject& subject) {
    return !subject.variant.kernel && subject.variant.outcome.status == Status::Skipped;
  };
  if (std::ranges::all_of(subjects, never_tuned)) {
    throw check_error(
        "there is nothing to time on {} with a {} cache; `vkbench run` stores winners, and --kernel names a kernel",
        device.name, options.common.cache);
  }
  const std::vector<Case> share = options.fleet.share_of(cases);
  std::erase_if(subjects, [&](const Subject& subject) { return std::ranges::count(share, subject.shape) == 0; });
  return subjects;
}

// Otherwise a gate on one's own shader would pass, unnoticed, whatever is done to files that have moved.
void note_stored_sources(const BenchOptions& options, const std::vector<KernelPtr>& timed, Database& database) {
  std::vector<KernelPtr> current = builtin_kernels();
  if (!options.kernels.names.empty()) std::ranges::copy(options.kernels.kernels(), std::back_inserter(current));
  std::set<std::string> stored;
  for (const KernelPtr& kernel : timed) {
    if (std::ranges::count(current, kernel->name, &Kernel::name) == 0 && !present_folder(*kernel, database))
      stored.insert(kernel->name);
  }
  for (const std::string& name : stored) {
    print_note(
        one_line(fmt::format("{} was timed as the database stores it, since its files were not found. To time them, "
                             "give --kernel FILE.toml --tuned",
                             name)));
  }
}

std::string default_label(const std::string& commit, const std::string& token) {
  if (commit.empty()) return token.substr(0, kShortName);
  const size_t suffix = std::min(commit.find('-'), commit.size());
  return commit.substr(0, std::min(suffix, kShortName)) + commit.substr(suffix);
}

}  // namespace

ExitCode bench_winners(const BenchOptions& options) {
  if (!is_utf8(options.label + " " + options.commit)) throw input_error("--label and --commit take UTF-8 text");
  if (!options.imported.empty()) return import_file(options);
  const double start = now_seconds();
  const std::vector<KernelPtr> named = named_kernels(options);
  BenchSettings settings{parse_cache_mode(options.common.cache), options.common.seed.value_or(1),
                         options.restarts.value_or(kDefaultRestarts)};
  settings.threshold = parse_threshold(options.threshold);
  if (!options.time_limit.empty()) settings.deadline = start + parse_seconds(options.time_limit);
  const std::filesystem::path path = claim_database(options.common.database);
  auto database = named.empty() ? options.common.existing_database() : std::make_unique<Database>(path);
  if (!database) {
    if (options.lists_cases() || !options.cases.ops.empty()) options.cases.select("quick");
    throw no_database(options.common.database);
  }
  HistoryRun run{.token = unique_token(),
                 .started = "",
                 .command = "bench",
                 .label = options.label,
                 .commit = options.commit.empty() ? current_git_commit() : options.commit,
                 .compiler = Compiler::version()};
  if (run.label.empty()) run.label = default_label(run.commit, run.token);
  if (const auto code = options.fleet.spread(options.common, options.cases, run.label)) return *code;
  const auto worker = options.common.open_worker(true);
  const DeviceInfo device = worker->device();
  database->select(device);
  if (options.time_limit.empty() && !options.restarts && !device.is_cpu()) settings.deadline = start + kUsualSeconds;
  const std::vector<Subject> subjects = chosen_subjects(options, named, *database, device, run);

  if (subjects.empty()) {
    if (options.common.json) print_result(bench_json(run, device, {}));
    return ExitCode::Done;
  }
  announce("Timing", device);
  settings.restart_worker = [&] { worker->open(device); };
  settings.on_failure = [&, begun = false](const Question& question, const Measured& variant) mutable {
    if (!variant.outcome.refutes()) return;
    if (!std::exchange(begun, true)) database->begin_run("verify", {});
    database->record(question, Stage::Verify, variant);
  };
  Workbench workbench(*worker, options.common.jobs.value_or(0), console_progress(std::make_shared<std::string>()));
  const Snapshot points = measure_subjects(workbench, subjects, settings);

  // A named kernel may run as an equal stored version, and has been seen all the same.
  std::vector<KernelPtr> kernels = options.kernels.names.empty() ? std::vector<KernelPtr>{} : options.kernels.kernels();
  std::erase_if(kernels, [](const KernelPtr& kernel) { return !kernel->sources.on_disk; });
  for (const Subject& subject : subjects) {
    if (subject.variant.kernel) kernels.push_back(as_on_disk(subject.variant.kernel, *database));
  }
  const RunPtr added = History(*database).add(run, device, points, kernels);
  print_result(options.common.json ? bench_json(*added, device, points) : points_text(points));
  note_stored_sources(options, kernels, *database);
  print_note(one_line(fmt::format("{:.1f} s. Recorded as '{}', run {}, in {}", now_seconds() - start, run.label,
                                  run.token.substr(0, kShortName), path.string())));
  const bool all_timed = std::ranges::all_of(points, [](const auto& entry) { return entry.second.ok(); });
  return all_timed ? ExitCode::Done : ExitCode::CheckFailed;
}

}  // namespace vkb
