#pragma once

#include <optional>

#include "ggml/test_backend_ops.h"

// The two forms of test-backend-ops's output that are tables. The caller fills in `line`.
namespace vkb {

// Takes the lines of a file in order, since an INSERT may be wrapped. It is parsed, never run.
class SqlRows {
 public:
  // Nothing but for the line that ends an INSERT into test_backend_ops.
  std::optional<BackendOpsRecord> read(std::string_view line);
  bool within_statement() const { return !statement_.empty(); }

 private:
  std::string statement_;
};

// Takes the lines of a file in order, since a header sets the columns and the separator of the rows below it.
class CsvRows {
 public:
  // Nothing for a header, or for a line that is no part of the table.
  std::optional<BackendOpsRecord> read(std::string_view line);
  bool started() const { return !columns_.empty(); }

 private:
  bool read_header(std::string_view line);

  std::vector<std::string> columns_;
  char separator_ = ',';
};

}  // namespace vkb
