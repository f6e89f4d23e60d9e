#include "jobs/jobs.h"

#include <algorithm>

#include "base/text.h"
#include "jobs/tuning/console.h"
#include "output/comparison_text.h"
#include "output/history_json.h"
#include "output/inert_text.h"

namespace vkb {
namespace {

struct Side {
  std::shared_ptr<Database> database;
  Snapshot points;
};

// `usual` is that of --db, and null if there is none.
Side find_side(const std::string& name, const std::shared_ptr<Database>& usual, const SeriesOptions& options) {
  if (usual && !name.empty()) {
    History history(*usual);
    if (auto found = find_snapshot(history, name)) return {usual, std::move(*found)};
  }
  Side side{usual, {}};
  std::string label = name;
  // Both a path and a label may hold '@'.
  for (size_t end = name.size(); end != std::string::npos && end > 0; end = name.rfind('@', end - 1)) {
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(name.substr(0, end), ignored)) continue;
    side.database = std::make_shared<Database>(name.substr(0, end));
    label = name.substr(std::min(end + 1, name.size()));
    break;
  }
  if (side.database == usual && (name.ends_with(".db") || (!usual && !name.empty()))) {
    throw input_error("'{}' is neither a file nor a label in {}", name,
                      database_path(options.common.database).string());
  }
  if (!side.database) side.database = options.open_database();
  History history(*side.database);
  // An old import of another device is not what a bare `compare` asks about.
  if (const auto runs = name.empty() ? history.runs() : std::vector<RunPtr>{}; !runs.empty())
    label = runs.back()->label;
  side.points = label.empty() ? latest_snapshot(history) : named_snapshot(history, label);
  if (side.points.empty())
    throw input_error("{} holds no results; `vkbench bench` adds some", name.empty() ? "the database" : name);
  return side;
}

Comparison against_history(History& history, Snapshot points, const std::string& name,
                           const CompareSettings& settings) {
  std::erase_if(points, [](const auto& entry) { return entry.second.run->label.empty(); });
  if (points.empty())
    throw input_error("a tuning run has no history to be judged against; name OLD and NEW, or use `vkbench bench`");
  return {"", name.empty() ? points.begin()->second.run->label : name, settings.threshold,
          compare_with_history(history, points, settings)};
}

ExitCode list_steps(const CompareOptions& options, const CompareSettings& settings) {
  if (!options.first.empty()) throw input_error("--steps reads the whole history of --db, and takes no label");
  const auto database = options.series.open_database();
  History history(*database);
  std::vector<Series> all = history.series(history.runs());
  if (all.empty()) throw input_error("the database has no history; `vkbench bench` adds some");
  settings.filter.apply(all);
  std::vector<Step> steps;
  for (const Series& series : all) std::ranges::move(find_steps(series, settings.threshold), std::back_inserter(steps));
  std::ranges::stable_sort(steps, std::greater{}, [](const Step& step) { return std::string_view(step.run->started); });
  print_result(options.json() ? steps_json(steps) : steps_text(steps, options.form()));
  return ExitCode::Done;
}

}  // namespace

ExitCode compare_results(const CompareOptions& options) {
  const std::vector<std::string> formats{"text", "markdown", "json"};
  if (std::ranges::count(formats, options.format) == 0)
    throw input_error("{}", unknown_name("format", options.format, formats));
  const CompareSettings settings{parse_threshold(options.threshold), options.mix_devices, options.mix_cache,
                                 options.series.filter()};
  const bool mixed = options.mix_devices || options.mix_cache;
  if (mixed && options.second.empty()) throw input_error("--mix-devices and --mix-cache need both OLD and NEW");
  if (options.steps) return list_steps(options, settings);

  const std::shared_ptr<Database> usual = options.series.common.existing_database();
  Side first = find_side(options.first, usual, options.series);
  History history(*first.database);
  Comparison comparison{options.first, options.second, settings.threshold};
  if (options.second.empty()) {
    comparison = against_history(history, first.points, options.first, settings);
    comparison.absent = absent_from(history, first.points, comparison.results, settings.filter);
  } else {
    Side second = find_side(options.second, usual, options.series);
    History later(*second.database);
    comparison.results = compare_snapshots(later, std::move(first.points), std::move(second.points), settings);
    if (!mixed) locate_steps(later, comparison.results, settings.threshold);
  }
  comparison.fails_inconclusive = options.fail_inconclusive;
  if (comparison.count(Verdict::New) == comparison.results.size())
    print_note("No case has an earlier time on this device and in this cache mode, so no time was judged");
  print_result(options.json() ? comparison_json(comparison) : comparison_text(comparison, options.form()));
  return comparison.has_alarm() ? ExitCode::CheckFailed : ExitCode::Done;
}

ExitCode accept_slowdowns(const AcceptOptions& options) {
  if (trim(options.reason).empty() || !is_utf8(options.reason))
    throw input_error("--reason takes UTF-8 text that says why the new time is right");
  const CompareSettings settings{.threshold = parse_threshold(options.threshold), .filter = options.series.filter()};
  const Side side = find_side(options.name, options.series.common.existing_database(), options.series);
  History history(*side.database);
  Comparison comparison = against_history(history, side.points, options.name, settings);
  if (const size_t failed = comparison.count(Verdict::Wrong) + comparison.count(Verdict::Missing))
    print_note(fmt::format("Only a time can be accepted, so the gate still fails for {}",
                           counted(failed, "wrong or missing case")));
  // A noisy device may show a slowdown on some nights only, so a case that is named needs no verdict.
  std::erase_if(comparison.results, [&](const Compared& result) {
    return !result.judgement.ratio || (result.judgement.verdict != Verdict::Slower && options.series.cases.empty());
  });
  Snapshot points;
  for (Compared& result : comparison.results) {
    points[result.key] = *result.after;
    result.judgement.verdict = Verdict::Accepted;
    result.judgement.reason = options.reason;
  }
  history.accept(points, options.reason);
  if (points.empty())
    print_note(one_line(fmt::format("Nothing is slower at {}, so nothing was accepted", comparison.new_name)));
  if (options.series.common.json) {
    print_result(comparison_json(comparison));
  } else if (!points.empty()) {
    print_result(comparison_text(comparison, TextForm::Terminal));
  }
  return ExitCode::Done;
}

}  // namespace vkb
