#include <algorithm>

#include "core/error.h"
#include "core/text.h"
#include "workload/case_reading.h"
#include "workload/formats.h"
#include "workload/graph_op.h"
#include "workload/lines.h"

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

// Commas also stand within the names of FLASH_ATTN_EXT, before "q(", and of CONV_2D, before "K=".
std::vector<std::string> concurrent_names(const std::string& name) {
  std::vector<std::string> names;
  for (const std::string& piece : split_outside_brackets(name, ',')) {
    if (leading_name(piece).size() > 1) names.push_back(piece);
  }
  return names;
}

Reading read_product(const std::string& op, const Words& words) {
  std::map<std::string_view, std::string_view> sizes{{"batch", "1"}};
  for (const std::string_view word : words) {
    if (const auto sides = words_of(word, "="); sides.size() == 2) sizes[sides[0]] = sides[1];
  }
  const bool experts = op == "MUL_MAT_ID";
  if (words.empty() || holds(words[0], "=") || !sizes.contains("m") || !sizes.contains("n") || !sizes.contains("k") ||
      (experts && !sizes.contains("n_expert"))) {
    return Gap{op, Gap::Kind::NoShape, "the log, from an older ggml, lacks its type or a size"};
  }
  for (const auto& [key, value] : sizes) read_bounded(key, value, 0, kMaxExtent);
  // For experts, n counts those that a token uses, and batch the tokens.
  const std::string own = experts
                              ? fmt::format("n_mats={},n_used={},n={}", sizes["n_expert"], sizes["n"], sizes["batch"])
                              : fmt::format("n={},bs=[{},1]", sizes["n"], sizes["batch"]);
  Reading reading =
      read_case(fmt::format("{}(type_a={},m={},k={},{})", op, words[0], sizes["m"], sizes["k"], own), Author::Program);
  if (auto* wanted = std::get_if<Wanted>(&reading)) {
    wanted->assumption =
        experts ? "MUL_MAT_ID: a log does not say whether a token's experts share their input; b=0 is taken."
        : sizes["batch"] != "1" ? "MUL_MAT: a log does not say whether a batch shares its matrix; nr=[1,1] is taken."
                                : "";
  }
  return reading;
}

// The label of a fusion may stand before the op, and sizes after it.
Reading read_name(const std::string& name, Workload& workload) {
  const Words words = words_of(name);
  const auto is_product = [](std::string_view word) {
    return word == "mul_mat" || word == "mul_mat_vec" || word == "mul_mat_id" || word == "mul_mat_id_vec";
  };
  if (const auto word = std::ranges::find_if(words, is_product); word != words.end()) {
    Reading reading = read_product(holds(*word, "_id") ? "MUL_MAT_ID" : "MUL_MAT", {word + 1, words.end()});
    if (word != words.begin() && std::holds_alternative<Wanted>(reading)) {
      workload.note("The log's time for a fused product includes the ops that were fused to it.");
    }
    return reading;
  }
  const bool fused = words.size() > 1 && leading_name(words[1]).size() > 1 && !words[1].starts_with("dst(");
  const std::string op = upper(leading_name(words[fused ? 1 : 0]));
  if (!op_named(op)) return missing_op(op);
  return Gap{op, Gap::Kind::NoShape, "the log does not give its shape"};
}

class PerfLog {
 public:
  explicit PerfLog(std::string file) : file_(std::move(file)) {}

  void read(std::string_view line, size_t number) {
    const std::string plain = lower(line);
    const size_t colon = plain.rfind(':');
    if (colon == std::string::npos) return;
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
    for (const auto& [name, usage] : timings_) {
      try {
        const std::vector<std::string> names = concurrent_names(name);
        if (names.empty()) throw input_error("the timing has no op before it");
        const Usage untimed{usage.file, usage.line, usage.count};
        for (const std::string& one : names) workload.add(read_name(one, workload), names.size() > 1 ? untimed : usage);
        if (names.size() == 1) continue;
        workload.add(
            Gap{"(several)", Gap::Kind::NoShape, "ops that ran together share this time; each is counted without it"},
            {usage.file, usage.line, 0, 0, usage.time_us});
      } catch (const Error& error) {
        throw input_error("{}:{}: {}", file_, usage.line, error.what());
      }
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
    if (is_new) timings_.emplace_back(name, Usage{});
    timings_[entry->second].second.add(usage);
    if (block_us_) *block_us_ += usage.time_us;
  }

  void end_block(double total_us, size_t number) {
    if (total_us > *block_us_ * (1 + kRounding)) missing_.add({file_, number, 0, 0, total_us - *block_us_});
    block_us_.reset();
  }

  std::string file_;
  std::vector<std::pair<std::string, Usage>> timings_;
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
