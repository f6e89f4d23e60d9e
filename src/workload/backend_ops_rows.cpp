#include "workload/backend_ops_rows.h"

#include <algorithm>

#include "core/error.h"
#include "core/text.h"
#include "workload/lines.h"

namespace vkb {
namespace {

using Fields = std::vector<std::string>;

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

// Nothing if a quote stays open.
std::optional<Fields> csv_fields(std::string_view line, char separator) {
  Fields fields(1);
  bool quoted = false;
  for (size_t i = 0; i < line.size(); ++i) {
    if (quoted && line.substr(i).starts_with("\"\"")) {
      fields.back() += line[++i];
    } else if (line[i] == '"') {
      quoted = !quoted;
    } else if (line[i] == separator && !quoted) {
      fields.emplace_back();
    } else {
      fields.back() += line[i];
    }
  }
  for (std::string& field : fields) field = std::string(trim(field));
  return quoted ? std::nullopt : std::optional(fields);
}

}  // namespace

std::optional<BackendOpsRecord> read_sql_row(std::string_view line) {
  const std::string plain = lower(line);
  if (!holds(plain, "insert") || plain.starts_with("--")) return std::nullopt;
  const size_t table = plain.find("test_backend_ops", plain.find("insert"));
  if (table == std::string::npos) return std::nullopt;
  const size_t values_word = plain.find("values", table);
  const size_t open = plain.find('(', values_word);
  const size_t close = plain.find_last_not_of("; \t");
  if (open == std::string::npos || plain[close] != ')') throw input_error("the INSERT does not end on this line");

  const auto named = words_of(std::string_view(plain).substr(table, values_word - table), " \t(),\"`");
  const Fields columns =
      named.size() > 1 ? Fields(named.begin() + 1, named.end()) : split_outside_brackets(kSqlColumns, ',');
  const Fields values = sql_values(line.substr(open + 1, close - open - 1));
  if (values.size() != columns.size()) {
    throw input_error("the INSERT has {} values for {} columns", values.size(), columns.size());
  }
  return record_of(columns, values);
}

bool CsvRows::read_header(std::string_view line) {
  const std::string plain = lower(line);
  const bool may_be_header = holds(plain, "params");
  if (!may_be_header && (started() || !holds(plain, "="))) return false;
  for (const char separator : kSeparators) {
    Fields fields = csv_fields(plain, separator).value_or(Fields{});
    for (std::string& field : fields) std::ranges::replace(field, ' ', '_');
    const bool header = std::ranges::count(fields, "op_name") > 0 && std::ranges::count(fields, "op_params") > 0;
    if (!header && (started() || fields.size() != 7 || !is_mode(fields[3]))) continue;
    columns_ = header ? fields : split_outside_brackets(kCsvColumns, ',');
    separator_ = separator;
    return header;
  }
  return false;
}

std::optional<BackendOpsRecord> CsvRows::read(std::string_view line) {
  if (read_header(line) || !started() || line.starts_with('#')) return std::nullopt;
  auto fields = csv_fields(line, separator_);
  if (!fields) throw input_error("a quote is not closed");
  // A backend's messages and a spreadsheet's empty rows stand between the rows.
  const auto filled = std::ranges::count_if(*fields, [](const std::string& field) { return !field.empty(); });
  const bool message = line.substr(leading_name(line).size()).starts_with(": ");
  if (message || (filled < 2 && !holds(line, "="))) return std::nullopt;
  while (fields->size() > columns_.size() && fields->back().empty()) fields->pop_back();
  const size_t needed = std::ranges::find(columns_, "op_params") - columns_.begin() + 1;
  if (fields->size() > columns_.size() || fields->size() < needed) {
    throw input_error("the row has {} fields for {} columns", fields->size(), columns_.size());
  }
  return record_of(columns_, *fields);
}

}  // namespace vkb
