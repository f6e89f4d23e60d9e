#pragma once

#include "store/history.h"

// The readers of other programs' times. Each gives nothing if the text is of another format, and throws an input error
// that starts with `name` if it is damaged.
namespace vkb {

// What one process found for one case. A text is empty where the file does not give it.
struct ImportedTime {
  SeriesKey key;
  std::vector<double> samples_us;
  std::string device = {};
  std::string backend = {};
  std::string commit = {};
  std::string measured = {};  // "2026-01-02T03:04:05Z"
  double deviation = 0;       // As a fraction, where the file has that in place of samples.
  std::string printed = {};   // The case, where the key spells it otherwise.
};

struct ImportedTimes {
  std::string tool;
  std::vector<ImportedTime> times = {};
  size_t untimed = 0;  // Rows that are unsupported, failed or have no time.
};

std::optional<ImportedTimes> backend_ops_times(std::string_view text, const std::string& name);
std::optional<ImportedTimes> perf_log_times(std::string_view text, const std::string& name);
// Its Markdown and CSV tables.
std::optional<ImportedTimes> llama_bench_table_times(std::string_view text, const std::string& name);
// Of llama-bench, Google Benchmark or `profile`.
std::optional<ImportedTimes> json_times(std::string_view text, const std::string& name);

// By column, as llama-bench names them in any of its forms.
using LlamaBenchRow = std::map<std::string, std::string>;
ImportedTimes llama_bench_times(const std::vector<LlamaBenchRow>& rows);

bool is_utc_time(const std::string& text);
// Takes off the endings that SeriesKey::name() adds.
SeriesKey series_named(std::string name);

}  // namespace vkb
