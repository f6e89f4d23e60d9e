#include "base/embedded.h"
#include "base/files.h"
#include "base/json.h"
#include "jobs/jobs.h"
#include "jobs/tuning/console.h"
#include "output/results_json.h"

namespace vkb {
namespace {

namespace fs = std::filesystem;

}  // namespace

ExitCode write_example(const InitOptions& options) {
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

  Json summary{{"manifest", manifest}, {"files", Json::array()}};
  std::string text;
  for (const auto& [target, content] : files) {
    write_file(target, content);
    summary["files"].push_back(target);
    text += "Wrote " + target + "\n";
  }
  const char* quote = manifest.find(' ') == std::string::npos ? "" : "\"";
  text += fmt::format("\nTune it with: vkbench run --kernel {0}{1}{0}\n", quote, manifest);
  print_result(options.json ? json_document(summary) : text);
  return ExitCode::Done;
}

}  // namespace vkb
