#include <array>

#include "base/error.h"
#include "base/text.h"
#include "ops/registry.h"
#include "output/exports.h"
#include "output/inert_text.h"

namespace vkb {
namespace {

constexpr std::array<std::pair<const char*, const char*>, 16> kGgmlColumns{{{"test_time", "TEXT"},
                                                                            {"build_commit", "TEXT"},
                                                                            {"backend_name", "TEXT"},
                                                                            {"op_name", "TEXT"},
                                                                            {"op_params", "TEXT"},
                                                                            {"test_mode", "TEXT"},
                                                                            {"supported", "INTEGER"},
                                                                            {"passed", "INTEGER"},
                                                                            {"error_message", "TEXT"},
                                                                            {"time_us", "REAL"},
                                                                            {"flops", "REAL"},
                                                                            {"bandwidth_gb_s", "REAL"},
                                                                            {"memory_kb", "INTEGER"},
                                                                            {"n_runs", "INTEGER"},
                                                                            {"device_description", "TEXT"},
                                                                            {"backend_reg_name", "TEXT"}}};

// Zero for an op that this build does not know.
Cost cost_of(const std::string& case_text) {
  try {
    const Case shape = parse_case(case_text);
    return find_op(shape.op()).cost(shape);
  } catch (const Error&) {
    return {};
  }
}

std::vector<std::string> ggml_values(const SeriesKey& key, const Cost& cost, const HistoryPoint& point) {
  const HistoryRun& run = *point.run;
  const size_t open = std::min(key.case_text.find('('), key.case_text.size() - 1);
  const double seconds = point.timing.time_us * 1e-6;
  // As in ggml: FLOPs for matrix products, and GiB/s for the rest.
  const bool in_flops = key.op().starts_with("MUL_MAT");
  size_t samples = 0;
  for (const auto& restart : point.samples_us) samples += restart.size();
  const auto real = [](double value) { return fmt::format("{:f}", value); };
  return {point.measured.substr(0, point.measured.find_first_of(".Z")) + "Z",
          !run.commit.empty()  ? run.commit
          : !run.label.empty() ? run.label
                               : "unknown",
          // ggml's scripts pair rows by backend and case, so another class or cache mode must be another backend.
          "Vulkan0" + key.name().substr(key.case_text.size()), key.op(),
          key.case_text.substr(open + 1, key.case_text.size() - open - 2), "perf", "1", "1",
          point.verified == kVerifiedByReference ? "" : "verified: " + point.verified, real(point.timing.time_us),
          real(in_flops ? cost.flops / seconds : 0), real(in_flops ? 0 : cost.bytes / seconds / 0x1p30),
          std::to_string(static_cast<int64_t>(cost.bytes / 1024)), std::to_string(samples * std::max(point.batch, 1U)),
          run.device_name, "Vulkan"};
}

}  // namespace

std::string csv_export(const std::vector<Series>& series) {
  std::string text =
      "case,precision,cache,device,driver,kernel,config,time_us,ci_low_us,ci_high_us,restarts,nmse,verified,label,"
      "commit,measured,run,device_key,compiler,source_hash\n";
  for (const auto& [key, points] : series) {
    for (const HistoryPoint& point : points) {
      const HistoryRun& run = *point.run;
      const Timing& timing = point.timing;
      text += fmt::format(
          "{},{},{},{},{},{},{},{:.6g},{:.6g},{:.6g},{},{},{},{},{},{},{},{},{},{}\n", csv_text(key.case_text),
          name_of(key.precision), name_of(key.cache), csv_text(run.device_name), csv_text(run.driver),
          csv_text(point.kernel), csv_text(point.config), timing.time_us, timing.low_us, timing.high_us,
          timing.restarts, point.verified == kUnverified ? "" : fmt::format("{:.3g}", point.nmse),
          csv_text(point.verified), csv_text(run.label), csv_text(run.commit), csv_text(point.measured),
          csv_text(run.token), csv_text(run.device_key), csv_text(run.compiler), csv_text(point.source_hash));
    }
  }
  return text;
}

std::string ggml_sql_export(const std::vector<Series>& series) {
  std::vector<std::string> names;
  std::vector<std::string> declarations;
  for (const auto& [name, type] : kGgmlColumns) {
    names.emplace_back(name);
    declarations.push_back(fmt::format("  {} {}", name, type));
  }
  std::string text =
      fmt::format("CREATE TABLE IF NOT EXISTS test_backend_ops (\n{}\n);\n\n", join(declarations, ",\n"));
  const std::string columns = join(names, ", ");
  for (const auto& [key, points] : series) {
    const Cost cost = cost_of(key.case_text);
    for (const HistoryPoint& point : points) {
      std::vector<std::string> values = ggml_values(key, cost, point);
      for (std::string& value : values) value = sql_text(value);
      text += fmt::format("INSERT INTO test_backend_ops ({}) VALUES ({});\n", columns, join(values, ", "));
    }
  }
  return text;
}

}  // namespace vkb
