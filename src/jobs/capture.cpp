#include "base/json.h"
#include "base/text.h"
#include "jobs/engine/captured.h"
#include "jobs/engine/profiling.h"
#include "jobs/jobs.h"
#include "jobs/tuning/console.h"
#include "output/results_json.h"

namespace vkb {
namespace {

// An engine makes its whole device robust, where vkbench needs a later extension to do so for one pipeline.
bool has_robust_pipelines(const SeenDevice& seen) {
  return std::ranges::none_of(local_devices(), [&](const DeviceInfo& device) {
    return is_seen_as(device, seen) && device.property("robust_buffers") == 0;
  });
}

Captured find_captured(const Visit& visit, const CaptureOptions& options) {
  std::set<std::string> names;
  std::string problem;
  size_t matches = 0;
  for (const auto& path : visit.reports()) {
    const Json report = Json::parse(read_file(path));
    if (report.contains("captured")) return read_captured(path, has_robust_pipelines(device_in(report)));
    names.merge(report.at("names").get<std::set<std::string>>());
    matches += report.at("matches").get<size_t>();
    if (problem.empty()) problem = report.at("problem");
  }
  if (!problem.empty()) throw check_error("{}", problem);
  if (names.empty() || !visit.failure().empty()) throw check_error("{}", why_empty(visit, options.command[0]));
  if (matches == 0)
    throw check_error("no shader's name or case holds '{}'. The program ran {}", options.match,
                      join({names.begin(), names.end()}, ", "));
  if (matches <= options.skip.value_or(0))
    throw check_error("only {} matched, and --skip passes over all", counted(matches, "dispatch", "dispatches"));
  throw check_error("the program ended before the dispatch that matched had run");
}

}  // namespace

ExitCode capture_dispatch(const CaptureOptions& options) {
  const std::filesystem::path folder = options.output;
  std::error_code error;
  for (const char* name : {"kernel.toml", "shader.spv", "sample"}) {
    if (std::filesystem::exists(folder / name, error))
      throw input_error("{} exists already; nothing was written", (folder / name).string());
  }
  if (std::filesystem::exists(folder, error) && !std::filesystem::is_directory(folder, error))
    throw input_error("{} is a file; --output takes a folder", options.output);
  const Visit visit({options.command},
                    {{"job", "capture"}, {"match", options.match}, {"skip", options.skip.value_or(0)}});
  const Captured captured = find_captured(visit, options);

  std::filesystem::create_directories(folder / "sample", error);
  if (error) throw environment_error("cannot make the folder {}: {}", options.output, error.message());
  const std::string manifest = (folder / captured.manifest).string();
  Json summary{{"name", captured.shader}, {"manifest", manifest}, {"files", Json::array()}};
  for (const auto& [name, content] : captured.files) {
    write_file(folder / name, content);
    summary["files"].push_back((folder / name).string());
  }
  std::vector<std::string> next{"vkbench", "run", "--kernel", manifest};
  if (!options.database.empty()) next.insert(next.end(), {"--db", options.database});
  print_result(options.json ? json_document(summary)
                            : fmt::format("Captured {} in {}\n\nTune it with: {}\n", captured.shader, options.output,
                                          shell_text(next)));
  return ExitCode::Done;
}

}  // namespace vkb
