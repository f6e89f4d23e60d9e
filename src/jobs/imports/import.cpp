#include "jobs/imports/import.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <chrono>

#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/text.h"
#include "ggml/lines.h"
#include "history/selection.h"
#include "history/timing.h"
#include "jobs/imports/respelling.h"
#include "jobs/imports/times.h"

namespace vkb {
namespace {

// Each digit of a time is at most the one here.
constexpr std::string_view kLatestTime = "9999-19-39T29:59:59Z";

// A longer pause between two rows is the start of another run, appended to the same file.
constexpr std::chrono::hours kLongestPause{1};

// Of a time that is_utc_time.
std::chrono::sys_seconds to_time_point(const std::string& text) {
  const auto field = [&](size_t at, size_t digits) {
    return static_cast<int>(*parse_integer(text.substr(at, digits)));
  };
  return std::chrono::sys_days(std::chrono::year(field(0, 4)) / field(5, 2) / field(8, 2)) +
         std::chrono::seconds((field(11, 2) * 60 + field(14, 2)) * 60 + field(17, 2));
}

bool follows_at_once(const ImportedTime& earlier, const ImportedTime& later) {
  return earlier.measured.empty() || later.measured.empty() ||
         std::chrono::abs(to_time_point(later.measured) - to_time_point(earlier.measured)) <= kLongestPause;
}

ImportedTimes read_times(const std::filesystem::path& path) {
  const std::string name = path.string();
  const std::string text = read_saved_text(path);
  std::array readers{json_times, llama_bench_table_times, backend_ops_times, perf_log_times};
  // Logging slows llama-bench, whose own figures are then worthless.
  if (holds(text, "Vulkan Timings:")) std::ranges::rotate(readers, readers.begin() + 2);
  for (const auto read : readers) {
    auto found = read(text, name);
    if (!found) continue;
    const auto is_time = [](double time_us) { return time_us > 0 && time_us < 1e15; };
    found->untimed +=
        std::erase_if(found->times, [&](auto& time) { return !std::ranges::all_of(time.samples_us, is_time); });
    if (found->times.empty()) throw input_error("{} has no times", name);
    std::ranges::stable_sort(found->times, {}, &ImportedTime::measured);
    return std::move(*found);
  }
  throw input_error(
      "{} is none of what --import reads: llama-bench's Markdown, CSV or JSON, the console or SQL output of "
      "test-backend-ops, a log of GGML_VK_PERF_LOGGER, or the JSON of Google Benchmark or of `vkbench profile`",
      name);
}

// Two cards of one name are told by their backends, and so are those of an output that names no device.
void name_devices(std::vector<ImportedTime>& times, const std::string& given) {
  const auto card_of = [](const ImportedTime& time) { return series_named(time.backend).case_text; };
  std::map<std::string, std::set<std::string>> cards;
  for (const ImportedTime& time : times) cards[time.device].insert(card_of(time));
  for (ImportedTime& time : times) {
    const std::set<std::string>& twins = cards.at(time.device);
    if (!time.device.empty()) {
      if (card_of(time) != *twins.begin()) time.device += " " + card_of(time);
    } else if (given.empty()) {
      time.device = time.backend.empty() ? "unknown device" : card_of(time);
    } else {
      time.device = twins.size() > 1 ? given + " " + card_of(time) : given;
    }
  }
}

Snapshot points_of(const std::vector<const ImportedTime*>& times, const std::string& tool) {
  Snapshot points;
  for (const ImportedTime* time : times) {
    const HistoryPoint first{.measured = time->measured,
                             .kernel = tool == "test-backend-ops" ? kBackendOpsKernel : tool,
                             .verified = kUnverified};
    HistoryPoint& point = points.try_emplace(time->key, first).first->second;
    point.samples_us.push_back(time->samples_us);
    if (point.samples_us.size() > 1) continue;
    point.timing = summarise(point.samples_us);
    point.timing.low_us /= 1 + time->deviation;
    point.timing.high_us *= 1 + time->deviation;
  }
  for (auto& [key, point] : points) {
    if (point.samples_us.size() > 1) point.timing = summarise(point.samples_us);
  }
  return points;
}

}  // namespace

bool is_utc_time(const std::string& text) {
  const auto fits = [](char letter, char most) {
    return most >= '0' && most <= '9' ? letter >= '0' && letter <= most : letter == most;
  };
  if (!std::ranges::equal(text, kLatestTime, fits)) return false;
  const auto within = [&](size_t at, int64_t least, int64_t most) {
    const int64_t value = parse_integer(text.substr(at, 2)).value_or(-1);
    return value >= least && value <= most;
  };
  return within(5, 1, 12) && within(8, 1, 31) && within(11, 0, 23);
}

SeriesKey series_named(std::string name) {
  const auto take = [&](const std::string& word) {
    const bool ends = name.ends_with("/" + word);
    if (ends) name.resize(name.size() - word.size() - 1);
    return ends;
  };
  const CacheMode cache = take("cold") ? CacheMode::Cold : CacheMode::Warm;
  const Precision precision = take("f16") ? Precision::F16 : take("i8") ? Precision::I8 : Precision::F32;
  return {"", name, precision, cache};
}

Import::Import(const std::filesystem::path& path, const ImportSettings& settings) {
  auto [tool, times, untimed] = read_times(path);
  untimed_rows_ = untimed;
  name_devices(times, settings.device);
  // By device, commit and number.
  using Identity = std::pair<std::string, std::string>;
  std::map<Identity, size_t> numbers;
  std::map<std::pair<Identity, size_t>, std::vector<const ImportedTime*>> by_run;
  for (const ImportedTime& time : times) {
    const Identity identity{time.device, time.commit == "unknown" ? "" : time.commit};
    size_t& number = numbers[identity];
    if (const auto& last = by_run[{identity, number}]; !last.empty() && !follows_at_once(*last.back(), time)) ++number;
    by_run[{identity, number}].push_back(&time);
  }

  std::map<size_t, std::string> suffixes;
  for (const auto& [numbered, members] : by_run) {
    const Identity& identity = numbered.first;
    Run& next = runs_.emplace_back();
    // Another program's times must not join a series that vkbench measured.
    next.device.name = fmt::format("{} ({})", identity.first, tool);
    HistoryRun& run = next.run;
    run.command = "import";
    run.commit = identity.second.empty() ? settings.commit : identity.second;
    run.label = !settings.label.empty() ? settings.label : !run.commit.empty() ? run.commit : path.stem().string();
    Hasher content;
    content.add(identity.first).add(run.commit).add(settings.label);
    for (const ImportedTime* time : members) {
      content.add(fmt::format("{} {} {}", time->printed.empty() ? time->key.name() : time->printed,
                              fmt::join(time->samples_us, ","), time->measured));
      // The last, so that a file that has grown comes after its shorter self.
      run.started = std::max(run.started, time->measured);
    }
    next.points = points_of(members, tool);
    run.token = content.hex();
    // One for all devices, or `compare` would judge only the last.
    const std::string& suffix = suffixes.try_emplace(numbered.second, run.token.substr(0, 6)).first->second;
    if (settings.label.empty() && run.commit.empty()) next.spare_label = run.label + "-" + suffix;
  }
  std::ranges::stable_sort(runs_, {}, [](const Run& one) { return one.run.started; });
}

std::vector<Imported> Import::add_to(History& history) const {
  std::vector<Imported> imported;
  std::vector<RunPtr> known = history.runs();
  for (const Run& next : runs_) {
    HistoryRun run = next.run;
    const auto has_its_label = [&](const RunPtr& other) {
      return other->label == run.label && other->device_key == next.device.key();
    };
    // Under one label, yesterday's perf.sql would fill in what today's lacks.
    if (!next.spare_label.empty() && std::ranges::any_of(known, has_its_label)) run.label = next.spare_label;
    std::vector<RunPtr> of_device = known;
    std::erase_if(of_device, [&](const RunPtr& other) { return other->device_key != next.device.key(); });
    std::set<std::string> cases;
    for (const auto& [key, point] : snapshot_of(history, latest_runs(of_device))) {
      if (point.kernel == kBackendOpsKernel) cases.insert(key.case_text);
    }
    const Snapshot points = respelt(next.points, cases);
    std::erase_if(of_device, [&](const RunPtr& other) { return other->label != run.label; });
    const auto hidden = std::ranges::count_if(snapshot_of(history, of_device), [&](const auto& entry) {
      return points.contains({"", entry.first.case_text, entry.first.precision, entry.first.cache});
    });
    const RunPtr added = history.add(run, next.device, points);
    if (added) known.push_back(added);
    const auto stored = std::ranges::find(known, run.token, &HistoryRun::token);
    imported.push_back({stored == known.end() ? run : **stored, next.points.size(), added != nullptr,
                        added ? static_cast<size_t>(hidden) : 0});
  }
  return imported;
}

}  // namespace vkb
