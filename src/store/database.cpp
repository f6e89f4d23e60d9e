#include "store/database.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "base/os.h"
#include "base/statistics.h"
#include "base/version.h"
#include "ops/registry.h"
#include "plan/compiler.h"
#include "plan/own_ops.h"
#include "store/columns.h"
#include "store/renaming.h"
#include "store/schema.h"

namespace vkb {
namespace {

constexpr std::array kStageNames{"screen", "verify", "confirm"};

// Whether the kernel k may define its op: one of its manifests has a definition's `sources`.
constexpr const char* kDefinesOp =
    "k.source_hash IN (SELECT source_hash FROM kernel_files WHERE path LIKE '%.toml' AND path NOT LIKE 'configs/%' "
    "AND instr(content, 'sources') > 0)";

std::filesystem::path with_folder(const std::filesystem::path& path) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored))
    throw input_error("{} is a folder; --db takes a file", path.string());
  if (std::filesystem::is_other(path, ignored))
    throw input_error("{} is a device or a pipe; --db takes a file", path.string());
  std::filesystem::create_directories(path.parent_path(), ignored);
  return path;
}

}  // namespace

Stage parse_stage(std::string_view name) {
  return static_cast<Stage>(std::ranges::find(kStageNames, name) - kStageNames.begin());
}

bool Choice::is_verified_on(const DeviceInfo& device) const {
  return verification >= kVerification && driver == device.driver_version && compiler == Compiler::version();
}

std::filesystem::path database_path(const std::string& given) {
  if (!given.empty()) return given;
  if (const auto from_environment = environment_variable("VKBENCH_DB")) return *from_environment;
  return user_data_folder() / "results.db";
}

Database::Database(const std::filesystem::path& path) : connection_(with_folder(path), true) {
  try {
    migrate(connection_);
  } catch (const sql::ReadOnly&) {
    // An older file can still be read, by way of a copy.
    if (stored_version(connection_) == 0) throw;
    connection_.continue_on_copy();
    migrate(connection_);
    connection_.run_script("PRAGMA query_only = ON");
  }
  // A rollback journal keeps the database one file, which people copy, and works on network file systems.
  connection_.run_script("PRAGMA foreign_keys = ON; PRAGMA synchronous = NORMAL;");
  load_own_ops();
}

// Loading a kernel makes its op known, and stored cases cannot be read without that.
void Database::load_own_ops() {
  std::vector<std::string> latest;
  connection_.run(
      fmt::format("SELECT source_hash, max(coalesce(m.id, 0)) FROM kernels k LEFT JOIN measurements m USING "
                  "(source_hash) WHERE {} GROUP BY op, name ORDER BY 2 DESC",
                  kDefinesOp),
      {}, [&](const sql::Row& row) { latest.push_back(row.text("source_hash")); });
  for (const std::string& source_hash : latest) kernel(source_hash);
}

void Database::select(const DeviceInfo& device) {
  adopt_former_keys(connection_, device);
  device_ = device;
}

std::vector<DeviceInfo> Database::devices() {
  std::vector<DeviceInfo> found;
  connection_.run(
      "SELECT device, max(id) AS latest FROM runs WHERE command != 'import' GROUP BY device_key ORDER BY latest DESC",
      {}, [&](const sql::Row& row) { found.push_back(from_column<DeviceInfo>(row, "device")); });
  return found;
}

int64_t Database::run_id() {
  int64_t id = 0;
  connection_.run("SELECT id FROM runs WHERE token = ?", {run_token_},
                  [&](const sql::Row& row) { id = row.integer("id"); });
  return id;
}

void Database::begin_run(const std::string& command, const Ceilings& ceilings) {
  run_token_ = unique_token();
  connection_.run(
      "INSERT INTO runs (token, command, device_key, device_name, device, driver, compiler, vkbench, ceilings, "
      "verification) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
      {run_token_, command, device_.key(), device_.name, to_json_text(device_), device_.driver_version,
       Compiler::version(), version(), to_json_text(ceilings), kVerification});
}

void Database::begin_unsaved_run_if_read_only(const std::string& command) {
  try {
    begin_run(command, {});
  } catch (const sql::ReadOnly&) {
    connection_.continue_on_copy();
    begin_run(command, {});
  }
}

void Database::keep(const Kernel& source) {
  bool is_new = false;
  connection_.run("INSERT OR IGNORE INTO kernels VALUES (?, ?, ?, ?) RETURNING name",
                  {source.source_hash, source.name, spoken_name(source.op), source.sources.manifest},
                  [&](auto&) { is_new = true; });
  for (const auto& [path, content] : source.sources.files) {
    if (is_new)
      connection_.run("INSERT INTO kernel_files VALUES (?, ?, ?)", {source.source_hash, path, sql::Blob{content}});
  }
}

int64_t Database::insert(const Question& question, Stage stage, const Measured& measured) {
  const Kernel& source = *measured.kernel;
  keep(source);
  const Outcome& outcome = measured.outcome;
  std::array<sql::Argument, 3> time{};
  if (!outcome.samples_us.empty()) {
    const Estimate estimate = estimate_median(outcome.samples_us);
    time = {estimate.median, estimate.low, estimate.high};
  }
  return connection_.run(
      "INSERT INTO measurements (run_id, case_text, source_hash, config, precision, cache_mode, seed, stage, status, "
      "reason, nmse, overflows, median_us, ci_low_us, ci_high_us, samples_us, batch, canary) "
      "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0, ?, ?, ?, ?, ?, ?)",
      {run_id(), question.shape.text(), source.source_hash, to_json_text(measured.config), name_of(measured.precision),
       name_of(question.cache), static_cast<int64_t>(question.seed), kStageNames.at(static_cast<size_t>(stage)),
       name_of(outcome.status), outcome.reason, outcome.nmse, time[0], time[1], time[2],
       to_json_text(outcome.samples_us), int64_t{outcome.batch}, outcome.canary});
}

void Database::record(const Question& question, Stage stage, const Measured& measured) {
  // Any stored failure withdraws a winner, and keeps later searches from trying it.
  if (is_compile_timeout(measured.outcome)) return;
  connection_.transaction([&] { insert(question, stage, measured); });
}

void Database::record(const Question& question, Precision precision, const Choice& choice) {
  const auto confirmed_id = [&](const std::optional<Measured>& measured) {
    sql::Argument id;
    if (!measured) return id;
    connection_.run(
        "SELECT m.id FROM measurements m JOIN runs r ON r.id = m.run_id JOIN runs own USING (device_key, driver, "
        "compiler, verification) WHERE (own.id, case_text, cache_mode, source_hash, config, stage, status) = "
        "(?, ?, ?, ?, ?, 'confirm', 'ok') ORDER BY r.id = own.id, m.id",
        {run_id(), question.shape.text(), name_of(question.cache), measured->kernel->source_hash,
         to_json_text(measured->config)},
        [&](const sql::Row& row) { id = row.integer("id"); });
    if (id.index() == 0) throw std::logic_error("only a confirmed variant can be chosen");
    return id;
  };
  connection_.transaction([&] {
    connection_.run(
        "INSERT INTO choices (run_id, case_text, precision, cache_mode, search, winner_id, selected_id, baseline_id, "
        "plain_id) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        {run_id(), question.shape.text(), name_of(precision), name_of(question.cache), choice.search,
         confirmed_id(choice.winner), confirmed_id(choice.selected), confirmed_id(choice.baseline),
         confirmed_id(choice.plain)});
  });
}

KernelPtr Database::kernel(const std::string& source_hash) {
  if (const auto found = kernels_.find(source_hash); found != kernels_.end()) return found->second;
  // Only now, since reading their manifests is most of what a short command does.
  const auto builtin = std::ranges::find(builtin_kernels(), source_hash, &Kernel::source_hash);
  if (builtin != builtin_kernels().end()) return *builtin;
  Sources sources;
  connection_.run(
      "SELECT manifest, path, content FROM kernels JOIN kernel_files USING (source_hash) WHERE source_hash = ?",
      {source_hash}, [&](const sql::Row& row) {
        sources.manifest = row.text("manifest");
        sources.files[row.text("path")] = row.text("content");
      });
  if (sources.hash() != source_hash) {
    throw input_error("the database {} is damaged: a kernel's files do not match their hash",
                      connection_.path().string());
  }
  return kernels_[source_hash] = load_kernel(sources);
}

Measured Database::read_measured(const sql::Row& row) {
  return {kernel(row.text("source_hash")),
          from_column<Config>(row, "config"),
          parse_precision(row.text("precision")),
          {parse_status(row.text("status")), row.text("reason"), row.real("nmse"),
           from_column<std::vector<double>>(row, "samples_us"), static_cast<uint32_t>(row.integer("batch")),
           row.real("canary")}};
}

std::optional<Measured> Database::measurement(int64_t id) {
  std::optional<Measured> found;
  connection_.run("SELECT * FROM measurements WHERE id = ?", {id},
                  [&](const sql::Row& row) { found = read_measured(row); });
  return found;
}

std::vector<Measured> Database::known(const Question& question, Builds builds) {
  std::vector<Measured> found;
  connection_.run(
      fmt::format("SELECT m.*, max(m.id) FROM measurements m JOIN runs r ON r.id = m.run_id "
                  "WHERE (case_text, device_key, driver) = (?, ?, ?) AND (? OR (compiler, vkbench) = (?, ?)) AND {} "
                  "AND status != 'skipped' AND (status != 'ok' OR (stage = 'screen' AND cache_mode = ?)) "
                  "GROUP BY source_hash, config ORDER BY m.id",
                  kIsNotRefuted),
      {question.shape.text(), device_.key(), device_.driver_version, int64_t{builds == Builds::Any},
       Compiler::version(), version(), name_of(question.cache)},
      [&](const sql::Row& row) { found.push_back(read_measured(row)); });
  return found;
}

std::optional<Choice> Database::choice(const Question& question, Precision precision, const std::string& search) {
  std::optional<Choice> found;
  const char* question_is = "device_key = ?1 AND case_text = ?2 AND precision = ?3 AND cache_mode = ?4";
  connection_.run(
      search.empty()
          ? fmt::format("SELECT * FROM winning_choices WHERE {} AND coalesce(for_driver, ?6) = ?6 ORDER BY for_driver "
                        "DESC LIMIT 1",
                        question_is)
          : fmt::format(
                "SELECT * FROM standing_choices WHERE {} AND search = ?5 ORDER BY driver = ?6 DESC, id DESC LIMIT 1",
                question_is),
      {device_.key(), question.shape.text(), name_of(precision), name_of(question.cache), search,
       device_.driver_version},
      [&](const sql::Row& row) {
        const auto winner = measurement(row.integer("winner_id"));
        if (!winner) throw input_error("the database {} is damaged: a winner is missing", connection_.path().string());
        // A user's op and a built-in one may share even their keys.
        if (winner->kernel->op != question.shape.op() &&
            spoken_name(winner->kernel->op) == spoken_name(question.shape.op()))
          return;
        found = Choice{*winner,
                       measurement(row.integer("selected_id")),
                       measurement(row.integer("baseline_id")),
                       row.text("search"),
                       measurement(row.integer("plain_id")),
                       row.text("driver"),
                       row.text("compiler"),
                       row.integer("verification")};
      });
  return found;
}

std::optional<Choice> Database::best(const Question& question, Precision precision) {
  const auto merit = [&](const Choice& of) {
    return std::tuple(of.driver == device_.driver_version, of.verification, -median(of.winner.outcome.samples_us));
  };
  std::optional<Choice> found;
  for (const Precision stricter : kPrecisions) {
    auto own = serves(stricter, precision) ? choice(question, stricter) : std::nullopt;
    if (own && (!found || merit(*own) >= merit(*found))) found = std::move(own);
  }
  return found;
}

std::vector<std::string> Database::tuned_cases(CacheMode cache) {
  std::vector<std::string> cases;
  connection_.run(
      "SELECT DISTINCT case_text FROM standing_choices WHERE (device_key, cache_mode) = (?, ?) ORDER BY case_text",
      {device_.key(), name_of(cache)}, [&](const sql::Row& row) { cases.push_back(row.text("case_text")); });
  return cases;
}

std::vector<Measured> Database::nearest_winners(const Case& shape, size_t most) {
  // In octaves of shape: what it counts to come from another GPU, and from another vendor too. Keys start with the
  // vendor.
  constexpr double other_device = 2;
  constexpr double other_vendor = 4;
  const std::string key = device_.key();
  std::multimap<double, int64_t> by_distance;
  connection_.run(
      "SELECT c.case_text, device_key, winner_id, source_hash FROM winning_choices c "
      "JOIN measurements m ON m.id = winner_id WHERE c.case_text GLOB ? AND is_present ORDER BY c.id DESC",
      {spoken_name(shape.op()) + "(*"}, [&](const sql::Row& row) {
        const std::string theirs = row.text("device_key");
        const double unlike = theirs == key                                      ? 0
                              : theirs.starts_with(key.substr(0, key.find(':'))) ? other_device
                                                                                 : other_vendor;
        // A user's op may have had other keys then.
        const Kernel& winner = *kernel(row.text("source_hash"));
        if (winner.op != shape.op() || !fits_its_op(winner)) return;
        const Case won(shape.op(), find_op(shape.op()).keys(), split_case(row.text("case_text")));
        by_distance.emplace(shape.distance(won) + unlike, row.integer("winner_id"));
      });
  std::vector<Measured> found;
  for (auto entry = by_distance.begin(); entry != by_distance.end() && found.size() < most; ++entry) {
    const auto winner = measurement(entry->second);
    if (winner && std::ranges::none_of(found, [&](const Measured& other) { return other.is(*winner); }))
      found.push_back(*winner);
  }
  return found;
}

void Database::record(const EngineVisit& visit) {
  connection_.transaction([&] {
    for (const EngineVisit::Dispatch& one : visit.dispatches) {
      connection_.run("INSERT INTO engine_gains VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                      {run_id(), visit.program, visit.model, one.shader, one.case_text, one.calls, one.engine_us,
                       one.tuned_us, one.winner, int64_t{one.is_covered ? 1 : 0}});
    }
  });
}

// A folder is stored as seen from the database, so that a checkout can move with it.
void Database::insert_uses(int64_t run, const std::vector<KernelPtr>& kernels) {
  std::set<std::string> names;
  for (const KernelPtr& kernel : kernels) {
    if (!kernel->sources.on_disk || !names.insert(kernel->name).second) continue;
    keep(*kernel);
    std::error_code ignored;
    const auto folder =
        std::filesystem::proximate(std::filesystem::absolute(kernel->sources.folder / "."),
                                   std::filesystem::absolute(connection_.path()).parent_path(), ignored);
    connection_.run("INSERT INTO kernel_uses VALUES (NULL, ?, ?, ?)", {run, kernel->source_hash, folder.string()});
  }
}

void Database::record_uses(const std::vector<KernelPtr>& kernels) {
  connection_.transaction([&] { insert_uses(run_id(), kernels); });
}

std::vector<std::filesystem::path> Database::folders_of(const Kernel& stored) {
  std::vector<std::filesystem::path> found;
  connection_.run(
      "SELECT folder FROM kernel_uses JOIN kernels USING (source_hash) WHERE name = ? GROUP BY folder "
      "ORDER BY max(source_hash = ?) DESC, max(id) DESC",
      {stored.name, stored.source_hash},
      [&](const sql::Row& row) { found.push_back(connection_.path().parent_path() / row.text("folder")); });
  return found;
}

std::vector<KernelPtr> Database::current_kernels() {
  std::vector<KernelPtr> current = builtin_kernels();
  // Within a run, the files that it was given count before any stored version that it measured.
  connection_.run(
      fmt::format(
          "SELECT source_hash, name, {} AS is_own, max((place << 32) + id) FROM (SELECT source_hash, 2 * run_id "
          "AS place, id FROM measurements UNION ALL SELECT source_hash, 2 * run_id + 1, id FROM kernel_uses) "
          "JOIN kernels k USING (source_hash) GROUP BY name, op, is_own",
          kDefinesOp),
      {}, [&](const sql::Row& row) {
        if (row.integer("is_own") != 0 || std::ranges::count(builtin_kernels(), row.text("name"), &Kernel::name) == 0)
          current.push_back(kernel(row.text("source_hash")));
      });
  return current;
}

std::vector<std::string> Database::screened_cases() {
  std::vector<std::string> cases;
  connection_.run(
      "SELECT DISTINCT case_text FROM measurements m JOIN runs r ON r.id = m.run_id WHERE device_key = ? AND stage = "
      "'screen'",
      {device_.key()}, [&](const sql::Row& row) { cases.push_back(row.text("case_text")); });
  return cases;
}

std::vector<std::string> Database::measured_cases() {
  std::vector<std::string> cases;
  connection_.run(
      "SELECT DISTINCT case_text FROM measurements m JOIN runs r ON r.id = m.run_id WHERE device_key = ? ORDER BY 1",
      {device_.key()}, [&](const sql::Row& row) { cases.push_back(row.text("case_text")); });
  return cases;
}

std::vector<Measured> Database::screened(const Question& question) {
  std::vector<Measured> found;
  connection_.run(
      "SELECT m.* FROM measurements m JOIN runs r ON r.id = m.run_id WHERE (case_text, device_key, cache_mode) = (?, "
      "?, ?) "
      "AND status != 'skipped' AND (stage = 'screen' OR status != 'ok') ORDER BY m.id",
      {question.shape.text(), device_.key(), name_of(question.cache)},
      [&](const sql::Row& row) { found.push_back(read_measured(row)); });
  return found;
}

}  // namespace vkb
