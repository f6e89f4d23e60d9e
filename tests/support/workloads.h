#pragma once

#include <fmt/format.h>

#include "base/files.h"
#include "checks.h"
#include "environment.h"
#include "ggml/workload_files.h"
#include "ops/registry.h"

namespace vkb::test {

inline std::string workload_sample(const std::string& name) { return test_file("data/workloads/" + name); }

inline Workload workload_of(std::string_view text, const WorkloadOptions& options = {}) {
  Workload workload;
  add_workload_text(text, "file", options, workload);
  return workload;
}

// One use of a case, as uses_of() words it.
inline std::string use(std::string_view case_text, int64_t count = 1, double time_us = 0,
                       std::string_view precision = "any") {
  return fmt::format("{} {} x{} {:g} us", parse_case(case_text).text(), precision, count, time_us);
}

inline std::vector<std::string> uses_of(const Workload& workload) {
  std::vector<std::string> lines;
  for (const Workload::Item& item : workload.items()) {
    for (const auto& [precision, usage] : item.uses) {
      lines.push_back(use(item.shape.text(), usage.count, usage.time_us, precision ? name_of(*precision) : "any"));
    }
  }
  return lines;
}

// "ADD op x2 5 us"
inline std::vector<std::string> gaps_of(const Workload& workload) {
  std::vector<std::string> lines;
  for (const auto& [gap, usage] : workload.left_out()) {
    lines.push_back(fmt::format("{} {} x{} {:g} us", gap.op, name_of(gap.kind), usage.count, usage.time_us));
  }
  return lines;
}

}  // namespace vkb::test
