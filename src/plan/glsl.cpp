#include "plan/glsl.h"

#include <fmt/format.h>

#include <cstring>
#include <shaderc/shaderc.hpp>

#include "base/text.h"

namespace vkb {
namespace {

// Serves includes from the kernel's sources. shaderc knows files by their display path, so its messages name them so.
class SourcesIncluder final : public shaderc::CompileOptions::IncluderInterface {
 public:
  explicit SourcesIncluder(const CompileJob& job) : job_(job), sources_(*job.sources) {
    keys_[sources_.display_path(job.shader)] = job.shader;
  }

  shaderc_include_result* GetInclude(const char* name, shaderc_include_type type, const char* from,
                                     size_t depth) override {
    constexpr size_t max_depth = 32;
    const std::string key =
        type == shaderc_include_type_standard ? builtin_include_key(name) : relative_key(keys_[from], name);
    const auto file = sources_.files.find(key);
    if (file == sources_.files.end() || depth > max_depth) {
      const char* problem = depth > max_depth ? "it includes itself" : "no such file";
      return new shaderc_include_result{"", 0, problem, std::strlen(problem), nullptr};
    }
    const std::string& path = keys_.emplace(sources_.display_path(key), key).first->first;
    if (!texts_.contains(key)) texts_[key] = job_.text_of(key);
    return new shaderc_include_result{path.data(), path.size(), texts_[key].data(), texts_[key].size(), nullptr};
  }

  void ReleaseInclude(shaderc_include_result* result) override { delete result; }

 private:
  const CompileJob& job_;
  const Sources& sources_;
  std::map<std::string, std::string> texts_;
  std::map<std::string, std::string> keys_;
};

// glslang says "FILE:LINE: error: 'TOKEN' : ...". The column is where that token stands, else where the line starts.
std::string with_column(const std::string& message, const Sources& sources) {
  for (const auto& [key, content] : sources.files) {
    const std::string file = sources.display_path(key) + ":";
    const size_t line_end = message.find(": ", file.size());
    if (!message.starts_with(file) || line_end == std::string::npos) continue;
    const auto number = parse_integer(message.substr(file.size(), line_end - file.size()));
    const std::vector<std::string> lines = split_lines(content);
    if (!number || *number < 1 || *number > std::ssize(lines)) continue;
    const std::string& line = lines[*number - 1];
    const size_t open = message.find('\'', line_end);
    const size_t close = message.find('\'', open + 1);
    const bool quoted = open != std::string::npos && close != std::string::npos && close > open + 1;
    size_t column = quoted ? line.find(message.substr(open + 1, close - open - 1)) : std::string::npos;
    if (column == std::string::npos) column = std::min(line.find_first_not_of(" \t"), line.size());
    return fmt::format("{}:{}{}", message.substr(0, line_end), column + 1, message.substr(line_end));
  }
  return message;
}

// Without a version that has compute shaders, glslang prints its own built-ins to standard output.
bool has_compute_version(std::string_view shader) {
  for (shader = trim(shader); shader.starts_with("//") || shader.starts_with("/*");) {
    const std::string_view closer = shader[1] == '*' ? "*/" : "\n";
    const size_t end = shader.find(closer, 2);
    shader = end == std::string_view::npos ? "" : trim(shader.substr(end + closer.size()));
  }
  for (const std::string_view word : {"#", "version"}) {
    if (!shader.starts_with(word)) return false;
    shader = trim(shader.substr(word.size()));
  }
  const int64_t version = parse_integer(shader.substr(0, 3)).value_or(0);
  return version >= 420 || version == 310 || version == 320;
}

Compiled run_shaderc(const CompileJob& job) {
  const bool is_hlsl = is_hlsl_path(job.shader);
  if (!is_hlsl && !has_compute_version(job.sources->files.at(job.shader))) {
    return {{Status::CompileError,
             job.sources->display_path(job.shader) +
                 ":1:1: error: GLSL must start with #version 450; SPIR-V must end in .spv and HLSL in .hlsl, and "
                 "another language needs 'compile'"}};
  }
  // One for the process: glslang rebuilds its tables of built-ins whenever the last compiler goes.
  static const auto& compiler = *new shaderc::Compiler;
  shaderc::CompileOptions options;
  options.SetTargetEnvironment(shaderc_target_env_vulkan,
                               job.vulkan13 ? shaderc_env_version_vulkan_1_3 : shaderc_env_version_vulkan_1_2);
  options.SetIncluder(std::make_unique<SourcesIncluder>(job));
  if (is_hlsl) {
    options.SetSourceLanguage(shaderc_source_language_hlsl);
    // shaderc 2023 declares structured buffers in a way that later versions of SPIR-V forbid.
    options.SetTargetSpirv(shaderc_spirv_version_1_3);
  }
  if (job.optimize) options.SetOptimizationLevel(shaderc_optimization_level_performance);
  for (const auto& [name, value] : job.defines) options.AddMacroDefinition(name, value);
  const auto result =
      compiler.CompileGlslToSpv(job.text_of(job.shader), shaderc_compute_shader,
                                job.sources->display_path(job.shader).c_str(), job.entry.c_str(), options);
  if (result.GetCompilationStatus() != shaderc_compilation_status_success) {
    // shaderc swallows exceptions, of which a failed allocation is the one to expect.
    if (result.GetErrorMessage().empty()) throw std::bad_alloc();
    std::vector<std::string> messages = split_lines(trim(result.GetErrorMessage().substr(0, 2000)));
    for (std::string& message : messages) message = with_column(message, *job.sources);
    return {{Status::CompileError, join(messages, "\n")}};
  }
  // It is reflected, and copied into each plan, outside the compiler's bounds.
  if (static_cast<uint64_t>(result.cend() - result.cbegin()) * sizeof(uint32_t) > kMaxFileBytes) {
    return {{Status::CompileError, fmt::format("{}: its SPIR-V is larger than the limit of {}",
                                               job.sources->display_path(job.shader), format_bytes(kMaxFileBytes))}};
  }
  return {{}, {result.cbegin(), result.cend()}};
}

Compiled compile_snippet(const std::string& text) {
  const Sources sources{"", {{"probe.comp", "#version 450\n" + text}}};
  return run_shaderc({&sources, "probe.comp", ""});
}

// An extension that the shader asks for, that the failure is about, and that fails in an empty shader too.
std::optional<std::string> missing_extension(const CompileJob& job, const std::string& message) {
  constexpr std::string_view directive = "#extension";
  for (const std::string& path : job.sources->closure(job.shader)) {
    for (const std::string& line : split_lines(job.sources->files.at(path))) {
      if (!trim(line).starts_with(directive)) continue;
      std::string name = split_outside_brackets(trim(line).substr(directive.size()), ':').front();
      if (message.find(name) == std::string::npos) continue;
      if (!compile_snippet("#extension " + name + " : require\nvoid main() {}\n").outcome.ok()) return name;
    }
  }
  return std::nullopt;
}

}  // namespace

Compiled compile_glsl(const CompileJob& job) {
  Compiled result = run_shaderc(job);
  if (result.outcome.ok()) return result;
  if (const auto extension = missing_extension(job, result.outcome.reason)) {
    result.outcome = {Status::Skipped,
                      fmt::format("needs a newer shader compiler: {} lacks {}{}", glsl_compiler_version(), *extension,
                                  job.sources->on_disk ? ", unless that is misspelt" : "")};
  }
  return result;
}

void warm_up_glsl_compiler() { compile_snippet("void main() {}\n"); }

const std::string& glsl_compiler_version() {
  // shaderc cannot be asked for its version at run time, so this is the one that the build found.
  static const std::string text = "shaderc " VKBENCH_SHADERC_VERSION;
  return text;
}

}  // namespace vkb
