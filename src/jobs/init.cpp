#include <iomanip>
#include <sstream>

#include "base/embedded.h"
#include "base/files.h"
#include "base/json.h"
#include "base/text.h"
#include "jobs/jobs.h"
#include "jobs/starter/outline.h"
#include "jobs/tuning/console.h"
#include "output/results_json.h"

namespace vkb {
namespace {

namespace fs = std::filesystem;

using Files = std::map<std::string, std::string>;

Files example_files(bool own_op) {
  const std::string_view example = own_op ? "examples/rms_norm/" : "examples/sum_rows/";
  Files files;
  for (const auto& [path, content] : embedded_files()) {
    if (path.starts_with(example)) files[std::string(path.substr(example.size()))] = content;
  }
  return files;
}

Json members_json(const std::vector<Reflection::Member>& members) {
  Json list = Json::array();
  for (const Reflection::Member& member : members)
    list.push_back({{"name", member.name}, {"is_pointer", member.is_pointer}});
  return list;
}

Json outline_json(const Outline& outline) {
  Json json{{"entry", outline.entry},
            {"workgroup", outline.shader.workgroup},
            {"push", members_json(outline.shader.push_members)},
            {"bindings", Json::array()},
            {"spec_ids", Json::object()}};
  for (const auto& [name, resource, use] : outline.slots) {
    json["bindings"].push_back({{"name", name},
                                {"names", resource.names},
                                {"kind", resource.is_image()                     ? "image"
                                         : resource.descriptor == kSampler       ? "sampler"
                                         : resource.descriptor == kUniformBuffer ? "uniform"
                                                                                 : "buffer"},
                                {"type", resource.number.name()},
                                {"element_bytes", resource.element_bytes},
                                {"dimensions", resource.is_image() ? resource.image_axes() : 0},
                                {"reads", use.reads},
                                {"writes", use.writes},
                                {"atomic", use.adds},
                                {"members", members_json(resource.members)}});
  }
  for (const Outline::Knob& knob : outline.knobs) {
    if (knob.spec_id) json["spec_ids"][knob.name] = *knob.spec_id;
  }
  return json;
}

Files starter_files(const InitOptions& options, const fs::path& folder, Json& summary) {
  ShaderRequest request{options.shader, options.entry, options.defines, {}};
  std::istringstream command(options.compile);
  for (std::string word; command >> std::quoted(word);) request.compile.push_back(word);
  const Outline outline = outline_of(request);
  summary["shader"] = outline_json(outline);
  for (std::string& word : request.compile) {
    if (std::error_code ignored; fs::path(word).is_relative() && fs::is_regular_file(word, ignored))
      word = (fs::proximate(".", fs::absolute(folder)) / word).generic_string();
  }
  const std::string file = request.path.filename().string();
  std::string name;
  for (const unsigned char letter : file.substr(0, file.find('.')))
    name += std::isalnum(letter) != 0 ? static_cast<char>(std::toupper(letter)) : '_';
  const auto is_taken = [&](const KernelPtr& kernel) { return kernel->name == lower(name) || kernel->op == name; };
  if (name.empty() || std::isdigit(static_cast<unsigned char>(name[0])) != 0 ||
      std::ranges::any_of(builtin_kernels(), is_taken))
    name.insert(0, "MY_");
  const fs::path shader = fs::proximate(fs::absolute(request.path).parent_path(), fs::absolute(folder)) / file;
  return {
      {lower(name) + ".toml", starter_manifest(outline, request, name, shader.lexically_normal().generic_string())}};
}

}  // namespace

ExitCode write_example(const InitOptions& options) {
  if (options.shader.empty() && (!options.entry.empty() || !options.defines.empty() || !options.compile.empty()))
    throw input_error("--entry, --define and --compile need --from");
  if (options.shader.empty() && options.folder.empty())
    throw input_error("give a folder, as in `vkbench init my_kernel`, or --from SHADER");
  if (!options.shader.empty() && options.own_op) throw input_error("give --own-op or --from, not both");
  if (!options.defines.empty() && options.folder.find('=') != std::string::npos)
    throw input_error("give each macro a --define of its own; '{}' would be the folder", options.folder);
  const fs::path folder = options.folder.empty() ? "." : options.folder;
  Json summary{{"files", Json::array()}};
  Files files;
  std::string manifest;
  std::error_code error;
  for (const auto& [name, content] :
       options.shader.empty() ? example_files(options.own_op) : starter_files(options, folder, summary)) {
    const std::string target = (fs::path(options.folder) / name).string();
    if (fs::exists(target, error)) throw input_error("{} exists already; nothing was written", target);
    if (name.ends_with(".toml")) summary["manifest"] = manifest = target;
    files[target] = content;
  }
  fs::create_directories(folder, error);
  if (error) throw environment_error("cannot make the folder {}: {}", options.folder, error.message());

  std::string text;
  for (const auto& [target, content] : files) {
    write_file(target, content);
    summary["files"].push_back(target);
    text += "Wrote " + target + "\n";
  }
  text += fmt::format("\n{} it with: {}\n", options.shader.empty() ? "Tune" : "Correct its sizes, then tune",
                      shell_text({"vkbench", "run", "--kernel", manifest}));
  print_result(options.json ? json_document(summary) : text);
  return ExitCode::Done;
}

}  // namespace vkb
