#include "cli/command.h"
#include "cli/console.h"
#include "core/embedded.h"
#include "core/files.h"
#include "core/json.h"
#include "report/results_json.h"

namespace vkb {
namespace {

namespace fs = std::filesystem;

struct InitFlags {
  void declare(Flags& flags) {
    flags.text("folder", "DIR", folder, "Where to write it; made if it is missing", true);
    flags.toggle("--own-op", own_op, "Define a new op, with a NumPy reference, instead of a kernel for SUM_ROWS");
    flags.toggle("--json", json, "Print JSON");
  }

  std::string folder;
  bool own_op = false;
  bool json = false;
};

ExitCode init(const InitFlags& options) {
  const std::string_view example = options.own_op ? "examples/rms_norm/" : "examples/sum_rows/";
  std::map<std::string, std::string_view> files;
  std::string manifest;
  std::error_code error;
  for (const auto& [path, content] : embedded_files()) {
    if (!path.starts_with(example)) continue;
    const std::string target = (fs::path(options.folder) / path.substr(example.size())).string();
    if (fs::exists(target, error)) throw input_error("{} exists already; nothing was written", target);
    if (path.ends_with(".toml")) manifest = target;
    files[target] = content;
  }
  fs::create_directories(options.folder, error);
  if (error) throw environment_error("cannot make the folder {}: {}", options.folder, error.message());

  Json summary{{"schema", kJsonSchema}, {"manifest", manifest}, {"files", Json::array()}};
  std::string text;
  for (const auto& [target, content] : files) {
    write_file(target, content);
    summary["files"].push_back(target);
    text += "Wrote " + target + "\n";
  }
  const char* quote = manifest.find(' ') == std::string::npos ? "" : "\"";
  text += fmt::format("\nTune it with: vkbench run --kernel {0}{1}{0}\n", quote, manifest);
  print_result(options.json ? to_json_text(summary, 2) + "\n" : text);
  return ExitCode::Done;
}

}  // namespace

Command init_command() {
  return make_command("init", "Write a working manifest and shader to start from", "vkbench init my_kernel", init);
}

}  // namespace vkb
