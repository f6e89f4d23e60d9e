#include "jobs/engine/guest.h"

#include <csignal>
#include <fstream>

#include "base/json.h"
#include "base/process.h"
#include "base/text.h"
#include "jobs/tuning/console.h"
#include "layer/rules.h"
#include "layer/variables.h"

namespace vkb {
namespace {

// For a program that has been interrupted.
constexpr double kGraceSeconds = 10;
// The layer reports twice a second while the GPU works. In a longer gap the program is idle, or waits for the driver,
// which may take half a minute to compile one shader.
constexpr double kLongestWorkSeconds = 2;
constexpr double kLongestPauseSeconds = 60;

volatile std::sig_atomic_t has_pressed_ctrl_c = 0;

// The terminal sends Ctrl-C to the program too. A second one ends this process.
class CtrlCGuard {
 public:
  CtrlCGuard() { has_pressed_ctrl_c = 0; }
  CtrlCGuard(const CtrlCGuard&) = delete;
  CtrlCGuard& operator=(const CtrlCGuard&) = delete;
  ~CtrlCGuard() { std::signal(SIGINT, earlier_); }

 private:
  void (*earlier_)(int) = std::signal(SIGINT, [](int) {
    has_pressed_ctrl_c = 1;
    std::signal(SIGINT, SIG_DFL);
  });
};

void put_first(Environment& environment, const char* variable, const std::string& item) {
  const auto others = environment_variable(variable);
  environment[variable] = others ? item + layer::kPathSeparator + *others : item;
}

}  // namespace

std::string path_list(const std::vector<std::string>& paths) {
  std::vector<std::string> items;
  for (const std::string& path : paths) {
    // The program may change its folder.
    if (items.emplace_back(std::filesystem::absolute(path).string()).find(layer::kPathSeparator) != std::string::npos)
      throw input_error("a Vulkan program cannot be given {}, since '{}' separates paths there", items.back(),
                        layer::kPathSeparator);
  }
  return join(items, std::string(1, layer::kPathSeparator));
}

Environment layer_environment() {
  const auto folder = (executable_path().parent_path() / VKBENCH_BIN_TO_LIBRARIES).lexically_normal();
  std::error_code ignored;
  if (!std::filesystem::exists(folder / "VkLayer_vkbench.json", ignored))
    throw environment_error("vkbench's Vulkan layer, which is built for Linux and Windows only, is not in {}",
                            folder.string());
  const auto rules = environment_variable(layer::kRulesVariable);
  Environment environment = layer::read_rules(rules.value_or("")).environment;
  // The program may change its folder.
  if (rules) environment[layer::kRulesVariable] = std::filesystem::absolute(*rules).string();
  // Nearest the program, so that other layers see what the GPU does.
  put_first(environment, "VK_INSTANCE_LAYERS", layer::kName);
  // The first makes the loader ignore the second.
  put_first(environment, environment_variable("VK_LAYER_PATH") ? "VK_LAYER_PATH" : "VK_ADD_LAYER_PATH",
            path_list({folder.string()}));
  return environment;
}

std::string shell_text(const std::vector<std::string>& words) {
  std::vector<std::string> quoted;
  for (const std::string& word : words) {
    const auto is_plain = [](unsigned char letter) {
      return std::isalnum(letter) != 0 ||
             std::string_view("_-+=/.,:@%").find(static_cast<char>(letter)) != std::string_view::npos;
    };
    std::string text = "'";
    for (const char letter : word) text += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
    quoted.push_back(!word.empty() && std::ranges::all_of(word, is_plain) ? word : text + "'");
  }
  return join(quoted, " ");
}

void require_replaceable(const std::string& flag, const std::string& path, const std::vector<std::string>& command) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return;
  const auto names_it = [&](const std::string& word) {
    return std::filesystem::equivalent(word, path, ignored) ||
           std::filesystem::equivalent(word.substr(word.find('=') + 1), path, ignored);
  };
  if (std::ranges::any_of(command, names_it))
    throw input_error("{} {} is a file of the command's, and was left as it is; name another", flag, path);
  char first = '{';
  std::ifstream(std::filesystem::path(path)) >> first;
  if (first != '{' && first != '[')
    throw input_error("{} {} exists and is no JSON, and was left as it is; name another file", flag, path);
}

Visit::Visit(const Request& request, Json job) {
  job["folder"] = std::filesystem::absolute(folder_.path()).string();
  Environment environment = request.environment;
  environment.merge(layer_environment());
  environment.insert({{layer::kJobVariable, to_json_text(job)},
                      {layer::kTablesVariable, ""},
                      {layer::kPrecisionVariable, ""},
                      {layer::kSummaryVariable, ""},
                      {layer::kForceVariable, ""}});
  const double start = now_seconds();
  const CtrlCGuard guard;
  Process program({.command = request.command, .environment = environment, .in_foreground = true});
  std::filesystem::file_time_type last_report = std::filesystem::file_time_type::min();
  std::optional<double> last_work;
  std::optional<double> interrupted;
  while (program.wait(0.1, [] { return false; }) != Process::Wait::Ended) {
    const double now = now_seconds();
    for (const auto& report : reports()) {
      const auto written = std::filesystem::last_write_time(report);
      if (written <= last_report) continue;
      last_report = written;
      busy_seconds_ += std::min(now - last_work.value_or(now), kLongestWorkSeconds);
      last_work = now;
    }
    if (!last_work) start_seconds_ = now - start;
    const bool is_idle = last_work && now - *last_work > std::max(kLongestPauseSeconds, request.patience_seconds);
    if (!interrupted && (is_idle || busy_seconds_ > request.patience_seconds)) {
      print_note(
          fmt::format("vkbench has seen enough after {:.0f} s, and interrupts {}", now - start, request.command[0]));
      program.interrupt();
      interrupted = now;
    }
    if (interrupted && now - *interrupted > kGraceSeconds) break;
  }
  if (!interrupted && has_pressed_ctrl_c == 0 && (program.exit_code() != 0 || program.signal() != 0))
    failure_ = fmt::format("{} ended with {}", request.command[0], program.ending());
}

std::vector<std::filesystem::path> Visit::reports() const {
  std::vector<std::filesystem::path> found;
  for (const auto& entry : std::filesystem::directory_iterator(folder_.path())) {
    if (entry.path().extension() == ".json") found.push_back(entry.path());
  }
  std::ranges::sort(found);
  return found;
}

}  // namespace vkb
