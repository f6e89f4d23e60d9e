#include "output/workload_savings.h"

#include "base/statistics.h"

namespace vkb {
namespace {

const CaseResult* serving_result(const std::vector<const CaseResult*>& results, Precision precision) {
  for (const CaseResult* result : results) {
    if (result->precision == precision) return result;
  }
  // --precision chose the other class.
  return results.empty() ? nullptr : results.front();
}

void add_calls(Saving& saving, int64_t count, double before_us, double best_us) {
  saving.count += count;
  saving.before_us += before_us;
  saving.after_us += static_cast<double>(count) * best_us;
}

}  // namespace

Savings workload_savings(const Workload& workload, const std::vector<CaseResult>& results) {
  std::map<std::string, std::vector<const CaseResult*>> by_case;
  for (const CaseResult& result : results) by_case[result.shape.text()].push_back(&result);
  Savings savings;
  for (const Workload::Item& item : workload.items()) {
    for (const auto& [precision, usage] : item.uses) {
      const auto& classes = by_case[item.shape.text()];
      if (!precision && classes.size() > 1) savings.assumed_f32 = true;
      const CaseResult* result = serving_result(classes, precision.value_or(Precision::F32));
      if (!result || !result->best) continue;
      const double best_us = median(result->best->outcome.samples_us);
      add_calls(savings.against_files, usage.timed_count, usage.time_us, best_us);
      if (!result->baseline) continue;
      const double baseline_us = median(result->baseline->outcome.samples_us);
      add_calls(savings.against_baseline, usage.count, static_cast<double>(usage.count) * baseline_us, best_us);
    }
  }
  return savings;
}

}  // namespace vkb
