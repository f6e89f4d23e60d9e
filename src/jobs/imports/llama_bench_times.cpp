#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"
#include "ggml/lines.h"
#include "jobs/imports/times.h"

namespace vkb {
namespace {

// The Markdown table has a setting's column only if it is not at its default, and under a shorter name.
struct Setting {
  std::string_view column;
  std::string_view long_column;
  std::string_view defaults;  // Of any version, between spaces.
};
constexpr std::array<Setting, 7> kSettings{{{"ngl", "n_gpu_layers", " 99 -1 999 "},
                                            {"n_cpu_moe", "n_cpu_moe", " 0 "},
                                            {"n_batch", "n_batch", " 2048 "},
                                            {"n_ubatch", "n_ubatch", " 512 "},
                                            {"type_k", "type_k", " f16 "},
                                            {"type_v", "type_v", " f16 "},
                                            {"fa", "flash_attn", " 0 -1 auto "}}};

constexpr double kMostOfRepeat = 1.25;

std::string cell_of(const LlamaBenchRow& row, std::string_view column, std::string_view other = "") {
  const auto found = row.find(std::string(row.contains(std::string(column)) ? column : other));
  const std::string word = found == row.end() ? "" : lower(found->second);
  // A spreadsheet may have made 2048 into 2,048 or 2048.0.
  std::string digits = word.substr(0, word.size() - (word.ends_with(".0") ? 2 : 0));
  if (digits.size() > 4 && digits[digits.size() - 4] == ',') std::erase(digits, ',');
  if (parse_integer(digits) && column != "build_commit") return digits;
  return word.empty() ? "" : word == "true" ? "1" : word == "false" ? "0" : found->second;
}

// "pp512", "pp512+tg128 @ d4096"
std::string test_of(const LlamaBenchRow& row) {
  if (row.contains("test")) return lower(row.at("test"));
  std::string text;
  for (const auto& [column, mark] : {std::pair("n_prompt", "pp"), {"n_gen", "+tg"}, {"n_depth", " @ d"}}) {
    if (const std::string count = cell_of(row, column); !count.empty() && count != "0") text += mark + count;
  }
  return text.substr(text.starts_with('+') ? 1 : 0);
}

std::string settings_of(const LlamaBenchRow& row) {
  // Many models share a name.
  std::string size = cell_of(row, "params");
  if (const auto count = parse_real(cell_of(row, "model_n_params")))
    size = *count < 1e9 ? fmt::format("{:.2f} M", *count / 1e6) : fmt::format("{:.2f} B", *count / 1e9);
  std::string text = fmt::format("model={}{},test={}", cell_of(row, "model", "model_type"),
                                 size.empty() ? "" : ",params=" + upper(size), test_of(row));
  for (const auto& [column, long_column, defaults] : kSettings) {
    const std::string value = lower(cell_of(row, column, long_column));
    if (!value.empty() && !holds(defaults, " " + value + " ")) text += fmt::format(",{}={}", column, value);
  }
  return text;
}

bool is_result(const std::string& column) {
  return std::ranges::any_of(std::array{"t/s", "avg_", "stddev_", "samples_", "test_time", "build_"},
                             [&](const char* start) { return column.starts_with(start); });
}

// In µs a token.
ImportedTime time_of(const LlamaBenchRow& row) {
  const std::string figures = row.contains("t/s") ? row.at("t/s")
                                                  : (row.contains("avg_ts") ? row.at("avg_ts") : "0") + " ± " +
                                                        (row.contains("stddev_ts") ? row.at("stddev_ts") : "0");
  const auto words = words_of(figures, " *");
  const auto rate = words.empty() ? std::nullopt : parse_real(words.front());
  const auto deviation = words.size() > 1 ? parse_real(words.back()) : 0.0;
  if (!rate || !deviation || *rate < 0 || *deviation < 0)
    throw input_error("'{:.60}' is not tokens a second, such as 120.5 ± 0.5", trim(figures));
  const std::string measured = cell_of(row, "test_time");
  return {.key = {},
          .samples_us = {*rate > 0 ? 1e6 / *rate : 0},
          .device = cell_of(row, "gpu_info"),
          .commit = cell_of(row, "build_commit"),
          .measured = is_utc_time(measured) ? measured : "",
          .deviation = *rate > 0 ? *deviation / *rate : 0};
}

// Takes the lines of a file in order. A header sets the columns and the separator of the rows below it.
class LlamaBenchTables {
 public:
  void read(std::string_view line) {
    const std::string plain = lower(line);
    const auto words = words_of(plain);
    if (const auto banner = read_vulkan_banner(line)) {
      devices_[banner->index] = banner->device;
    } else if (const auto build = std::ranges::find(words, "build:"); words.end() - build > 1) {
      for (; named_ < rows.size(); ++named_) rows[named_].try_emplace("build_commit", build[1]);
    } else if (!read_header(plain) && !columns_.empty()) {
      read_row(line);
    }
  }

  std::vector<LlamaBenchRow> rows;

 private:
  bool read_header(const std::string& plain) {
    for (const char separator : std::string_view("|,;\t")) {
      const auto fields = csv_fields(plain, separator).value_or(std::vector<std::string>{});
      const auto has = [&](const char* column) { return std::ranges::count(fields, column) > 0; };
      if (!(has("t/s") && has("test")) && !(has("avg_ts") && has("n_gen"))) continue;
      columns_ = fields;
      separator_ = separator;
      times_us_.clear();
      return true;
    }
    return false;
  }

  void read_row(std::string_view line) {
    const bool is_message = line.substr(leading_name(line).size()).starts_with(": ");
    if (is_message || line.find_first_not_of("|-:,; \t") == std::string_view::npos) return;
    const auto fields = csv_fields(line, separator_);
    // Prose stands around the tables.
    if (separator_ == '|' ? !holds(line, "|") : fields && fields->size() < columns_.size() / 4) return;
    if (!fields || fields->size() != columns_.size())
      throw input_error("the row does not have the {} columns of its header",
                        columns_.size() - std::ranges::count(columns_, ""));
    LlamaBenchRow row;
    // Before a Markdown row's first bar, a CI log has its time.
    for (size_t i = separator_ == '|' && columns_.back().empty() ? 1 : 0; i < columns_.size(); ++i)
      row[columns_[i]] = fields->at(i);
    const bool is_total = row.contains("model_type") && row.at("model_type").empty();
    if (is_total || cell_of(row, "t/s").starts_with("--")) return;
    std::vector<std::string> names;
    for (const auto& [index, device] : devices_) names.push_back(device);
    row.try_emplace("gpu_info", join(names, ", "));
    rows.push_back(row);

    const double time_us = time_of(row).samples_us.front();
    if (row.erase("t/s") == 0) return;
    const double twin_us = times_us_.try_emplace(row, time_us).first->second;
    if (std::max(twin_us, time_us) > kMostOfRepeat * std::min(twin_us, time_us))
      throw input_error(
          "no column tells this row from an earlier one with a far different speed; llama-bench's -o csv has all");
  }

  std::vector<std::string> columns_;
  char separator_ = '|';
  std::map<LlamaBenchRow, double> times_us_;  // Of the Markdown table that is being read.
  std::map<std::string, std::string> devices_;
  size_t named_ = 0;  // The rows that a line has given their build.
};

}  // namespace

ImportedTimes llama_bench_times(const std::vector<LlamaBenchRow>& rows) {
  std::map<std::string, std::vector<const LlamaBenchRow*>> alike;
  for (const LlamaBenchRow& row : rows)
    alike[cell_of(row, "build_commit") + cell_of(row, "gpu_info") + settings_of(row)].push_back(&row);
  ImportedTimes found{"llama-bench"};
  for (const auto& [identity, members] : alike) {
    // Any other column in which they differ keeps them apart.
    std::set<std::string> telling;
    for (const LlamaBenchRow* row : members) {
      for (const auto& [column, value] : *row) {
        if (!is_result(column) && cell_of(*row, column) != cell_of(*members.front(), column)) telling.insert(column);
      }
    }
    for (const LlamaBenchRow* row : members) {
      std::string settings = settings_of(*row);
      for (const std::string& column : telling) settings += fmt::format(",{}={}", column, cell_of(*row, column));
      found.times.emplace_back(time_of(*row)).key.case_text = "LLAMA_BENCH(" + settings + ")";
    }
  }
  return found;
}

std::optional<ImportedTimes> llama_bench_table_times(std::string_view text, const std::string& name) {
  LlamaBenchTables tables;
  for_each_line(text, name, [&](std::string_view line, size_t /*number*/) { tables.read(line); });
  return tables.rows.empty() ? std::nullopt : std::optional(llama_bench_times(tables.rows));
}

}  // namespace vkb
