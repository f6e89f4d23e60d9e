#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "base/error.h"

struct sqlite3;
struct sqlite3_stmt;

// A thin layer over SQLite that turns its failures into errors that say what to do.
namespace vkb::sql {

// The file, or its folder, cannot be written.
struct ReadOnly : Error {
  explicit ReadOnly(const Error& error) : Error(error) {}
};

struct Blob {
  std::string bytes;
};
using Argument = std::variant<std::nullptr_t, int64_t, double, std::string, Blob>;

class Row {
 public:
  explicit Row(sqlite3_stmt* statement);
  int64_t integer(const char* column) const;
  double real(const char* column) const;
  std::string text(const char* column) const;

 private:
  int index_of(const char* column) const;
  sqlite3_stmt* statement_;
  std::vector<std::string> names_;
};

class Connection {
 public:
  Connection(const std::filesystem::path& path, bool create);

  // One statement. Returns the ID of the last row inserted.
  int64_t run(const std::string& statement, const std::vector<Argument>& arguments = {},
              const std::function<void(const Row&)>& each_row = {});
  void run_script(const std::string& statements);
  // All of `body` or, if it throws, none of it.
  void transaction(const std::function<void()>& body);

  // From here on it works on a private copy, which goes with it.
  void continue_on_copy();

  const std::filesystem::path& path() const { return path_; }

 private:
  void check(int code) const;

  std::filesystem::path path_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
};

}  // namespace vkb::sql
