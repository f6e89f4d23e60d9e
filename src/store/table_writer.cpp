#include "store/table_writer.h"

#include <fmt/format.h>

#include "base/files.h"
#include "lookup/packing.h"
#include "lookup/stored_family.h"
#include "store/sqlite.h"

namespace vkb {
namespace {

constexpr const char* kSchema = R"sql(
CREATE TABLE about (sections INTEGER NOT NULL, recipes INTEGER NOT NULL, digest INTEGER NOT NULL);
CREATE TABLE sections (id INTEGER PRIMARY KEY, audience BLOB NOT NULL, packed BLOB NOT NULL);
CREATE TABLE recipes (id INTEGER PRIMARY KEY, packed BLOB NOT NULL);
CREATE TABLE modules (id INTEGER PRIMARY KEY, packed BLOB NOT NULL);
CREATE TABLE entries (
  audience TEXT, case_text TEXT, precision TEXT, range TEXT, kernel TEXT, config TEXT,
  median_us REAL, nmse REAL, overflows INTEGER, verified TEXT, worst_slowdown REAL
);
)sql";

std::vector<lookup::StoredSection> stored_sections(const lookup::Contents& contents) {
  std::vector<lookup::StoredSection> stored;
  for (const lookup::Section& section : contents.sections) {
    stored.push_back({section.audience, {}, section.failures, section.constants});
    for (const lookup::Family& family : section.families) stored.back().families.push_back(stored_form(family));
  }
  return stored;
}

int64_t digest_of(const std::vector<lookup::StoredSection>& sections, const lookup::Contents& contents) {
  lookup::Packer packer;
  for (const lookup::StoredSection& section : sections) packer(section.audience, section);
  packer(contents.recipes, contents.modules);
  return static_cast<int64_t>(lookup::checksum(std::move(packer).finish()));
}

template <class Record>
sql::Blob sealed(const Record& record, int64_t digest, int64_t id) {
  return {lookup::pack(record, lookup::seal_of(digest, id))};
}

template <class Record>
void insert_all(sql::Connection& file, const std::string& table, const std::vector<Record>& records, int64_t digest) {
  for (int64_t id = 0; id < std::ssize(records); ++id) {
    file.run("INSERT INTO " + table + " VALUES (?, ?)", {id, sealed(records[id], digest, id)});
  }
}

}  // namespace

std::string table_file_bytes(const lookup::Contents& contents, const std::vector<TableLine>& lines) {
  const std::vector<lookup::StoredSection> sections = stored_sections(contents);
  const int64_t digest = digest_of(sections, contents);
  const TemporaryFolder folder;
  {
    sql::Connection file(folder / "table", true);
    file.run_script("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;");
    file.transaction([&] {
      file.run_script(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}; {}", lookup::kApplicationId,
                                  lookup::kFormatVersion, kSchema));
      file.run("INSERT INTO about VALUES (?, ?, ?)",
               {int64_t{std::ssize(sections)}, int64_t{std::ssize(contents.recipes)}, digest});
      for (int64_t id = 0; id < std::ssize(sections); ++id) {
        file.run("INSERT INTO sections VALUES (?, ?, ?)",
                 {id, sealed(sections[id].audience, digest, id), sealed(sections[id], digest, id)});
      }
      insert_all(file, "recipes", contents.recipes, digest);
      insert_all(file, "modules", contents.modules, digest);
      for (const TableLine& line : lines) {
        file.run("INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?, 0, ?, ?)",
                 {line.audience, line.case_text, line.precision, line.range, line.kernel, line.config, line.median_us,
                  line.nmse, line.verified, line.worst_slowdown});
      }
    });
  }
  return read_file(folder / "table", UINT64_MAX);
}

}  // namespace vkb
