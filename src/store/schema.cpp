#include "store/schema.h"

#include <fstream>

#include "base/error.h"
#include "lookup/contents.h"
#include "store/schema_text.h"

namespace vkb {
namespace {

constexpr int64_t kApplicationId = 0x766B6264;  // "vkbd"

constexpr size_t kOldestSchema = 3;

std::string header_of(const std::filesystem::path& path) {
  std::string start(100, '\0');
  std::error_code ignored;
  // Peeking would eat the start of a pipe.
  if (std::filesystem::is_regular_file(path, ignored))
    std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  return start;
}

}  // namespace

bool is_sqlite_file(const std::filesystem::path& path) { return header_of(path).starts_with("SQLite format 3"); }

bool is_table_file(const std::filesystem::path& path) {
  constexpr size_t application_id_offset = 68;
  int64_t id = 0;
  for (const char byte : header_of(path).substr(application_id_offset, 4)) id = id << 8 | static_cast<uint8_t>(byte);
  return is_sqlite_file(path) && id == lookup::kApplicationId;
}

size_t schema_version() { return kOldestSchema - 1 + kSchemaSteps.size(); }

size_t stored_version(sql::Connection& connection) {
  int64_t version = 0;
  int64_t application = 0;
  int64_t objects = 0;
  // In one statement, since another process may be creating the schema right now.
  connection.run(
      "SELECT *, (SELECT count(*) FROM sqlite_master) AS objects FROM pragma_user_version, pragma_application_id", {},
      [&](const sql::Row& row) {
        version = row.integer("user_version");
        application = row.integer("application_id");
        objects = row.integer("objects");
      });
  if (application == 0 && version == 0 && objects == 0) return 0;
  const std::string name = connection.path().string();
  if (application != kApplicationId || std::cmp_less(version, kOldestSchema)) {
    throw input_error("{} is a SQLite file, but no vkbench results database; it was left as it is", name);
  }
  if (std::cmp_greater(version, schema_version())) {
    throw input_error(
        "{} was written by a newer vkbench (schema {}; this one reads up to {}). Upgrade, or name another file", name,
        version, schema_version());
  }
  return static_cast<size_t>(version);
}

void migrate(sql::Connection& connection) {
  if (stored_version(connection) == schema_version()) return;
  connection.transaction([&] {
    const size_t done = std::max(stored_version(connection) + 1, kOldestSchema) - kOldestSchema;
    for (const char* step : std::span(kSchemaSteps).subspan(done)) connection.run_script(step);
    // Users may have added views of their own.
    std::string drops;
    connection.run("SELECT name FROM sqlite_master WHERE type = 'view' AND instr(?, 'CREATE VIEW ' || name || ' AS')",
                   {kSchemaViews},
                   [&](const sql::Row& row) { drops += fmt::format("DROP VIEW {};", row.text("name")); });
    connection.run_script(
        drops + kSchemaViews +
        fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {};", kApplicationId, schema_version()));
  });
}

}  // namespace vkb
