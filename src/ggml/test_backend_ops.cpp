#include "ggml/test_backend_ops.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "ggml/backend_ops_rows.h"
#include "ggml/lines.h"

namespace vkb {
namespace {

constexpr size_t kMaxRecords = 1'000'000;

// Which backend and device the lines around the records speak of.
class Banners {
 public:
  void read(std::string_view line) {
    const std::string plain = lower(line);
    const size_t mark = plain.find_first_of(":(");
    const std::string_view rest = mark == std::string::npos ? "" : trim(line.substr(mark + 1));
    if (plain.starts_with("backend ") && holds(plain.substr(0, mark), "/") && !rest.empty()) {
      backend_ = rest.substr(0, rest.find(')'));
    } else if (plain.starts_with("device description")) {
      devices_[lower(backend_)] = rest;
    } else if (const auto banner = read_vulkan_banner(line)) {
      devices_["vulkan" + banner->index] = banner->device;
    }
  }

  void complete(BackendOpsRecord& record) const {
    if (record.backend.empty()) record.backend = backend_;
    // An excerpt may keep the device's banner and lose the backend's.
    const auto found =
        record.backend.empty() && devices_.size() == 1 ? devices_.begin() : devices_.find(lower(record.backend));
    if (!record.device.empty() || found == devices_.end()) return;
    // The output may be of the second of two like cards alone.
    const auto is_twin = [&](const auto& other) {
      return other.first.starts_with("vulkan") && other.second == found->second;
    };
    record.device = found->second + (std::any_of(devices_.begin(), found, is_twin) ? " " + record.backend : "");
  }

 private:
  std::string backend_;
  std::map<std::string, std::string> devices_;
};

// Where a case starts. A failure's error, a quotation mark or a log's time stamp may stand before it.
size_t find_case(std::string_view line) {
  for (size_t open = line.find('('); open != std::string_view::npos; open = line.find('(', open + 1)) {
    size_t begin = open;
    while (begin > 0 && is_name_letter(line[begin - 1])) --begin;
    if (starts_like_case(line.substr(begin))) return begin;
  }
  return std::string_view::npos;
}

// A tensor's name may be "(view)".
size_t find_closing(std::string_view line, size_t open) {
  int depth = 0;
  for (size_t i = open; i < line.size(); ++i) {
    if (line[i] == '(') ++depth;
    if (line[i] == ')' && --depth == 0) return i;
  }
  return std::string_view::npos;
}

// False if the text holds no verdict.
bool read_verdict(std::string_view text, BackendOpsRecord& record) {
  const std::string plain = lower(text);
  const auto words = words_of(plain);
  const auto unit = std::ranges::find_if(words, [](auto word) { return word == "us/run" || word == "µs/run"; });
  if (unit != words.end()) {
    const auto time = unit == words.begin() ? std::nullopt : parse_real(*(unit - 1));
    if (!time || *time < 0) throw input_error("no time such as 12.5 stands before 'us/run'");
    record.mode = "perf";
    if (*time > 0) record.time_us = time;
  } else if (const auto word = std::ranges::find(words, "supported"); word != words.end()) {
    record.supported = word == words.begin() || *(word - 1) != "not";
    record.mode = word + 1 != words.end() ? "test" : record.supported || holds(text, "SUPPORTED") ? "support" : "perf";
  } else if (!words.empty() && (words.back() == "ok" || words.back() == "fail")) {
    record.mode = "test";
    record.passed = words.back() == "ok";
  } else {
    return false;
  }
  return true;
}

class ConsoleLines {
 public:
  // A backend's message may push a verdict to a later line, so a record stays open until the next one.
  void read(std::string_view line, size_t number, const Banners& banners) {
    const std::string plain = lower(line);
    const size_t begin = find_case(line);
    if (begin == std::string_view::npos) {
      in_failure_list_ = plain.starts_with("failing tests");
      if (plain.starts_with("backend ")) awaits_verdict_ = false;
      if (awaits_verdict_) {
        awaits_verdict_ = !read_verdict(line, records.back());
      } else if (holds(plain, " us/run")) {
        note_damage(number, "the time has no case before it");
      }
      return;
    }
    const size_t open = line.find('(', begin);
    const size_t close = find_closing(line, open);
    if (close == std::string_view::npos) return note_damage(number, "the case does not end on this line");
    const std::string_view rest = trim(line.substr(close + 1));
    awaits_verdict_ = rest.starts_with(':');
    // Without a colon it is prose, or a case that the list of failures repeats.
    if (!awaits_verdict_ && (in_failure_list_ || begin > 0)) return;
    BackendOpsRecord& record = records.emplace_back();
    record.line = number;
    record.op = upper(line.substr(begin, open - begin));
    record.params = line.substr(open + 1, close - open - 1);
    banners.complete(record);
    recognised = recognised || awaits_verdict_;
    if (awaits_verdict_) awaits_verdict_ = !read_verdict(rest.substr(1), record);
  }

  std::vector<BackendOpsRecord> records;
  bool recognised = false;
  // An error only if the text turns out to be console output.
  std::string first_damage;

 private:
  void note_damage(size_t number, std::string_view what) {
    if (first_damage.empty()) first_damage = fmt::format("{}: {}; were long lines wrapped or cut?", number, what);
  }

  bool awaits_verdict_ = false;
  bool in_failure_list_ = false;
};

}  // namespace

std::optional<BackendOpsOutput> read_test_backend_ops(std::string_view text, std::string_view name) {
  BackendOpsOutput output;
  Banners banners;
  SqlRows sql;
  CsvRows csv;
  ConsoleLines console;
  size_t row_line = 0;
  for_each_line(text, name, [&](std::string_view line, size_t number) {
    if (is_comment(line)) return;
    banners.read(line);
    if (!sql.within_statement()) row_line = number;
    auto row = sql.read(line);
    if (sql.within_statement()) return;
    if (row) output.form = "sql";
    if (!row && find_case(line) == std::string_view::npos) row = csv.read(line);
    if (row) {
      row->line = row_line;
      banners.complete(*row);
      output.records.push_back(std::move(*row));
    } else {
      console.read(line, number, banners);
    }
    if (output.records.size() + console.records.size() > kMaxRecords) {
      throw input_error("the file has more than {} cases", kMaxRecords);
    }
  });
  if (sql.within_statement()) throw input_error("{}:{}: the INSERT does not end", name, row_line);
  if (output.form.empty()) output.form = csv.started() ? "csv" : console.recognised ? "console" : "";
  if (output.form.empty()) return std::nullopt;
  if (console.recognised && !console.first_damage.empty()) throw input_error("{}:{}", name, console.first_damage);
  // Outputs of several forms may have been appended to one file.
  std::ranges::move(console.records, std::back_inserter(output.records));
  std::ranges::stable_sort(output.records, {}, &BackendOpsRecord::line);
  return output;
}

}  // namespace vkb
