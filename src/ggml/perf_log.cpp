#include <algorithm>
#include <set>
#include <utility>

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

std::string without_digits(std::string_view word) {
  std::string shape;
  for (const char letter : word) {
    const bool is_digit = letter >= '0' && letter <= '9';
    if (!is_digit || !shape.ends_with('0')) shape += is_digit ? '0' : letter;
  }
  return shape;
}

class PerfLog {
 public:
  explicit PerfLog(std::string file) : file_(std::move(file)) {}

  // False unless the line is a heading.
  bool learn_prefix(std::string_view line) {
    const std::string plain = lower(line);
    const size_t heading = plain.find("vulkan timings");
    if (heading == std::string::npos) return false;
    const Words before = words_of(std::string_view(plain).substr(0, heading));
    prefix_end_ = before.empty() ? "" : without_digits(before.back());
    return true;
  }

  void read(std::string_view line, size_t number) {
    learn_prefix(line);
    const std::string plain(without_prefix(lower(line)));
    const size_t colon = plain.rfind(':');
    if (colon == std::string::npos || is_comment(line)) return;
    const std::string_view name = trim(std::string_view(plain).substr(0, colon));
    const Words words = words_of(std::string_view(plain).substr(colon + 1));
    if (name.ends_with("vulkan timings")) {
      close_block();
      block_us_ = 0;
    } else if (name.ends_with("total time") && words.size() == 2 && block_us_) {
      end_block(read_time_us(words[0], words[1]), number);
    } else if (words.size() > 1 && words[1] == "x" && (block_us_ || holds(plain, " us") || holds(plain, " ms"))) {
      // Quoted text and CI logs put something before each line.
      const size_t begin = name.starts_with('[') ? name.find(']') + 1 : 0;
      add(name.substr(std::min(name.find_first_not_of("> \t", begin), name.size())), read_timing(words), number);
    }
  }

  // Counts each call at the median of its kind, or of two at the faster, which leaves out warm-up.
  void finish() {
    close_block();
    // llama.cpp warms up on two tokens, which then occur nowhere else.
    const bool has_warm_up = blocks_.size() > 1 && blocks_.front() == 2 && std::ranges::count(blocks_, 2) == 1;
    for (auto& [kind, calls] : kinds_) {
      Usage& usage = timings_[kind.first].usage;
      if (has_warm_up && calls.last_block == 0) {
        usage.timed_count -= calls.count;
        continue;
      }
      const auto middle = calls.means_us.begin() + (std::ssize(calls.means_us) - 1) / 2;
      std::ranges::nth_element(calls.means_us, middle);
      calls.median_us = *middle;
      usage.time_us += calls.median_us * static_cast<double>(calls.count);
    }
    for (const auto& [name, ops, usage] : timings_) {
      for (const LoggedOp& logged : ops) {
        if (logged.op == "MUL_MAT_ID") expert_calls_[logged.sizes] += usage.count;
      }
    }
  }

  bool empty() const { return timings_.empty(); }

  std::vector<LoggedTime> times() const {
    std::vector<LoggedTime> found;
    for (const auto& [kind, calls] : kinds_) {
      if (calls.median_us == 0) continue;
      const auto& [name, ops, usage] = timings_[kind.first];
      const LoggedOp& first = ops.front();
      std::vector<std::string> details;
      if (lower(first.op) != name) details.push_back(name);
      if (kind.second > 0) details.push_back(fmt::format("tokens={}", kind.second));
      std::string text = details.empty() ? first.op : fmt::format("{}({})", first.op, join(details, ","));
      const Reading reading = reading_of(first, expert_calls_);
      if (const auto* wanted = std::get_if<Wanted>(&reading); wanted && ops.size() == 1 && !first.fused)
        text = wanted->shape.text();
      found.push_back({text, calls.median_us});
    }
    return found;
  }

  void add_to(Workload& workload) const {
    for (const auto& [name, ops, usage] : timings_) {
      for (const LoggedOp& logged : ops) {
        const Reading reading = reading_of(logged, expert_calls_);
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
  struct Timing {
    std::string name;
    std::vector<LoggedOp> ops;
    Usage usage = {};
  };
  struct Calls {
    int64_t count = 0;
    std::vector<double> means_us;
    double median_us = 0;
    size_t last_block = 0;
  };

  // A service puts before each line what it put before the heading, with another time in it.
  std::string_view without_prefix(std::string_view line) const {
    if (prefix_end_.empty()) return line;
    for (const std::string_view word : words_of(line)) {
      if (without_digits(word) == prefix_end_) return trim(line.substr(word.data() + word.size() - line.data()));
    }
    return line;
  }

  // A name without a shape stands for other work in a block of more tokens.
  void close_block() {
    if (block_.empty()) return;
    int64_t& tokens = blocks_.emplace_back();
    for (const auto& [index, usage] : block_) {
      for (const LoggedOp& logged : timings_[index].ops) {
        if (logged.op == "MUL_MAT" && logged.has_shape() && logged.sizes.at("batch") == 1)
          tokens = std::max(tokens, logged.sizes.at("n"));
      }
    }
    for (const auto& [index, usage] : std::exchange(block_, {})) {
      Calls& calls = kinds_[{index, std::ranges::all_of(timings_[index].ops, &LoggedOp::has_shape) ? 0 : tokens}];
      calls.last_block = blocks_.size() - 1;
      calls.count += usage.count;
      calls.means_us.push_back(usage.time_us / static_cast<double>(usage.count));
    }
  }

  void add(std::string_view name, Usage usage, size_t number) {
    usage.file = file_;
    usage.line = number;
    const auto [entry, is_new] = index_.try_emplace(std::string(name), timings_.size());
    if (index_.size() > kMaxNames) throw input_error("the log has more than {} different ops", kMaxNames);
    if (is_new) timings_.push_back({std::string(name), parse_logged_ops(name)});
    if (block_us_) *block_us_ += usage.time_us;
    block_.emplace_back(entry->second, Usage{.count = usage.count, .time_us = std::exchange(usage.time_us, 0)});
    timings_[entry->second].usage.add(usage);
  }

  void end_block(double total_us, size_t number) {
    if (total_us > *block_us_ * (1 + kRounding)) missing_.add({file_, number, 0, 0, total_us - *block_us_});
    block_us_.reset();
  }

  std::string file_;
  std::string prefix_end_;
  std::vector<Timing> timings_;
  ExpertCalls expert_calls_;
  std::vector<std::pair<size_t, Usage>> block_;
  std::vector<int64_t> blocks_;                        // The tokens of each.
  std::map<std::pair<size_t, int64_t>, Calls> kinds_;  // By timing and tokens.
  std::map<std::string, size_t> index_;
  std::optional<double> block_us_;  // Set within a block.
  Usage missing_;
};

// Gives the device. With several, the log does not say which one ran an op.
std::string read_all(std::string_view text, const std::string& name, PerfLog& log) {
  std::set<std::string> devices;
  // An excerpt may begin within a block.
  bool has_prefix = false;
  for_each_line(text, name,
                [&](std::string_view line, size_t /*number*/) { has_prefix = has_prefix || log.learn_prefix(line); });
  for_each_line(text, name, [&](std::string_view line, size_t number) {
    if (const auto banner = read_vulkan_banner(line); banner && devices.size() < 2) devices.insert(banner->device);
    log.read(line, number);
  });
  log.finish();
  return devices.size() == 1 ? *devices.begin() : "";
}

}  // namespace

bool add_perf_log(std::string_view text, const std::string& name, Workload& workload) {
  PerfLog log(name);
  const std::string device = read_all(text, name, log);
  if (log.empty()) return false;
  workload.add_source({name, "perf-logger", device, true});
  log.add_to(workload);
  return true;
}

LoggedTimes read_perf_log(std::string_view text, const std::string& name) {
  PerfLog log(name);
  const std::string device = read_all(text, name, log);
  return {device, log.times()};
}

}  // namespace vkb
