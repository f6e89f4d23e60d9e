#pragma once

#include <optional>

#include "workload/test_backend_ops.h"

// The two forms of test-backend-ops's output that are tables. The caller fills in `line`.
namespace vkb {

// Nothing for a line that is no INSERT into test_backend_ops. The statement is parsed, never run.
std::optional<BackendOpsRecord> read_sql_row(std::string_view line);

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
