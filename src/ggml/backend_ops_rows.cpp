#include "ggml/backend_ops_rows.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "ggml/lines.h"

namespace vkb {
namespace {

using Fields = std::vector<std::string>;

constexpr size_t kMaxStatementBytes = 1 << 14;
constexpr std::string_view kSeparators = ",;\t|";
// For rows that were cut out of their file, as grep does, and for SQLite's dumps, which name no columns.
constexpr std::string_view kCsvColumns =
    "backend_name,op_name,op_params,test_mode,supported,error_message,backend_reg_name";
constexpr std::string_view kSqlColumns =
    "test_time,build_commit,backend_name,op_name,op_params,test_mode,supported,passed,error_message,time_us,flops,"
    "bandwidth_gb_s,memory_kb,n_runs,device_description,backend_reg_name";

bool is_mode(std::string_view word) { return word == "test" || word == "perf" || word == "support" || word == "grad"; }

std::optional<bool> read_truth(std::string_view column, const std::string& text) {
  const std::string word = lower(text);
  if (word.empty()) return std::nullopt;
  if (word == "true" || word == "yes" || parse_real(word) == 1.0) return true;
  if (word == "false" || word == "no" || parse_real(word) == 0.0) return false;
  throw input_error("{} must be 0 or 1, not '{}'", column, text);
}

BackendOpsRecord record_of(const Fields& columns, const Fields& values) {
  const auto field = [&](std::string_view column) {
    const size_t index = std::ranges::find(columns, column) - columns.begin();
    return index < std::min(columns.size(), values.size()) ? values[index] : std::string();
  };
  BackendOpsRecord record;
  record.op = upper(field("op_name"));
  if (record.op.empty() || leading_name(record.op) != record.op) throw input_error("'{}' is no op_name", record.op);
  record.params = field("op_params");
  record.mode = lower(field("test_mode"));
  record.supported = read_truth("supported", field("supported")).value_or(true);
  if (record.supported && record.mode != "perf" && record.mode != "support") {
    record.passed = read_truth("passed", field("passed"));
  }
  if (const std::string text = field("time_us"); !text.empty()) {
    const auto time = parse_real(text);
    if (!time || *time < 0) throw input_error("time_us must be a number such as 12.5, not '{}'", text);
    if (*time > 0 && record.supported) record.time_us = time;
  }
  record.backend = field("backend_name");
  record.device = field("device_description");
  record.build_commit = field("build_commit");
  record.test_time = field("test_time");
  return record;
}

// ggml does not escape quotes, so only one before a comma or the end closes a value.
Fields sql_values(std::string_view list) {
  Fields values;
  while (!(list = trim(list)).empty()) {
    size_t end = std::min(list.find(','), list.size());
    if (list.starts_with('\'')) {
      size_t quote = 0;
      do {
        quote = list.find('\'', quote + 1);
        if (quote == std::string_view::npos) throw input_error("a quote is not closed");
        end = std::min(list.find_first_not_of(" \t", quote + 1), list.size());
      } while (end < list.size() && list[end] != ',');
      values.emplace_back(trim(list.substr(1, quote - 1)));
    } else {
      const std::string_view bare = trim(list.substr(0, end));
      values.emplace_back(lower(bare) == "null" ? "" : bare);
    }
    list.remove_prefix(std::min(end + 1, list.size()));
  }
  return values;
}

}  // namespace

std::optional<BackendOpsRecord> SqlRows::read(std::string_view line) {
  const std::string lowered = lower(line);
  const size_t verb = lowered.find("insert ");
  const bool starts = lowered.find("test_backend_ops", verb) != std::string::npos;
  if (line.starts_with("--") || (!starts && !within_statement())) return std::nullopt;
  if (within_statement() && (starts || statement_.size() > kMaxStatementBytes)) {
    throw input_error("the INSERT above this line does not end");
  }
  statement_.append(line.substr(starts ? verb : 0)).append(" ");

  const std::string plain = lower(statement_);
  const size_t table = plain.find("test_backend_ops");
  const size_t values_word = plain.find("values", table);
  const size_t open = plain.find('(', values_word);
  const size_t close = plain.ends_with(") ") ? plain.size() - 2 : plain.rfind(')', plain.rfind(';'));
  if (open == std::string::npos || close == std::string::npos || close < open ||
      !(plain.ends_with(") ") || trim(plain.substr(close + 1)).starts_with(';'))) {
    return std::nullopt;
  }
  const std::string statement = std::exchange(statement_, "");
  const auto named = words_of(std::string_view(plain).substr(table, values_word - table), " \t(),\"`");
  const Fields columns =
      named.size() > 1 ? Fields(named.begin() + 1, named.end()) : split_outside_brackets(kSqlColumns, ',');
  const Fields values = sql_values(std::string_view(statement).substr(open + 1, close - open - 1));
  if (values.size() != columns.size()) {
    throw input_error("the INSERT has {} values for {} columns", values.size(), columns.size());
  }
  return record_of(columns, values);
}

bool CsvRows::read_header(std::string_view line) {
  const std::string plain = lower(line);
  const bool may_be_header = holds(plain, "name");
  if (!may_be_header && (started() || !holds(plain, "="))) return false;
  for (const char separator : kSeparators) {
    Fields fields = csv_fields(plain, separator).value_or(Fields{});
    for (std::string& field : fields) std::ranges::replace(field, ' ', '_');
    const auto has = [&](const char* column) { return std::ranges::count(fields, column) > 0; };
    const bool header = has("op_name") && has("op_params");
    if (has("backend_name") && has("test_mode") && !header)
      throw input_error("the header needs the columns op_name and op_params");
    if (!header && (started() || fields.size() != 7 || !is_mode(fields[3]))) continue;
    columns_ = header ? fields : split_outside_brackets(kCsvColumns, ',');
    separator_ = separator;
    return header;
  }
  return false;
}

std::optional<BackendOpsRecord> CsvRows::read(std::string_view line) {
  if (read_header(line) || !started()) return std::nullopt;
  auto fields = csv_fields(line, separator_);
  if (!fields) throw input_error("a quote is not closed");
  // A backend's messages, and a spreadsheet's empty rows and totals, stand between the rows.
  const size_t op_column = std::ranges::find(columns_, "op_name") - columns_.begin();
  const bool has_op = op_column < fields->size() && !fields->at(op_column).empty();
  const bool message = line.substr(leading_name(line).size()).starts_with(": ");
  if (message || (!has_op && !holds(line, "="))) return std::nullopt;
  while (fields->size() > columns_.size() && fields->back().empty()) fields->pop_back();
  const size_t needed = std::ranges::find(columns_, "op_params") - columns_.begin() + 1;
  if (fields->size() > columns_.size() || fields->size() < needed) {
    throw input_error("the row has {} fields for {} columns", fields->size(), columns_.size());
  }
  return record_of(columns_, *fields);
}

}  // namespace vkb
