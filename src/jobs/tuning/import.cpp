#include "jobs/tuning/import.h"

#include <algorithm>
#include <chrono>

#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/text.h"
#include "ggml/case_reading.h"
#include "ggml/test_backend_ops.h"
#include "history/timing.h"

namespace vkb {
namespace {

// Each digit of a time is at most the one here.
constexpr std::string_view kLatestTime = "9999-19-39T29:59:59Z";

// A longer pause between two rows is the start of another run, appended to the same file.
constexpr std::chrono::hours kLongestPause{1};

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

// Of a time that is_utc_time.
std::chrono::sys_seconds to_time_point(const std::string& text) {
  const auto field = [&](size_t at, size_t digits) {
    return static_cast<int>(*parse_integer(text.substr(at, digits)));
  };
  return std::chrono::sys_days(std::chrono::year(field(0, 4)) / field(5, 2) / field(8, 2)) +
         std::chrono::seconds((field(11, 2) * 60 + field(14, 2)) * 60 + field(17, 2));
}

bool follows_at_once(const BackendOpsRecord& earlier, const BackendOpsRecord& later) {
  return earlier.test_time.empty() || later.test_time.empty() ||
         std::chrono::abs(to_time_point(later.test_time) - to_time_point(earlier.test_time)) <= kLongestPause;
}

std::vector<BackendOpsRecord> timed_records(const std::filesystem::path& path, size_t& untimed) {
  const std::string name = path.string();
  auto output = read_test_backend_ops(read_saved_text(path), name);
  if (!output) throw input_error("{} is neither the console nor the SQL output of test-backend-ops", name);
  untimed = std::erase_if(output->records,
                          [](const BackendOpsRecord& record) { return !record.time_us || record.passed == false; });
  if (output->records.empty())
    throw input_error("{} has no times. They come from `test-backend-ops perf`, on the console or with --output sql",
                      name);
  for (const BackendOpsRecord& record : output->records) {
    if (!record.test_time.empty() && !is_utc_time(record.test_time))
      throw input_error("{}:{}: the test_time '{}' is not like 2026-01-02T03:04:05Z", name, record.line,
                        record.test_time);
  }
  return std::move(output->records);
}

// With vkbench's spelling of the case where it has exactly that one, so that the two can be compared.
SeriesKey series_of(const BackendOpsRecord& record) {
  // `export` names the class and the cache mode after the backend.
  SeriesKey key{"", record.case_text(),
                record.backend.find("/f16") == std::string::npos ? Precision::F32 : Precision::F16,
                record.backend.ends_with("/cold") ? CacheMode::Cold : CacheMode::Warm};
  const Reading reading = read_case(key.case_text, Author::Program);
  if (const auto* wanted = std::get_if<Wanted>(&reading); wanted && wanted->assumption.empty()) {
    key.case_text = wanted->shape.text();
    key.precision = wanted->precision.value_or(key.precision);
  }
  return key;
}

// The SQL output names only the backend.
std::string device_name(const BackendOpsRecord& record, const std::string& given, bool several_backends) {
  if (!record.device.empty()) return record.device;
  if (given.empty()) return record.backend.empty() ? "unknown device" : record.backend;
  return several_backends ? given + " " + record.backend : given;
}

}  // namespace

Import::Import(const std::filesystem::path& path, const ImportSettings& settings) {
  const std::vector<BackendOpsRecord> records = timed_records(path, untimed_rows_);
  const bool several_backends =
      std::ranges::any_of(records, [&](const auto& record) { return record.backend != records.front().backend; });
  // By device, commit and number.
  using Identity = std::pair<std::string, std::string>;
  std::map<Identity, size_t> numbers;
  std::map<std::pair<Identity, size_t>, std::vector<const BackendOpsRecord*>> by_run;
  for (const BackendOpsRecord& record : records) {
    const std::string commit = record.build_commit == "unknown" ? "" : record.build_commit;
    const Identity identity{device_name(record, settings.device, several_backends), commit};
    size_t& number = numbers[identity];
    if (const auto& last = by_run[{identity, number}]; !last.empty() && !follows_at_once(*last.back(), record))
      ++number;
    by_run[{identity, number}].push_back(&record);
  }

  std::map<size_t, std::string> suffixes;
  for (const auto& [numbered, members] : by_run) {
    const Identity& identity = numbered.first;
    Run& next = runs_.emplace_back();
    // Host-clock means of other kernels must not join a series that vkbench measured.
    next.device.name = identity.first + " (test-backend-ops)";
    HistoryRun& run = next.run;
    run.command = "import";
    run.commit = identity.second.empty() ? settings.commit : identity.second;
    run.label = !settings.label.empty() ? settings.label : !run.commit.empty() ? run.commit : path.stem().string();
    Hasher content;
    content.add(identity.first).add(run.commit).add(settings.label);
    for (const BackendOpsRecord* record : members) {
      content.add(fmt::format("{} {} {}", record->case_text(), *record->time_us, record->test_time));
      // The last, so that a file that has grown comes after its shorter self.
      run.started = std::max(run.started, record->test_time);
      const HistoryPoint first{.measured = record->test_time, .kernel = "ggml", .verified = kUnverified};
      next.points.try_emplace(series_of(*record), first).first->second.samples_us.push_back({*record->time_us});
    }
    for (auto& [key, point] : next.points) point.timing = summarise(point.samples_us);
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
    const RunPtr added = history.add(run, next.device, next.points);
    if (added) known.push_back(added);
    const auto stored = std::ranges::find(known, run.token, &HistoryRun::token);
    imported.push_back({stored == known.end() ? run : **stored, next.points.size(), added != nullptr});
  }
  return imported;
}

}  // namespace vkb
