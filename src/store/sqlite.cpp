#include "store/sqlite.h"

#include <sqlite3.h>

#include <algorithm>

#include "base/error.h"
#include "base/os.h"

namespace vkb::sql {
namespace {

constexpr int kLockWaitSeconds = 10;

int bind(sqlite3_stmt* statement, int position, const Argument& argument) {
  if (const auto* integer = std::get_if<int64_t>(&argument)) return sqlite3_bind_int64(statement, position, *integer);
  if (const auto* real = std::get_if<double>(&argument)) return sqlite3_bind_double(statement, position, *real);
  if (const auto* text = std::get_if<std::string>(&argument)) {
    return sqlite3_bind_text64(statement, position, text->data(), text->size(), SQLITE_STATIC, SQLITE_UTF8);
  }
  if (const auto* blob = std::get_if<Blob>(&argument)) {
    return sqlite3_bind_blob64(statement, position, blob->bytes.data(), blob->bytes.size(), SQLITE_STATIC);
  }
  return sqlite3_bind_null(statement, position);
}

}  // namespace

Row::Row(sqlite3_stmt* statement) : statement_(statement) {
  for (int i = 0; i < sqlite3_column_count(statement); ++i) names_.emplace_back(sqlite3_column_name(statement, i));
}

int Row::index_of(const char* column) const {
  const auto found = std::ranges::find(names_, std::string_view(column));
  if (found != names_.end()) return static_cast<int>(found - names_.begin());
  throw std::logic_error(fmt::format("the query has no column {}", column));
}

int64_t Row::integer(const char* column) const { return sqlite3_column_int64(statement_, index_of(column)); }
double Row::real(const char* column) const { return sqlite3_column_double(statement_, index_of(column)); }

std::string Row::text(const char* column) const {
  const int index = index_of(column);
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement_, index));
  return bytes ? std::string(bytes, sqlite3_column_bytes(statement_, index)) : "";
}

Connection::Connection(const std::filesystem::path& path, bool create) : path_(path), handle_(nullptr, sqlite3_close) {
  sqlite3* opened = nullptr;
  // One thread uses a connection, so no column needs a lock around it.
  const int code =
      sqlite3_open_v2(path.string().c_str(), &opened,
                      SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | (create ? SQLITE_OPEN_CREATE : 0), nullptr);
  handle_.reset(opened);
  check(code);
  sqlite3_busy_timeout(opened, kLockWaitSeconds * 1000);
}

void Connection::check(int code) const {
  const std::string name = path_.string();
  if ((code == SQLITE_BUSY || code == SQLITE_IOERR) && lacks_file_locks(name))
    throw environment_error(
        "the database {} is on a file system without locks. Use a local one, and copy or merge it afterwards", name);
  switch (code) {
    case SQLITE_OK:
    case SQLITE_ROW:
    case SQLITE_DONE:
      return;
    case SQLITE_NOTADB:
      throw input_error("{} is not a database; it was left as it is. Name another file", name);
    case SQLITE_CORRUPT:
      throw input_error("the database {} is damaged. Name another; sqlite3's .recover may save its rows", name);
    case SQLITE_BUSY:
    case SQLITE_LOCKED:
      throw environment_error(
          "the database {} has been locked by another program for {} s. Close that, or name another", name,
          kLockWaitSeconds);
    case SQLITE_FULL:
    case SQLITE_IOERR:
      throw environment_error(
          "cannot write the database {}: {}; is the disk full? Finished results are kept, and the "
          "same command continues from them",
          name, sqlite3_errmsg(handle_.get()));
    case SQLITE_CANTOPEN:
    case SQLITE_READONLY:
    case SQLITE_PERM:
      throw ReadOnly(
          environment_error("cannot use the database {}: {}. Name a writable file", name, sqlite3_errstr(code)));
    default:
      throw input_error("the database {} is not as vkbench left it: {}", name, sqlite3_errmsg(handle_.get()));
  }
}

int64_t Connection::run(const std::string& statement, const std::vector<Argument>& arguments,
                        const std::function<void(const Row&)>& each_row) {
  sqlite3_stmt* prepared = nullptr;
  check(sqlite3_prepare_v2(handle_.get(), statement.c_str(), -1, &prepared, nullptr));
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> owner(prepared, sqlite3_finalize);
  for (size_t i = 0; i < arguments.size(); ++i) check(bind(prepared, static_cast<int>(i + 1), arguments[i]));
  int code = sqlite3_step(prepared);
  const Row row(prepared);
  for (; code == SQLITE_ROW; code = sqlite3_step(prepared)) {
    if (each_row) each_row(row);
  }
  check(code);
  return sqlite3_last_insert_rowid(handle_.get());
}

void Connection::run_script(const std::string& statements) {
  check(sqlite3_exec(handle_.get(), statements.c_str(), nullptr, nullptr, nullptr));
}

void Connection::continue_on_copy() {
  Connection copy("", true);
  sqlite3_backup* backup = sqlite3_backup_init(copy.handle_.get(), "main", handle_.get(), "main");
  check(sqlite3_errcode(copy.handle_.get()));
  const int code = sqlite3_backup_step(backup, -1);
  sqlite3_backup_finish(backup);
  check(code);
  handle_ = std::move(copy.handle_);
}

void Connection::transaction(const std::function<void()>& body) {
  run("BEGIN IMMEDIATE");
  try {
    body();
    run("COMMIT");
  } catch (...) {
    sqlite3_exec(handle_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
    throw;
  }
}

}  // namespace vkb::sql
