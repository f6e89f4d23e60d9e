#include "jobs/tuning/console.h"

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "base/error.h"
#include "base/os.h"
#include "output/results_text.h"

namespace vkb {
namespace {

std::optional<size_t> status_width() {
  constexpr size_t in_a_notebook = 100;
  static const auto width = environment_variable("VKBENCH_PROGRESS") == "1"
                                ? terminal_width(stderr).value_or(in_a_notebook)
                            : environment_variable("TERM") == "dumb" ? std::nullopt
                                                                     : terminal_width(stderr);
  return width;
}

bool write(std::FILE* stream, std::string_view text) {
  return std::fwrite(text.data(), 1, text.size(), stream) == text.size() && std::fflush(stream) == 0;
}

}  // namespace

void print_status(std::string_view text) {
  static size_t shown = 0;
  const auto width = status_width();
  if (!width || (shown == 0 && text.empty())) return;
  text = text.substr(0, *width - 1);
  write(stderr, fmt::format("\r{:<{}}\r", text, shown));
  shown = text.size();
}

void print_result(std::string_view text) {
  print_status("");
  // A reader that has seen enough, as `head` has, is no failure.
  if (write(stdout, text) || errno == EPIPE) return;
  throw environment_error("cannot write the result: {}", std::generic_category().message(errno));
}

void print_note(std::string_view text) {
  print_status("");
  write(stderr, std::string(text) + "\n");
}

void print_error(std::string_view text) {
  const bool colour = status_width() && terminal_width(stderr) && !environment_variable("NO_COLOR");
  print_note(fmt::format("vkbench: {} {}", colour ? "\033[1;31merror:\033[0m" : "error:", text));
}

std::string time_left_text(double seconds) {
  return seconds < 100 ? fmt::format("{:.0f} s left", std::max(seconds, 1.0))
                       : fmt::format("{:.0f} min left", seconds / 60);
}

std::string estimate_of_rest(double start, double share_done, double deadline) {
  const double now = now_seconds();
  if (share_done <= 0) return deadline == kNoDeadline ? "" : ", at most " + time_left_text(deadline - now);
  return ", about " + time_left_text(std::min(deadline - now, (now - start) * (1 / share_done - 1)));
}

Progress console_progress(const std::shared_ptr<std::string>& prefix) {
  return {[prefix](const std::string& text) { print_status(*prefix + text); },
          [prefix](const std::string& text) { print_note(*prefix + text); }};
}

void announce(std::string_view work, const DeviceInfo& device) {
  print_note(fmt::format("{} on {}{}", work, device_title(device),
                         device.is_cpu() ? ". No GPU is in use: these are CPU timings." : ""));
}

}  // namespace vkb
