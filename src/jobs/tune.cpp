#include <cmath>

#include "base/json.h"
#include "base/text.h"
#include "jobs/engine/profiling.h"
#include "jobs/engine/served_tables.h"
#include "jobs/engine/targets.h"
#include "jobs/jobs.h"
#include "jobs/tables/ranges.h"
#include "jobs/tuning/console.h"
#include "jobs/tuning/tuner.h"
#include "layer/variables.h"
#include "output/results_json.h"
#include "output/results_text.h"
#include "store/table_rows.h"

namespace vkb {
namespace {

// Of the time limit: what each run of the program may take, and what is kept for a last case that runs over.
constexpr double kVisitShare = 0.2;
constexpr double kSpareShare = 0.1;
constexpr double kLeastVisitSeconds = 15;
// Of the time that the runs leave. The rest is for ranges, cases not reached, and other counts of tokens.
constexpr double kObservedShare = 0.55;

// The one with the most time, of those that --device names.
DeviceInfo busiest_device(const Profile& profile, const std::string& wish) {
  std::vector<DeviceInfo> devices = Worker().list_devices();
  if (!wish.empty()) devices = {choose_device(devices, wish)};
  const auto time_on = [&](const DeviceInfo& device) {
    double total = 0;
    for (const ProfileRow& row : profile.rows) total += is_seen_as(device, row.device) ? row.time_us() : 0;
    return total;
  };
  const auto busiest = std::ranges::max_element(devices, {}, time_on);
  if (busiest == devices.end() || time_on(*busiest) == 0)
    throw input_error("the program ran on {}, which {}", profile.rows.front().device.name,
                      wish.empty() ? "vkbench does not see" : "--device does not name");
  return choose_device({*busiest}, "");
}

class EngineTuner {
 public:
  EngineTuner(const TuneOptions& options, Database& database, const DeviceInfo& device, size_t lane_count,
              double deadline)
      : options_(options),
        database_(database),
        lane_count_(lane_count),
        deadline_(deadline),
        report_{device, CacheMode::Cold} {
    database.select(device);
    report_.ceilings = lanes().worker().ceilings();
    database.begin_run("tune", report_.ceilings);
  }

  // In their order, each with a share of the time that is left, but last those that an earlier command has tuned.
  // Gives those that were reached, then or now. The last search verifies each winner's range at once.
  std::vector<Target> search(std::vector<Target> targets, double deadline, bool is_last) {
    const auto is_new = [&](const Target& target) { return options_.force || !served_variant(database_, target); };
    const size_t new_ones = targets.size() - std::ranges::stable_partition(targets, is_new).size();
    size_t reached = 0;
    lanes().for_each(targets.size(), [&](Workbench& bench, size_t i) {
      if (now_seconds() >= deadline && (i > 0 || !report_.results.empty())) return;
      const Target& target = targets[reached++];
      // A search gains less and less from more time, so cases that have winners get only what the others leave.
      double weights = 0;
      for (const Target& later :
           std::span(targets).first(reached <= new_ones ? new_ones : targets.size()).subspan(reached))
        weights += std::sqrt(later.time_us);
      const double share = (deadline - now_seconds()) * lanes().share(std::sqrt(target.time_us), weights);
      place_ = fmt::format("{}/{}, ", i + 1, targets.size());
      TuneSettings settings{.kernels = builtin_kernels(), .effort = Effort::for_device(report_.device)};
      settings.force = options_.force;
      settings.effort.budget = options_.budget.value_or(settings.effort.budget);
      if (!options_.budget) settings.effort.stall = kBuiltinStall;
      // Otherwise f32 and f16, since `exec` may be asked for either.
      if (options_.common.precision() || target.precision == Precision::I8) settings.precision = target.precision;
      for (CaseResult& result : tune_case(bench, database_, settings, target.question, now_seconds() + share)) {
        bench.progress().note(progress_line(result));
        report_.results.push_back(std::move(result));
      }
      if (is_last) verify_ranges(bench, database_, range_requests({target}), deadline_);
    });
    place_.clear();
    const size_t wanted = targets.size();
    const bool reached_all = reached == wanted;
    targets.erase(std::remove_if(targets.begin() + static_cast<ptrdiff_t>(reached), targets.end(), is_new),
                  targets.end());
    // The last search takes up the cases that the first left.
    if (!reached_all && (is_last || targets.size() == wanted)) {
      print_note(fmt::format("No time was left {}; the same command goes on from here.",
                             targets.size() < wanted ? "for " + counted(wanted - targets.size(), "case")
                                                     : "to search further for the cases that have winners"));
    }
    return targets;
  }

  void widen(const std::vector<Target>& targets) {
    const std::vector<RangeRequest> requests = range_requests(targets);
    verify_ranges(lanes(), database_, requests, deadline_);
    const auto lacks_range = [&](const RangeRequest& request) {
      return !TableRows(database_).has_range(request.question.shape, request.variant, request.along);
    };
    if (now_seconds() > deadline_ && std::ranges::any_of(requests, lacks_range))
      print_note("No time was left to verify some winners at other sizes; the same command goes on from here.");
  }

  // So that the program has the GPU and its memory to itself.
  void leave_device() { lanes_.reset(); }

  Progress progress() const {
    const auto line = [this](const std::string& text) {
      return fmt::format("[{}{}] {}", place_, time_left_text(deadline_ - now_seconds()), text);
    };
    return {[line](const std::string& text) { print_status(line(text)); },
            [line](const std::string& text) { print_note(line(text)); }};
  }

  RunReport report() && {
    withdraw_refuted(database_, report_.cache, report_.results, progress());
    return std::move(report_);
  }

 private:
  // The winners of every class, along the sizes that change while the program runs.
  std::vector<RangeRequest> range_requests(const std::vector<Target>& targets) {
    std::vector<RangeRequest> requests;
    for (Target target : targets) {
      const Precision loosest = std::max(target.precision, Precision::F16);
      for (const Precision precision : kPrecisions) {
        target.precision = precision;
        const auto variant = serves(precision, loosest) ? served_variant(database_, target) : std::nullopt;
        if (variant && !range_keys(target).empty()) requests.push_back({target.question, *variant, range_keys(target)});
      }
    }
    return requests;
  }

  Lanes& lanes() {
    if (lanes_) return *lanes_;
    CommonOptions on_device = options_.common;
    on_device.device = std::to_string(report_.device.index);
    return lanes_.emplace(on_device.open_worker(true), lane_count_, progress());
  }

  const TuneOptions& options_;
  Database& database_;
  size_t lane_count_;
  double deadline_;
  RunReport report_;
  std::string place_;  // In the list of cases.
  std::optional<Lanes> lanes_;
};

EngineVisit visit_of(const std::vector<std::string>& command, const std::vector<Gain>& gains) {
  const auto file_name = [](const std::string& word) { return std::filesystem::path(word).filename().string(); };
  const auto model =
      std::ranges::find_if(command, [](const std::string& word) { return lower(word).ends_with(".gguf"); });
  EngineVisit visit{file_name(command[0]),
                    model == command.end() ? "" : file_name(model->substr(model->rfind('=') + 1))};
  for (const auto& [row, winner, ratio, is_covered] : gains) {
    visit.dispatches.push_back({row.name, row.case_text, static_cast<int64_t>(row.calls), row.median_us,
                                row.median_us / ratio, winner, is_covered});
  }
  return visit;
}

std::string exec_line(const TuneOptions& options) {
  std::vector<std::string> words{"vkbench", "exec"};
  if (!options.common.database.empty()) words.insert(words.end(), {"--db", options.common.database});
  if (options.common.precision()) words.insert(words.end(), {"--precision", name_of(*options.common.precision())});
  words.emplace_back("--");
  words.insert(words.end(), options.command.begin(), options.command.end());
  return shell_text(words);
}

}  // namespace

ExitCode tune_program(const TuneOptions& options) {
  const double start = now_seconds();
  const double limit = parse_seconds(options.time_limit);
  const double deadline = start + limit * (1 - kSpareShare);
  const std::optional<Precision> precision = options.common.precision();
  std::vector<int64_t> token_counts =
      options.tokens.empty() ? std::vector<int64_t>{} : parse_token_counts(options.tokens);
  if (!options.common.device.empty()) choose_device(Worker().list_devices(), options.common.device);
  const std::filesystem::path path = claim_database(options.common.database);
  Database database(path);

  Visit::Request request{options.command, {}, std::max(kLeastVisitSeconds, limit * kVisitShare)};
  print_note("Profiling " + options.command[0]);
  const Visit visit(request, {{"job", "profile"}});
  Profile profile = read_profile(visit);
  if (profile.total_us() == 0 || !visit.failure().empty())
    throw check_error("{}", why_empty(visit, options.command[0]));
  const DeviceInfo device = busiest_device(profile, options.common.device);
  std::erase_if(profile.rows, [&](const ProfileRow& row) { return !is_seen_as(device, row.device); });
  if (token_counts.empty())
    token_counts = device.is_cpu() ? std::vector<int64_t>{1, 8} : std::vector<int64_t>{1, 8, 512, 32, 128};

  announce("Tuning", device);
  const std::vector<Target> observed = observed_targets(profile.rows, device, precision);
  std::vector<Case> shapes;
  for (const Target& target : observed) shapes.push_back(target.question.shape);
  EngineTuner tuner(options, database, device, lane_count(device, shapes, options.common.jobs.value_or(0)), deadline);
  const double searching = std::max(0.0, deadline - now_seconds() - visit.expected_seconds()) * kObservedShare;
  const std::vector<Target> targets = tuner.search(observed, now_seconds() + searching, false);
  tuner.leave_device();
  std::vector<Gain> gains;
  const bool knows_none = std::ranges::all_of(profile.rows, &std::string::empty, &ProfileRow::case_text);
  if (knows_none) {
    print_note(
        "vkbench knows none of this program's shaders. `vkbench capture` turns one into a kernel that `run` tunes.");
    for (const ProfileRow& row : profile.rows) gains.push_back({row});
  } else {
    tuner.progress().note("Racing the finalists inside " + options.command[0]);
    if (precision) request.environment[layer::kPrecisionVariable] = name_of(*precision);
    gains = race_in_place(database, device, targets, profile, request);
    tuner.widen(targets);
    std::vector<Target> further = observed;
    std::erase_if(further, [&](const Target& target) {
      return std::ranges::any_of(
          targets, [&](const Target& reached) { return reached.question.shape == target.question.shape; });
    });
    std::ranges::copy(companion_targets(observed, device, token_counts), std::back_inserter(further));
    if (!further.empty()) print_note("Tuning the other cases, and for other counts of tokens");
    tuner.widen(tuner.search(further, deadline, true));
    tuner.leave_device();
  }

  database.record(visit_of(options.command, gains));
  Json document = results_json(std::move(tuner).report(), true);
  document["engine"] = gains_json(gains);
  document["engine"]["exec"] = exec_line(options);
  print_result(options.common.json ? json_document(document)
                                   : fmt::format("{}.\n\n{}{}", device_title(device), gains_text(gains),
                                                 knows_none ? "" : "\n" + exec_line(options) + "\n"));
  try {
    // So that the first `exec` starts at once.
    served_tables(path);
  } catch (const Error& error) {
    print_note(error.what());
  }
  print_note(fmt::format("{:.1f} s. Results are in {}", now_seconds() - start, path.string()));
  if (now_seconds() > start + limit)
    print_note("The time limit was too short for two runs of the program and the work in hand.");
  return ExitCode::Done;
}

}  // namespace vkb
