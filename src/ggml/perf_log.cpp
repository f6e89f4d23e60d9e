#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "ggml/formats.h"
#include "ggml/graph_op.h"
#include "ggml/lines.h"
#include "ggml/logged_op.h"

// What ggml prints under GGML_VK_PERF_LOGGER: blocks of "NAME: COUNT x MEAN us = TOTAL us", each with its total.
namespace vkb {
namespace {

constexpr int64_t kMaxCount = 1'000'000'000;
constexpr size_t kMaxNames = 100'000;
// The numbers are printed with six digits.
constexpr double kRounding = 1e-3;

using Words = std::vector<std::string_view>;

double read_time_us(std::string_view number, std::string_view unit) {
  const auto value = parse_real(number);
  if (unit.ends_with('.')) unit.remove_suffix(1);
  const double scale = unit == "us" || unit == "µs" ? 1 : unit == "ms" ? 1e3 : 0;
  if (!value || *value < 0 || *value > 1e15 || scale == 0) {
    throw input_error("'{:.40} {:.10}' is not a time such as 12.5 us", number, unit);
  }
  return *value * scale;
}

// Older logs give no total.
Usage read_timing(const Words& words) {
  if (words.size() < 4 || (words.size() > 4 && words[4] == "=" && words.size() < 7)) {
    throw input_error("the timing is cut short; it should read COUNT x MEAN us = TOTAL us");
  }
  const int64_t count = read_bounded("the count", words[0], 1, kMaxCount);
  const double product = static_cast<double>(count) * read_time_us(words[2], words[3]);
  const bool has_total = words.size() > 4 && words[4] == "=";
  return {.count = count, .timed_count = count, .time_us = has_total ? read_time_us(words[5], words[6]) : product};
}

class PerfLog {
 public:
  explicit PerfLog(std::string file) : file_(std::move(file)) {}

  void read(std::string_view line, size_t number) {
    const std::string plain = lower(line);
    const size_t colon = plain.rfind(':');
    if (colon == std::string::npos || is_comment(line)) return;
    const std::string_view name = trim(std::string_view(plain).substr(0, colon));
    const Words words = words_of(std::string_view(plain).substr(colon + 1));
    if (name.ends_with("vulkan timings")) {
      block_us_ = 0;
    } else if (name.ends_with("total time") && words.size() == 2 && block_us_) {
      end_block(read_time_us(words[0], words[1]), number);
    } else if (words.size() > 1 && words[1] == "x" && (block_us_ || holds(plain, " us") || holds(plain, " ms"))) {
      // Quoted text and CI logs put something before each line.
      const size_t begin = name.starts_with('[') ? name.find(']') + 1 : 0;
      add(name.substr(std::min(name.find_first_not_of("> \t", begin), name.size())), read_timing(words), number);
    }
  }

  bool empty() const { return timings_.empty(); }

  void add_to(Workload& workload) const {
    ExpertCalls calls;
    for (const auto& [ops, usage] : timings_) {
      for (const LoggedOp& logged : ops) {
        if (logged.op == "MUL_MAT_ID") calls[logged.sizes] += usage.count;
      }
    }
    for (const auto& [ops, usage] : timings_) {
      for (const LoggedOp& logged : ops) {
        const Reading reading = reading_of(logged, calls);
        workload.add(reading, ops.size() > 1 ? Usage{usage.file, usage.line, usage.count} : usage);
        if (logged.fused && std::holds_alternative<Wanted>(reading)) {
          workload.note("The log's time for a fused product includes the ops that were fused to it.");
        }
      }
      if (ops.size() == 1) continue;
      workload.add(
          Gap{"(several)", Gap::Kind::NoShape, "ops that ran together share this time; each is counted without it"},
          {usage.file, usage.line, 0, 0, usage.time_us});
    }
    if (missing_.time_us > 0) {
      workload.add(Gap{"(unknown)", Gap::Kind::NoShape, "the log's totals hold time that no line accounts for"},
                   missing_);
    }
  }

 private:
  void add(std::string_view name, Usage usage, size_t number) {
    usage.file = file_;
    usage.line = number;
    const auto [entry, is_new] = index_.try_emplace(std::string(name), timings_.size());
    if (index_.size() > kMaxNames) throw input_error("the log has more than {} different ops", kMaxNames);
    if (is_new) timings_.emplace_back(parse_logged_ops(name), Usage{});
    timings_[entry->second].second.add(usage);
    if (block_us_) *block_us_ += usage.time_us;
  }

  void end_block(double total_us, size_t number) {
    if (total_us > *block_us_ * (1 + kRounding)) missing_.add({file_, number, 0, 0, total_us - *block_us_});
    block_us_.reset();
  }

  std::string file_;
  std::vector<std::pair<std::vector<LoggedOp>, Usage>> timings_;
  std::map<std::string, size_t> index_;
  std::optional<double> block_us_;  // Set within a block.
  Usage missing_;
};

}  // namespace

bool add_perf_log(std::string_view text, const std::string& name, Workload& workload) {
  PerfLog log(name);
  std::vector<std::string> devices;
  for_each_line(text, name, [&](std::string_view line, size_t number) {
    if (const auto banner = read_vulkan_banner(line);
        banner && devices.size() < 2 && std::ranges::count(devices, banner->device) == 0) {
      devices.push_back(banner->device);
    }
    log.read(line, number);
  });
  if (log.empty()) return false;
  // With several devices, the log does not say which one ran an op.
  workload.add_source({name, "perf-logger", devices.size() == 1 ? devices.front() : "", true});
  log.add_to(workload);
  return true;
}

}  // namespace vkb
