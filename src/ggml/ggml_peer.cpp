#include "ggml/ggml_peer.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/error.h"
#include "base/process.h"
#include "base/text.h"
#include "ggml/ggml_names.h"
#include "ops/registry.h"

namespace vkb {
namespace {

constexpr double kTimeoutSeconds = 900;
constexpr int kMaxOpShift = 128;

std::filesystem::path find_binary(const std::filesystem::path& path) {
  std::error_code ignored;
  if (!std::filesystem::is_directory(path, ignored)) return std::filesystem::absolute(path);
  for (const char* place : {"", "bin", "build/bin"}) {
    if (auto binary = path / place / "test-backend-ops"; std::filesystem::exists(binary, ignored)) return binary;
  }
  throw input_error("{} holds no test-backend-ops, nor do its bin and build/bin", path.string());
}

std::string last_lines(const std::string& text) {
  return std::string(trim(text.substr(text.size() - std::min<size_t>(text.size(), 600))));
}

}  // namespace

std::optional<std::string> ggml_test_line(const Case& shape, Precision precision, int op_number,
                                          const std::string& name) {
  const Op& op = find_op(shape.op());
  const auto params = op.ggml_params(shape, precision);
  if (!usual_ggml_number(op)) return std::nullopt;
  // ggml makes several ops of a fused one.
  const auto is_fused = [&](const CaseKey& key) {
    return (key.name == "add" || key.name == "mul") && shape.integer(key.name) != 0;
  };
  if (std::ranges::any_of(op.keys(), is_fused)) return std::nullopt;
  Signature tensors = op.signature(shape);
  while (tensors.sources.back().absent()) tensors.sources.pop_back();
  // The form cannot say these, and a peer that does other work is no peer.
  if (tensors.in_place || !tensors.dst.is_dense()) return std::nullopt;
  std::string line =
      fmt::format("{} {} {} {}", op_number, tensors.dst.type->ggml_id, fmt::join(tensors.dst.ne, " "), params.size());
  for (const int32_t word : params) line += fmt::format(" {}", word);
  line += fmt::format(" {}", tensors.sources.size());
  for (const Layout& source : tensors.sources) {
    if (source.absent()) return std::nullopt;
    line += fmt::format(" {} {} {}", source.type->ggml_id, fmt::join(source.ne, " "), fmt::join(source.nb, " "));
  }
  return fmt::format("{} {}\n", line, name);
}

GgmlPeer::GgmlPeer(const std::filesystem::path& path, DeviceInfo device)
    : binary_(find_binary(path)), device_(std::move(device)) {
  const Output listed = run({"--list-ops"}, "", false);
  if (!listed.failure.empty() || listed.text.find("MUL_MAT") == std::string::npos) {
    throw input_error("{} does not answer --list-ops as test-backend-ops does: {}", binary_.string(),
                      last_lines(listed.text));
  }
  listed_ops_ = listed.text;
}

GgmlPeer::Output GgmlPeer::run(std::vector<std::string> arguments, const std::string& test_file, bool on_device) const {
  arguments.insert(arguments.begin(), binary_.string());
  if (!test_file.empty()) {
    write_file(folder_ / "cases.txt", test_file);
    arguments.insert(arguments.end(), {"--test-file", (folder_ / "cases.txt").string()});
  }
  Process::Options options{arguments, {{"GGML_VK_VISIBLE_DEVICES", std::to_string(device_.index)}}};
  // Starting Vulkan takes a second, and probing starts the binary many times.
  if (!on_device) options.environment["GGML_DISABLE_VULKAN"] = "1";
  Process process(options);
  const bool ended = process.wait(kTimeoutSeconds, [] { return false; }) == Process::Wait::Ended;
  const bool fine = ended && process.exit_code() == 0 && process.signal() == 0;
  return {process.received(), fine ? "" : ended ? process.ending() : "no result in time"};
}

std::optional<int> GgmlPeer::op_number(const Case& shape) {
  const auto [entry, is_new] = numbers_.try_emplace(shape.op());
  const auto usual = usual_ggml_number(find_op(shape.op()));
  const auto listed = [&](const std::string& line) { return trim(line) == shape.op(); };
  if (!is_new || !usual || std::ranges::none_of(split_lines(listed_ops_), listed)) return entry->second;

  // Outward from the usual number, one at a time: a number past the last op may crash the binary.
  for (int step = 0; step <= 2 * kMaxOpShift; ++step) {
    const int number = *usual + (step % 2 == 0 ? -step : step + 1) / 2;
    if (number <= 0) continue;
    const auto line = ggml_test_line(shape, Precision::F32, number, "probe");
    if (!line) {
      numbers_.erase(entry);
      return std::nullopt;
    }
    const Output output = run({"support", "-b", "CPU", "-o", shape.op()}, *line, false);
    if (output.text.find(" " + shape.op() + "(name=probe") != std::string::npos) return entry->second = number;
    if (output.text.find("Usage:") != std::string::npos) break;
  }
  throw input_error("{} lists {}, but takes it from no --test-file. Build a newer ggml, with its CPU backend",
                    binary_.string(), shape.op());
}

void GgmlPeer::require_same_device(const std::string& output) const {
  constexpr std::string_view heading = "Device description:";
  for (const std::string& line : split_lines(output)) {
    if (!trim(line).starts_with(heading)) continue;
    const std::string_view name = trim(trim(line).substr(heading.size()));
    if (name == trim(device_.real_name())) return;
    throw environment_error("{} ran on {}, not on {}", binary_.string(), name, device_.name);
  }
  throw environment_error("{} has no Vulkan device; build it with -DGGML_VULKAN=ON", binary_.string());
}

std::optional<double> GgmlPeer::time_us(const Case& shape, Precision precision) {
  const auto number = op_number(shape);
  const auto line = number ? ggml_test_line(shape, precision, *number, "vkbench") : std::nullopt;
  if (!line) return std::nullopt;
  // Each result is a mean over a second. The first may have met a cold GPU, so the case runs twice and the faster
  // counts.
  const Output output = run({"perf", "-b", "Vulkan0"}, *line + *line, true);
  if (!output.failure.empty()) {
    throw environment_error("{} failed on {} ({}): {}", binary_.string(), shape.text(), output.failure,
                            last_lines(output.text));
  }
  require_same_device(output.text);
  std::optional<double> fastest;
  for (const std::string& printed : split_lines(output.text)) {
    const size_t end = printed.find(" us/run");
    if (end == std::string::npos || end == 0) continue;
    const size_t begin = printed.rfind(' ', end - 1) + 1;
    const auto time = parse_real(printed.substr(begin, end - begin));
    if (time && *time > 0) fastest = std::min(*time, fastest.value_or(*time));
  }
  if (fastest || output.text.find("not supported") != std::string::npos) return fastest;
  throw environment_error("{} printed no time for {}: {}", binary_.string(), shape.text(), last_lines(output.text));
}

}  // namespace vkb
