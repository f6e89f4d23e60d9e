#include "lookup/table_file.h"

#include <sqlite3.h>

#include <filesystem>

#include "lookup/packing.h"

namespace vkb::lookup {
namespace {

// A table's queries take a few dozen; a file that has views in their place could take for ever.
constexpr int kMaxInstructions = 100'000;

void check(sqlite3* database, int code) {
  if (code == SQLITE_OK || code == SQLITE_ROW) return;
  if (code == SQLITE_NOMEM) throw std::bad_alloc();
  if (code == SQLITE_NOTADB) throw Fault(VKBENCH_ERROR_FOREIGN, "it is no tuning table");
  const bool unreadable = code == SQLITE_CANTOPEN || code == SQLITE_PERM || code == SQLITE_BUSY || code == SQLITE_IOERR;
  if (unreadable) throw Fault(VKBENCH_ERROR_OPEN, sqlite3_errstr(code));
  require_sound(false, code == SQLITE_DONE ? "a row is missing" : sqlite3_errmsg(database));
}

}  // namespace

TableFile::TableFile(std::string path) : path_(std::move(path)), database_(nullptr, sqlite3_close) {
  naming_file([&] {
    sqlite3* opened = nullptr;
    const int code = sqlite3_open_v2(path_.c_str(), &opened, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, nullptr);
    database_.reset(opened);
    check(opened, code);
    sqlite3_db_config(opened, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, nullptr);
    sqlite3_db_config(opened, SQLITE_DBCONFIG_ENABLE_VIEW, 0, nullptr);
    sqlite3_progress_handler(opened, kMaxInstructions, [](void*) { return 1; }, nullptr);
    check_format();
    // Each page is read once.
    sqlite3_exec(opened, "PRAGMA cache_size = 16", nullptr, nullptr, nullptr);
  });
}

void TableFile::naming_file(const std::function<void()>& action) const {
  try {
    action();
  } catch (const Fault& fault) {
    throw Fault(fault.status, "cannot read " + path_ + ": " + fault.what());
  }
}

void TableFile::check_format() {
  if (integer("PRAGMA application_id") != kApplicationId) {
    throw Fault(VKBENCH_ERROR_FOREIGN, "it is no tuning table; `vkbench export --format table` makes one");
  }
  version_ = integer("PRAGMA user_version");
  if (version_ > kFormatVersion) {
    throw Fault(VKBENCH_ERROR_NEWER, "it has format " + std::to_string(version_) + ", and this library reads up to " +
                                         std::to_string(kFormatVersion));
  }
  require_sound(version_ >= 1, "it has no format version");
  // SQLite reads the missing end of a last page as zeros.
  std::error_code error;
  const auto bytes = static_cast<int64_t>(std::filesystem::file_size(std::u8string(path_.begin(), path_.end()), error));
  require_sound(!error && bytes >= integer("PRAGMA page_count") * integer("PRAGMA page_size"), "it is cut off");
  digest_ = integer("SELECT digest FROM about");
  section_count_ = integer("SELECT sections FROM about");
  const int64_t recipes = integer("SELECT recipes FROM about");
  require_sound(recipes >= 0 && recipes < bytes, "it counts more recipes than it can hold");
  ready_ = std::vector<std::atomic<const ReadyRecipe*>>(recipes);
}

void TableFile::read_row(const char* query, int64_t id, const std::function<void(sqlite3_stmt*)>& read) {
  sqlite3_stmt* prepared = nullptr;
  check(database_.get(), sqlite3_prepare_v2(database_.get(), query, -1, &prepared, nullptr));
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> owner(prepared, sqlite3_finalize);
  if (sqlite3_bind_parameter_count(prepared) > 0) sqlite3_bind_int64(prepared, 1, id);
  check(database_.get(), sqlite3_step(prepared));
  read(prepared);
}

int64_t TableFile::integer(const char* query) {
  int64_t value = 0;
  read_row(query, 0, [&](sqlite3_stmt* row) { value = sqlite3_column_int64(row, 0); });
  return value;
}

template <class Record>
Record TableFile::record(const char* query, int64_t id) {
  Record result;
  read_row(query, id, [&](sqlite3_stmt* row) {
    const auto* bytes = static_cast<const char*>(sqlite3_column_blob(row, 0));
    result = unpack<Record>({bytes, static_cast<size_t>(sqlite3_column_bytes(row, 0))}, seal_of(digest_, id));
  });
  return result;
}

std::vector<StoredSection> TableFile::sections(const std::function<bool(const Audience&)>& wanted) {
  std::vector<StoredSection> found;
  const std::scoped_lock lock(reading_);
  naming_file([&] {
    for (int64_t id = 0; id < section_count_; ++id) {
      const auto audience = record<Audience>("SELECT audience FROM sections WHERE id = ?", id);
      if (wanted(audience))
        found.emplace_back(record<StoredSection>("SELECT packed FROM sections WHERE id = ?", id)).audience = audience;
    }
  });
  return found;
}

const ReadyRecipe& TableFile::read_recipe(uint32_t index, const vkbench_device& device) {
  const std::scoped_lock lock(reading_);
  const auto find_module = [&](uint32_t id) -> const Module& {
    if (!modules_.contains(id)) modules_.emplace(id, record<Module>("SELECT packed FROM modules WHERE id = ?", id));
    return modules_.at(id);
  };
  naming_file([&] {
    require_sound(index < ready_.size(), "a recipe is missing");
    if (ready_[index].load()) return;
    recipes_.push_back(std::make_unique<ReadyRecipe>(record<Recipe>("SELECT packed FROM recipes WHERE id = ?", index),
                                                     &device, find_module));
    ready_[index].store(recipes_.back().get(), std::memory_order_release);
  });
  return *ready_[index].load();
}

}  // namespace vkb::lookup
