#pragma once

#include <compare>
#include <memory>
#include <set>

#include "store/database.h"

namespace vkb {

// One `bench` on one device, one imported commit, or the tuning run that chose a winner.
struct HistoryRun {
  std::string token;    // Names the run for ever, also in a merged database.
  std::string started;  // "2026-01-02T03:04:05.678Z"
  std::string command;  // "bench", "import" or "run".
  std::string label;    // Empty for a tuning run.
  std::string commit = {};
  std::string device_key = {};
  std::string device_name = {};
  std::string driver = {};
  std::string compiler = {};
  bool on_cpu = false;

  bool imported() const { return command == "import"; }
};
using RunPtr = std::shared_ptr<const HistoryRun>;

// Times that may be compared with each other. The kernel is no part of it: a series outlives its winners.
struct SeriesKey {
  std::string device_key;
  std::string case_text;  // Opaque: its op may be unknown to this build.
  Precision precision = Precision::F32;
  CacheMode cache = CacheMode::Warm;

  // The case, then "/f16" and "/cold" where they apply. It leaves the device out.
  std::string name() const;
  std::string op() const { return case_text.substr(0, case_text.find('(')); }
  auto operator<=>(const SeriesKey&) const = default;
};

// What the restarts of one run say of a time.
struct Timing {
  double time_us = 0;
  double low_us = 0;  // The 95% interval. Of one restart it covers only that process.
  double high_us = 0;
  double spread = 0;      // The standard deviation of the restarts' log times; 0 for one restart.
  uint32_t restarts = 0;  // Those that count: outliers do not.
};

// What a result was checked against.
inline constexpr const char* kVerifiedByReference = "reference";
inline constexpr const char* kVerifiedByDefault = "default";  // Of an op with no reference: its default configuration.
inline constexpr const char* kUnverified = "none";
inline const char* verified_against(const Kernel& kernel) {
  return kernel.has_reference ? kVerifiedByReference : kVerifiedByDefault;
}

// A variant and what became of it, as all that is stored or printed has it. It needs no kernel, and so no known op.
struct HistoryPoint {
  RunPtr run = {};
  std::string measured = {};  // The run's start, unless an imported file has a time for each case.
  std::string kernel = {};
  std::string source_hash = {};  // Empty where the sources are unknown.
  std::string config = "{}";     // JSON.
  std::string verified = kVerifiedByReference;
  Status status = Status::Ok;  // Skipped: there was nothing to time.
  std::string reason = {};
  double nmse = 0;
  Timing timing = {};  // Meaningful if ok.
  double canary = 0;   // Its time over its best, in the median restart; 0 where there is none.
  uint32_t batch = 0;
  std::vector<std::vector<double>> samples_us = {};  // By restart.
  std::string accepted = {};                         // Why its time was accepted as the series' level, if it was.

  bool ok() const { return status == Status::Ok; }
  Config parameters() const;
  // "gla_tiled ROWS=4 WG=128"
  std::string variant() const;
};

// The columns that make a result of the measurement m, with its run r and its kernel k.
inline constexpr const char* kMeasurementAsResult =
    "token, started, command, device_key, device_name, driver, compiler, 0 AS on_cpu, '' AS label, '' AS git_commit, "
    "started AS "
    "measured, k.name AS kernel, source_hash, config, '' AS verified, "
    "status, reason, nmse, median_us AS time_us, ci_low_us, ci_high_us, 0 AS spread, 1 AS restarts, canary, batch";
RunPtr read_run(const sql::Row& row);
HistoryPoint read_result(const sql::Row& row, const RunPtr& run, bool samples);
// With a time if it has samples.
HistoryPoint result_of(const Measured& variant);

// A Config as HistoryPoint holds it.
std::string config_json(const Config& config);

struct Series {
  SeriesKey key;
  std::vector<HistoryPoint> points;  // Oldest first; never empty.
};

// One point of each series.
using Snapshot = std::map<SeriesKey, HistoryPoint>;

struct SeriesRequest {
  bool samples = false;              // Raw samples are most of the bytes, and no verdict needs them.
  std::set<std::string> cases = {};  // Only these; all if empty.
};

// The history in a database, of all its devices.
class History {
 public:
  explicit History(Database& database) : database_(database), connection_(database.connection_) {}

  // A run and its points, all or nothing. The device fills in the run's own fields and the keys', an empty token is
  // drawn, and an empty time is now. Null, with nothing added, if the token is already here.
  RunPtr add(HistoryRun run, const DeviceInfo& device, const Snapshot& points,
             const std::vector<KernelPtr>& kernels = {});

  // Makes these points the levels of their series, all or nothing.
  void accept(const Snapshot& points, const std::string& reason);

  // Those that have points, oldest first.
  std::vector<RunPtr> runs();
  // The points of these runs, in their order, sorted by key. One whose variant was found wrong carries that failure.
  std::vector<Series> series(const std::vector<RunPtr>& runs, const SeriesRequest& request = {});

  // The winners as they were confirmed: those that stand now or, given the start of a token, those of that run.
  Snapshot winners(const std::string& token = "");
  // The same for the last winner of every series that was ever tuned. One that has failed since carries that failure.
  Snapshot last_winners();

 private:
  Snapshot read_choices(const std::string& ids, const std::vector<sql::Argument>& arguments);
  void insert(int64_t run_id, const HistoryRun& run, const SeriesKey& key, const HistoryPoint& point);

  Database& database_;
  sql::Connection& connection_;
};

}  // namespace vkb
