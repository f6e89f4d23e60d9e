#pragma once

#include <filesystem>
#include <optional>

#include "base/device_info.h"
#include "store/engine_visit.h"
#include "store/measured.h"
#include "store/sqlite.h"

namespace vkb {

// Rises whenever the full check becomes stricter. A winner that passed only an earlier one is not served.
inline constexpr int64_t kVerification = 2;

enum class Stage { Screen, Verify, Confirm };
Stage parse_stage(std::string_view name);

// Whose results count: those of this vkbench with this shader compiler, or of any.
enum class Builds { This, Any };

// The end of one confirmation.
struct Choice {
  Measured winner;                   // Of all that took part; what lookup serves.
  std::optional<Measured> selected;  // The best of the kernels and values that the command chose.
  std::optional<Measured> baseline;
  std::string search;                  // A digest of all that decided the search; empty if it was cut short.
  std::optional<Measured> plain = {};  // Where the winner needs zeroed scratch, the best that does not.
  std::string driver = {};
  std::string compiler = {};
  int64_t verification = kVerification;

  // By today's check, under this driver and as today's compiler builds it.
  bool is_verified_on(const DeviceInfo& device) const;
};

// --db, else VKBENCH_DB, else in the user's data folder.
std::filesystem::path database_path(const std::string& given);

// The results of one device. Rows are only ever added, each result in a transaction of its own.
class Database {
 public:
  // Opens or creates it, and migrates an older one.
  explicit Database(const std::filesystem::path& path);

  // The devices that it has runs of, most recent first.
  std::vector<DeviceInfo> devices();
  // Reads and writes from here on are about this device, with its present driver.
  void select(const DeviceInfo& device);

  // For a command that only reads: where the file cannot be written, what it records is kept for this command alone.
  void begin_unsaved_run_if_read_only(const std::string& command);
  // Must come before anything is recorded.
  void begin_run(const std::string& command, const Ceilings& ceilings);
  void record(const Question& question, Stage stage, const Measured& measured);
  void record(const Question& question, Precision precision, const Choice& choice);
  // Which versions of a user's kernels this run was given, and where their files are, even if it measures nothing.
  void record_uses(const std::vector<KernelPtr>& kernels);
  void record(const EngineVisit& visit);

  // Each variant's latest screening or failure under this driver. One that was ever wrong stays so.
  std::vector<Measured> known(const Question& question, Builds builds = Builds::This);
  // The latest choice whose winner has not failed since, under this driver if there is one. With `search`, the latest
  // such choice of that search.
  std::optional<Choice> choice(const Question& question, Precision precision, const std::string& search = "");
  // The same, but a stricter class's winner answers where this class has none, a slower one or a less current one.
  std::optional<Choice> best(const Question& question, Precision precision);
  // Those that have a standing choice, under any driver. A case of a user's op may no longer parse.
  std::vector<std::string> tuned_cases(CacheMode cache);
  // Distinct winners of the case's op under any driver, from the most similar shapes and devices first.
  std::vector<Measured> nearest_winners(const Case& shape, size_t most);

  // The built-in kernels, and of each other name the version that was used last.
  std::vector<KernelPtr> current_kernels();
  // Where its files have been and then, the latest first, those of other versions.
  std::vector<std::filesystem::path> folders_of(const Kernel& stored);

  // For replay: the cases that were searched, and all screening results and failures of one, oldest first.
  std::vector<std::string> screened_cases();
  std::vector<std::string> measured_cases();
  std::vector<Measured> screened(const Question& question);

 private:
  friend class History;
  friend class TableRows;
  friend class Survey;

  void load_own_ops();
  // A merge renumbers the runs, so ask again in each transaction.
  int64_t run_id();
  void keep(const Kernel& source);
  void insert_uses(int64_t run, const std::vector<KernelPtr>& kernels);
  int64_t insert(const Question& question, Stage stage, const Measured& measured);
  Measured read_measured(const sql::Row& row);
  std::optional<Measured> measurement(int64_t id);
  KernelPtr kernel(const std::string& source_hash);

  sql::Connection connection_;
  DeviceInfo device_;
  std::string run_token_;
  std::map<std::string, KernelPtr> kernels_;
};

}  // namespace vkb
