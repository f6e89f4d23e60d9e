#include "store/table_writer.h"

#include <fmt/format.h>

#include "core/files.h"
#include "lookup/packing.h"
#include "lookup/stored_family.h"
#include "store/sqlite.h"

namespace vkb {
namespace {

constexpr const char* kSchema = R"sql(
CREATE TABLE about (sections INTEGER NOT NULL, recipes INTEGER NOT NULL);
CREATE TABLE sections (id INTEGER PRIMARY KEY, audience BLOB NOT NULL, packed BLOB NOT NULL);
CREATE TABLE recipes (id INTEGER PRIMARY KEY, packed BLOB NOT NULL);
CREATE TABLE modules (id INTEGER PRIMARY KEY, packed BLOB NOT NULL);
CREATE TABLE entries (
  audience TEXT, case_text TEXT, precision TEXT, range TEXT, kernel TEXT, config TEXT,
  median_us REAL, nmse REAL, overflows INTEGER, verified TEXT, worst_slowdown REAL
);
)sql";

template <class Record>
void insert_all(sql::Connection& file, const std::string& table, const std::vector<Record>& records) {
  for (int64_t id = 0; id < std::ssize(records); ++id) {
    file.run("INSERT INTO " + table + " VALUES (?, ?)", {id, sql::Blob{lookup::pack(records[id], id)}});
  }
}

}  // namespace

std::string table_file_bytes(const lookup::Contents& contents, const std::vector<TableLine>& lines) {
  const TemporaryFolder folder;
  {
    sql::Connection file(folder / "table", true);
    file.run_script("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;");
    file.transaction([&] {
      file.run_script(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}; {}", lookup::kApplicationId,
                                  lookup::kFormatVersion, kSchema));
      file.run("INSERT INTO about VALUES (?, ?)",
               {int64_t{std::ssize(contents.sections)}, int64_t{std::ssize(contents.recipes)}});
      for (int64_t id = 0; id < std::ssize(contents.sections); ++id) {
        lookup::StoredSection section{contents.sections[id].audience, {}, contents.sections[id].failures};
        for (const lookup::Family& family : contents.sections[id].families)
          section.families.push_back(stored_form(family));
        file.run("INSERT INTO sections VALUES (?, ?, ?)",
                 {id, sql::Blob{lookup::pack(section.audience, id)}, sql::Blob{lookup::pack(section, id)}});
      }
      insert_all(file, "recipes", contents.recipes);
      insert_all(file, "modules", contents.modules);
      for (const TableLine& line : lines) {
        file.run("INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                 {line.audience, line.case_text, line.precision, line.range, line.kernel, line.config, line.median_us,
                  line.nmse, int64_t{line.overflows}, line.verified, line.worst_slowdown});
      }
    });
  }
  return read_file(folder / "table", UINT64_MAX);
}

}  // namespace vkb
