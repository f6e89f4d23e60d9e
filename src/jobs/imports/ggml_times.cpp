#include "base/error.h"
#include "ggml/case_reading.h"
#include "ggml/formats.h"
#include "ggml/test_backend_ops.h"
#include "jobs/imports/times.h"

namespace vkb {
namespace {

// With vkbench's spelling of the case where it has exactly that one, so that the two can be compared.
SeriesKey series_of(const BackendOpsRecord& record) {
  // `export` names the class and the cache mode after the backend.
  SeriesKey key = series_named(record.backend);
  key.case_text = record.case_text();
  const Reading reading = read_case(key.case_text, Author::Program);
  if (const auto* wanted = std::get_if<Wanted>(&reading); wanted && wanted->assumption.empty()) {
    key.case_text = wanted->shape.text();
    key.precision = wanted->precision.value_or(key.precision);
  }
  return key;
}

}  // namespace

std::optional<ImportedTimes> backend_ops_times(std::string_view text, const std::string& name) {
  const auto output = read_test_backend_ops(text, name);
  if (!output) return std::nullopt;
  ImportedTimes found{"test-backend-ops"};
  for (const BackendOpsRecord& record : output->records) {
    if (!record.time_us || record.passed == false) {
      ++found.untimed;
      continue;
    }
    if (!record.test_time.empty() && !is_utc_time(record.test_time))
      throw input_error("{}:{}: the test_time '{}' is not like 2026-01-02T03:04:05Z", name, record.line,
                        record.test_time);
    found.times.push_back({series_of(record),
                           {*record.time_us},
                           record.device,
                           record.backend,
                           record.build_commit,
                           record.test_time,
                           0,
                           record.case_text()});
  }
  if (found.times.empty())
    throw input_error("{} has no times. They come from `test-backend-ops perf`, on the console or with --output sql",
                      name);
  return found;
}

std::optional<ImportedTimes> perf_log_times(std::string_view text, const std::string& name) {
  const LoggedTimes log = read_perf_log(text, name);
  if (log.times.empty()) return std::nullopt;
  ImportedTimes found{"perf log"};
  for (const auto& [case_text, call_us] : log.times) found.times.push_back({{"", case_text}, {call_us}, log.device});
  return found;
}

}  // namespace vkb
