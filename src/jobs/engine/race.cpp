#include "jobs/engine/race.h"

#include <cmath>

#include "base/json.h"
#include "base/text.h"
#include "jobs/engine/profiling.h"
#include "jobs/engine/targets.h"
#include "jobs/tables/assembly.h"
#include "jobs/tuning/console.h"
#include "layer/variables.h"
#include "output/table_formats.h"
#include "plan/translation.h"

namespace vkb {
namespace {

constexpr size_t kMostRacers = 4;
// Less is noise.
constexpr double kLeadInPlace = 1.03;
constexpr size_t kLeastSamplesInPlace = 7;
// Constants that are further behind a plan would only lengthen each start of the program.
constexpr double kReachOfConstants = 1.1;

// Each set of constants costs the driver a compilation. They are tried where they could matter, and could win.
constexpr double kLeastRetunedShare = 0.01;
constexpr double kMostGainOfConstants = 1.5;
constexpr double kBuildingShare = 0.4;
// A CPU's driver takes many seconds for each, and only once it runs, where the layer cannot ration them.
constexpr size_t kRetuningsOnCpu = 2;
constexpr size_t kMostRetunings = 64;

struct Racer {
  std::string label;
  Config constants;
  double median_us = 0;
  double handicapped_us = 0;  // Infinite for one that fell behind early, and whose times are of other rounds.
  size_t samples = 0;
};

// The substitutes of one shader at one case that passed their checks, the fastest first.
struct Finish {
  std::string shader;
  uint64_t digest = 0;
  std::string case_text;
  double engine_us = 0;
  std::vector<Racer> racers = {};
};

std::vector<Measured> racers_of(Database& database, const DeviceInfo& device, const Target& target) {
  std::vector<Measured> racers = TableRows(database).finalists(target.question);
  std::erase_if(racers, [&](const Measured& variant) {
    return !serves(variant.precision, target.precision) || variant.needs_zeroed_scratch(target.question.shape, device);
  });
  if (const auto served = served_variant(database, target))
    std::ranges::stable_partition(racers, [&](const Measured& variant) { return variant.is(*served); });
  racers.resize(std::min(racers.size(), kMostRacers));
  return racers;
}

// A table gives one plan for a case, so each place in the ranking has its own.
std::vector<std::string> write_tables(Database& database, const DeviceInfo& device, const std::vector<Target>& targets,
                                      const TemporaryFolder& folder) {
  std::vector<Selection> places(kMostRacers, {audience_of(device, lookup::Audience::Kind::Device), {device}});
  for (const Target& target : targets) {
    size_t place = 0;
    for (const Measured& variant : racers_of(database, device, target))
      places[place++].picks.push_back({{target.question.shape, variant.precision, variant}});
  }
  std::vector<std::string> paths;
  for (const Selection& place : places) {
    if (place.picks.empty()) break;
    paths.push_back((folder / std::to_string(paths.size())).string());
    write_file(paths.back(), table_export(assemble_table(database, place)));
  }
  return paths;
}

const Target* target_of(const ProfileRow& row, const std::vector<Target>& targets) {
  const auto found =
      std::ranges::find_if(targets, [&](const Target& known) { return known.question.shape == row.shape; });
  return found == targets.end() ? nullptr : &*found;
}

std::set<std::string> cases_to_retune(Database& database, const DeviceInfo& device, const std::vector<Target>& targets,
                                      const Profile& profile) {
  const double least_us = kLeastRetunedShare * profile.total_us();
  std::set<std::string> cases;
  for (const ProfileRow& row : profile.rows) {
    if (row.time_us() < least_us) break;
    const Target* target = target_of(row, targets);
    if (device.is_cpu() && (target || row.precision != Precision::F32)) continue;
    const auto served = target ? served_variant(database, *target) : std::nullopt;
    if (!served || row.median_us < kMostGainOfConstants * median(served->outcome.samples_us))
      cases.insert(row.case_text);
  }
  return cases;
}

Finish finish_of(const Json& heat) {
  Finish finish{heat.at("name"), heat.at("digest"), heat.at("case"), heat.at("engine_us")};
  for (const Json& entrant : heat.at("entrants")) {
    const double median_us = entrant.at("median_us");
    const std::string failure = entrant.at("failure");
    if (entrant.at("passed") && median_us > 0) {
      const double handicapped_us = failure.empty() ? median_us * entrant.at("margin").get<double>() : INFINITY;
      finish.racers.push_back(
          {entrant.at("label"), entrant.at("constants"), median_us, handicapped_us, entrant.at("samples")});
    } else if (entrant.at("constants").empty() && !failure.empty()) {
      print_note(fmt::format("At {}, {}", finish.case_text, failure));
    }
  }
  std::ranges::sort(finish.racers, {}, &Racer::handicapped_us);
  return finish;
}

void store_constants(Database& database, const Finish& finish) {
  const auto best = std::ranges::find_if(finish.racers, [](const Racer& racer) { return !racer.constants.empty(); });
  if (best == finish.racers.end()) return;
  const bool is_kept = best->handicapped_us < finish.engine_us &&
                       best->handicapped_us <= kReachOfConstants * finish.racers.front().handicapped_us;
  TableRows(database).add({finish.shader, finish.digest, finish.case_text, is_kept ? best->constants : Config{},
                           finish.engine_us, best->median_us});
}

// The loosest class that the target has a choice of.
std::optional<std::pair<Precision, Choice>> choice_for(Database& database, const Target& target) {
  std::optional<std::pair<Precision, Choice>> found;
  for (const Precision precision : kPrecisions) {
    if (auto choice = serves(precision, target.precision) ? database.choice(target.question, precision) : std::nullopt)
      found = {precision, std::move(*choice)};
  }
  return found;
}

void store_winner(Database& database, const DeviceInfo& device, const Target& target, const Finish& finish) {
  auto stored = choice_for(database, target);
  const auto best = std::ranges::find_if(finish.racers, [](const Racer& racer) { return racer.constants.empty(); });
  if (!stored || best == finish.racers.end() || best->samples < kLeastSamplesInPlace) return;
  auto& [precision, choice] = *stored;
  const auto incumbent = std::ranges::find(finish.racers, choice.plain.value_or(choice.winner).label(), &Racer::label);
  if (incumbent == finish.racers.end() || incumbent->handicapped_us < kLeadInPlace * best->handicapped_us) return;
  const std::vector<Measured> racers = racers_of(database, device, target);
  const auto faster = std::ranges::find(racers, best->label, &Measured::label);
  if (faster == racers.end() || !serves(faster->precision, precision)) return;
  if (choice.plain) {
    choice.plain = *faster;
  } else {
    choice.selected = choice.winner = *faster;
  }
  database.record(target.question, precision, choice);
}

}  // namespace

std::optional<Measured> served_variant(Database& database, const Target& target) {
  const auto stored = choice_for(database, target);
  return stored ? std::optional(stored->second.plain.value_or(stored->second.winner)) : std::nullopt;
}

std::vector<Gain> race_in_place(Database& database, const DeviceInfo& device, const std::vector<Target>& targets,
                                const Profile& profile, Visit::Request request) {
  const TemporaryFolder folder;
  request.environment[layer::kTablesVariable] = path_list(write_tables(database, device, targets, folder));
  const Visit visit(request, {{"job", "race"},
                              {"most_retunings", device.is_cpu() ? kRetuningsOnCpu : kMostRetunings},
                              {"retuned", cases_to_retune(database, device, targets, profile)},
                              {"building_seconds", kBuildingShare * request.patience_seconds}});
  if (!visit.failure().empty())
    throw check_error(
        "{} while substitutes were tried in it. The winners are stored, and `exec` checks each before it uses it",
        visit.failure());
  std::map<std::pair<std::string, std::string>, Finish> finishes;
  for (const auto& path : visit.reports()) {
    const Json report = Json::parse(read_file(path));
    if (!is_seen_as(device, device_in(report))) continue;
    for (const Json& heat : report.at("heats")) {
      Finish finish = finish_of(heat);
      if (finish.engine_us > 0 && !finish.racers.empty())
        finishes.emplace(std::pair(finish.shader, finish.case_text), std::move(finish));
    }
  }

  std::vector<Gain> gains;
  for (const ProfileRow& row : profile.rows) {
    Gain& gain = gains.emplace_back(Gain{row});
    const auto found = finishes.find({row.name, row.case_text});
    if (found == finishes.end()) continue;
    const Finish& finish = found->second;
    store_constants(database, finish);
    if (const Target* target = target_of(row, targets)) store_winner(database, device, *target, finish);
    const Racer& best = finish.racers.front();
    gain.is_covered = true;
    if (best.handicapped_us >= finish.engine_us) continue;
    gain.winner = best.label;
    gain.ratio = finish.engine_us / best.median_us;
  }
  for (const Target& target : targets) lend_gains(target, gains);
  const auto is_untried = [&](const Gain& gain) { return !gain.is_covered && target_of(gain.row, targets); };
  if (const auto untried = static_cast<size_t>(std::ranges::count_if(gains, is_untried)); untried > 0)
    print_note(
        fmt::format("The race gave no time for {}, which the program ran too seldom. `exec` tries their winners.",
                    counted(untried, "tuned case")));
  return gains;
}

}  // namespace vkb
