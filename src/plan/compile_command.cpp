#include "plan/compile_command.h"

#include <algorithm>

#include "base/files.h"
#include "base/os.h"
#include "base/text.h"

namespace vkb {
namespace {

namespace fs = std::filesystem;

std::string with(std::string word, const std::string& name, const std::string& value) {
  const std::string mark = "{" + name + "}";
  for (size_t at = word.find(mark); at != std::string::npos; at = word.find(mark, at + value.size()))
    word.replace(at, mark.size(), value);
  return word;
}

// Where the files' keys start from: deep enough in `scratch` that none leaves it.
fs::path copy_sources(const CompileJob& job, const fs::path& scratch) {
  std::vector<std::string> keys = job.sources->closure(job.shader);
  for (const std::string& import : job.pass->imports)
    std::ranges::copy(job.sources->closure(import), std::back_inserter(keys));
  std::erase_if(keys, [](const std::string& key) { return key.starts_with('<'); });
  ptrdiff_t climbs = 0;
  for (const fs::path key : keys) climbs = std::max(climbs, std::count(key.begin(), key.end(), ".."));
  fs::path root = scratch;
  while (climbs-- >= 0) root /= "in";
  fs::create_directories(root);
  for (const std::string& key : keys) {
    const fs::path path = (root / fs::path(key).relative_path()).lexically_normal();
    fs::create_directories(path.parent_path());
    write_file(path, job.text_of(key));
  }
  return root;
}

std::vector<std::string> filled_in(const std::vector<std::string>& words, const CompileJob& job,
                                   const fs::path& output) {
  std::vector<std::string> result;
  for (std::string word : words) {
    for (const auto& [name, value] : job.defines) word = with(word, name, value);
    word = with(with(word, "input", fs::path(job.shader).relative_path().string()), "entry", job.entry);
    word = with(word, "output", output.string());
    if (word.find("{name}") == std::string::npos) {
      result.push_back(word);
      continue;
    }
    for (const auto& [name, value] : job.defines) result.push_back(with(with(word, "name", name), "value", value));
  }
  return result;
}

}  // namespace

void require_built_in_language(const std::string& shader) {
  for (const std::string ending : {".slang", ".wgsl", ".cl", ".metal"}) {
    if (lower(shader).ends_with(ending))
      throw input_error(
          R"(vkbench compiles GLSL and HLSL; {} needs a command, as a pass's `compile` or `init --compile`)", ending);
  }
}

void check_compile_command(const UserCommand& command) {
  for (const std::string mark : {"{input}", "{output}"}) {
    if (join(command.words, " ").find(mark) == std::string::npos) throw input_error("the command has no {}", mark);
  }
}

std::string compiler_stamp(const UserCommand& command) {
  const std::vector<std::string> folders = split_outside_brackets(environment_variable("PATH").value_or(""), ':');
  std::string stamp;
  for (const std::string& word : command.words) {
    if (command.files.contains(word)) continue;
    for (const std::string& folder :
         fs::path(word).has_parent_path() ? std::vector{command.folder.string()} : folders) {
      std::error_code error;
      const fs::path place = fs::path(folder) / word;
      const uintmax_t bytes = fs::file_size(place, error);
      if (error) continue;
      stamp += fmt::format("{} {}\n", bytes, fs::last_write_time(place, error).time_since_epoch().count());
      break;
    }
  }
  return stamp;
}

std::string stamp_key(const UserCommand& command) { return "<the compiler " + join(command.words, " ") + ">"; }

Compiled compile_by_command(const CompileJob& job, double timeout_seconds) {
  const UserCommand& command = job.pass->compile.value();
  const std::string shader = job.sources->display_path(job.shader);
  try {
    command.require_trust("the compiler of " + shader);
  } catch (const Error& error) {
    return {{Status::Skipped, error.what()}};
  }
  if (const auto stamp = job.sources->files.find(stamp_key(command));
      stamp != job.sources->files.end() && stamp->second != compiler_stamp(command))
    return {{Status::Skipped, fmt::format("the compiler of {} has changed; run its manifest again", shader)}};
  const TemporaryFolder scratch;
  std::vector<std::string> words = command.words_within(scratch.path());
  // A compiler may need what lies beside it.
  if (command.on_disk && fs::path(command.words[0]).has_parent_path())
    words[0] = (command.folder / command.words[0]).string();
  const fs::path output = scratch / "shader.spv";
  try {
    run_to_end(filled_in(words, job, output), copy_sources(job, scratch.path()), timeout_seconds);
    return {{}, spirv_words(read_file(output, kMaxFileBytes))};
  } catch (const Error& error) {
    return {{Status::CompileError, fmt::format("{}: `{}` failed: {}", shader, command.words.front(), error.what())}};
  }
}

}  // namespace vkb
