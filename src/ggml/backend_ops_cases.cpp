#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "ggml/case_reading.h"
#include "ggml/formats.h"
#include "ggml/test_backend_ops.h"

namespace vkb {
namespace {

// Times from several backends make no sum, so one backend's count: a Vulkan one's before another's.
const BackendOpsRecord& leading_record(const std::vector<BackendOpsRecord>& records) {
  return *std::ranges::max_element(records, {}, [](const BackendOpsRecord& record) {
    return std::pair(record.time_us.has_value(), lower(record.backend).starts_with("vulkan"));
  });
}

}  // namespace

bool add_backend_ops_output(std::string_view text, const std::string& name, Workload& workload) {
  const auto output = read_test_backend_ops(text, name);
  if (!output) return false;
  if (output->records.empty()) throw input_error("{} has test-backend-ops's header, and no case", name);
  const BackendOpsRecord& leader = leading_record(output->records);
  workload.add_source(
      {name, output->form, leader.device.empty() ? leader.backend : leader.device, leader.time_us.has_value()});

  std::set<std::string> counted;
  const auto leads = [&](const BackendOpsRecord& record) { return lower(record.backend) == lower(leader.backend); };
  for (const BackendOpsRecord& record : output->records) {
    if (leads(record)) counted.insert(record.case_text());
  }
  for (const BackendOpsRecord& record : output->records) {
    if (!leads(record)) {
      workload.note(
          fmt::format("{}: of several backends, {} gives the counts and times; the others add only new cases.", name,
                      leader.backend.empty() ? "the first" : leader.backend));
      if (!counted.insert(record.case_text()).second) continue;
    }
    try {
      workload.add(read_case(record.case_text(), Author::Program),
                   Usage::once(name, record.line, leads(record) ? record.time_us : std::nullopt));
    } catch (const Error& error) {
      throw input_error("{}:{}: {}", name, record.line, error.what());
    }
  }
  return true;
}

}  // namespace vkb
