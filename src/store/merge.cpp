#include "store/merge.h"

#include <utility>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "store/renaming.h"
#include "store/schema.h"

namespace vkb {
namespace {

namespace fs = std::filesystem;

// The tables whose rows belong to a run, those that others refer to first. Foreign keys are off while they are
// refilled.
constexpr std::array kRunTables{"measurements",     "choices",      "ranges",     "history",
                                "engine_constants", "engine_gains", "kernel_uses"};

int64_t number(sql::Connection& connection, const std::string& query) {
  int64_t value = 0;
  connection.run("SELECT (" + query + ") AS value", {}, [&](const sql::Row& row) { value = row.integer("value"); });
  return value;
}

std::vector<std::string> columns_of(sql::Connection& connection, const std::string& table) {
  std::vector<std::string> names;
  connection.run("SELECT name FROM pragma_table_info(?, 'main')", {table},
                 [&](const sql::Row& row) { names.push_back(row.text("name")); });
  return names;
}

// Returns the statements that make them again, which is faster than keeping them in order through many inserts.
std::string drop_indexes(sql::Connection& connection) {
  std::string drop;
  std::string create;
  connection.run("SELECT quote(name) AS name, sql FROM main.sqlite_master WHERE type = 'index' AND sql NOT NULL", {},
                 [&](const sql::Row& row) {
                   drop += "DROP INDEX main." + row.text("name") + ";";
                   create += row.text("sql") + ";";
                 });
  connection.run_script(drop);
  return create;
}

// Joins databases in a pool, a scratch database with the same schema in which a run's rows keep their order.
class Pool {
 public:
  Pool() : connection_(folder_ / "pool", true) {
    connection_.run_script("PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF;");
    migrate(connection_);
    drop_indexes(connection_);
    connection_.run_script("CREATE TABLE sizes (token TEXT PRIMARY KEY, run_id INTEGER, size INTEGER, start)");
  }

  fs::path path() const { return connection_.path(); }

  // Of two copies of a run, one may be from before it ended; the longer counts. Two imports of one file may differ in
  // their time and label; the first counts. Returns how many runs it took.
  size_t add(const fs::path& input, const fs::path& output) {
    const fs::path readable = at_current_schema(input);
    try {
      connection_.run("ATTACH ? AS input", {readable.string()});
      // Not immediate: the input is only read, though all at one moment.
      connection_.run("BEGIN");
      const int64_t known_uses = number(connection_, "SELECT coalesce(max(id), 0) FROM main.kernel_uses");
      const size_t taken = take_runs();
      // A kernel's folder is stored as seen from its database.
      std::error_code ignored;
      const fs::path way =
          fs::proximate(fs::absolute(input).parent_path(), fs::absolute(output).parent_path(), ignored);
      if (way != ".")
        connection_.run("UPDATE main.kernel_uses SET folder = ? || folder WHERE id > ?",
                        {way.string() + "/", known_uses});
      connection_.run_script("COMMIT; DETACH input");
      return taken;
    } catch (const Error& error) {
      // The connection would blame the pool.
      if (error.code() != ExitCode::BadInput) throw;
      throw input_error("{} is damaged, or not as vkbench left it; nothing was merged", input.string());
    }
  }

 private:
  // An older input stays as it is; a copy is migrated.
  fs::path at_current_schema(const fs::path& input) {
    sql::Connection original(input, false);
    if (stored_version(original) == schema_version()) return input;
    fs::path copy = folder_ / "input";
    fs::remove(copy);
    original.run("VACUUM INTO ?", {copy.string()});
    sql::Connection snapshot(copy, false);
    snapshot.run_script("PRAGMA synchronous = OFF");
    migrate(snapshot);
    return copy;
  }

  size_t take_runs() {
    std::vector<std::string> owners{"SELECT id AS run_id FROM input.runs"};
    for (const char* table : kRunTables) owners.push_back(fmt::format("SELECT run_id FROM input.{}", table));
    const int64_t first_run = number(connection_, "SELECT coalesce(max(id), 0) FROM main.runs");
    connection_.run_script(fmt::format(
        "DROP TABLE IF EXISTS temp.taken; CREATE TEMP TABLE taken (id INTEGER PRIMARY KEY, token, size, start);"
        "INSERT INTO taken SELECT r.id, r.token, count(*), "
        "  r.started || coalesce((SELECT label FROM input.history WHERE run_id = r.id LIMIT 1), '') "
        "FROM ({}) o JOIN input.runs r ON r.id = o.run_id GROUP BY r.id;"
        "DELETE FROM taken WHERE EXISTS (SELECT 1 FROM sizes s "
        "  WHERE s.token = taken.token AND (-s.size, s.start) <= (-taken.size, taken.start));"
        "INSERT OR REPLACE INTO sizes SELECT token, id + {}, size, start FROM taken;"
        "INSERT OR IGNORE INTO main.acceptances SELECT * FROM input.acceptances;"
        "INSERT OR IGNORE INTO main.kernels SELECT * FROM input.kernels;"
        "INSERT OR IGNORE INTO main.kernel_files SELECT * FROM input.kernel_files;",
        join(owners, " UNION ALL "), first_run));
    const int64_t first_measurement = number(connection_, "SELECT coalesce(max(id), 0) FROM main.measurements");
    // This replaces a shorter copy, whose other rows then belong to no run and are left behind.
    copy_rows("runs", "id", first_run, first_measurement);
    for (const char* table : kRunTables) copy_rows(table, "run_id", first_run, first_measurement);
    return number(connection_, "SELECT count(*) FROM taken");
  }

  void copy_rows(const std::string& table, const std::string& run_column, int64_t first_run,
                 int64_t first_measurement) {
    const int64_t first_id =
        table == "runs" ? first_run : number(connection_, "SELECT coalesce(max(id), 0) FROM main." + table);
    std::vector<std::string> values = columns_of(connection_, table);
    for (std::string& column : values) {
      if (column == "id") {
        column += fmt::format(" + {}", first_id);
      } else if (column.ends_with("_id")) {
        column += fmt::format(" + {}", column == "run_id" ? first_run : first_measurement);
      }
    }
    connection_.run(
        fmt::format("INSERT OR REPLACE INTO main.{0} SELECT {1} FROM input.{0} WHERE {2} IN (SELECT id FROM taken)",
                    table, join(values, ", "), run_column));
  }

  TemporaryFolder folder_;
  sql::Connection connection_;
};

// Numbers the pool's rows by their run's start, and puts them in place of the output's.
void refill(sql::Connection& output) {
  const std::string indexes = drop_indexes(output);
  for (const char* table : kRunTables) output.run(fmt::format("DELETE FROM main.{}", table));
  output.run_script(
      "DELETE FROM main.runs; DELETE FROM main.kernel_files; DELETE FROM main.kernels;"
      "DELETE FROM main.acceptances; INSERT INTO main.acceptances SELECT * FROM pool.acceptances ORDER BY 1, 2, 3, 4, "
      "5, 6;"
      "INSERT INTO main.kernels SELECT * FROM pool.kernels ORDER BY source_hash;"
      "INSERT INTO main.kernel_files SELECT * FROM pool.kernel_files ORDER BY source_hash, path;");
  const auto fill = [&](const std::string& table, const std::string& ordered) {
    output.run_script(fmt::format("CREATE TEMP TABLE new_{0} (old INTEGER PRIMARY KEY, new); INSERT INTO new_{0} {1}",
                                  table, ordered));
    std::vector<std::string> values = columns_of(output, table);
    for (std::string& column : values) {
      const std::string target = column == "id" ? table : column == "run_id" ? "runs" : "measurements";
      if (column == "id" || column.ends_with("_id"))
        column = fmt::format("(SELECT new FROM new_{} WHERE old = t.{})", target, column);
    }
    output.run(
        fmt::format("INSERT INTO main.{0} SELECT {1} FROM new_{0} n JOIN pool.{0} t ON t.id = n.old ORDER BY n.new",
                    table, join(values, ", ")));
  };
  fill("runs", "SELECT id, row_number() OVER (ORDER BY started, token) FROM pool.runs");
  for (const char* table : kRunTables) {
    fill(table,
         fmt::format(
             "SELECT t.id, row_number() OVER (ORDER BY r.new, t.id) FROM pool.{} t JOIN new_runs r ON r.old = t.run_id",
             table));
  }
  output.run_script(indexes);
}

}  // namespace

MergeSummary merge_databases(const fs::path& output, const std::vector<fs::path>& inputs) {
  std::error_code ignored;
  for (const fs::path& input : inputs) {
    if (!fs::is_regular_file(input, ignored))
      throw input_error("there is no database at {}; nothing was merged", input.string());
    sql::Connection connection(input, false);
    if (stored_version(connection) == 0)
      throw input_error("{} is empty, as a failed copy is; nothing was merged", input.string());
  }
  fs::create_directories(output.parent_path(), ignored);
  sql::Connection target(output, true);
  migrate(target);

  Pool pool;
  MergeSummary summary;
  // From here no other program adds to the output, and readers, such as the pool, still get in.
  target.transaction([&] {
    pool.add(output, output);
    for (const fs::path& input : inputs) summary.new_runs += pool.add(input, output);
    target.run("ATTACH ? AS pool", {pool.path().string()});
    refill(target);
    unify_keys(target);
  });
  summary.runs = number(target, "SELECT count(*) FROM main.runs");
  summary.measurements = number(target, "SELECT count(*) FROM main.measurements");
  summary.devices = number(target, "SELECT count(DISTINCT device_key) FROM main.runs");
  return summary;
}

}  // namespace vkb
