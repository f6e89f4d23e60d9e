#include "base/user_command.h"

#include "base/files.h"
#include "base/os.h"
#include "base/process.h"
#include "base/text.h"

namespace vkb {

void UserCommand::require_trust(const std::string& what) const {
  if (on_disk || environment_variable("VKBENCH_RUN_STORED_COMMANDS") == "1") return;
  throw input_error(
      "{} is a command that the database holds: {}. If you trust that database, set VKBENCH_RUN_STORED_COMMANDS=1. "
      "`run --kernel FILE.toml` and `bench --kernel FILE.toml --tuned` read the manifest instead",
      what, join(words, " "));
}

std::vector<std::string> UserCommand::words_within(const std::filesystem::path& scratch) const {
  std::vector<std::string> result = words;
  for (std::string& word : result) {
    const auto file = files.find(word);
    if (file == files.end()) continue;
    word = (scratch / std::filesystem::path(word).filename()).string();
    write_file(word, file->second);
    std::filesystem::permissions(word, std::filesystem::perms::owner_exec, std::filesystem::perm_options::add);
  }
  return result;
}

void run_to_end(const std::vector<std::string>& words, const std::filesystem::path& folder, double timeout_seconds) {
  constexpr size_t output_shown = 2000;
  Process process({.command = words, .folder = folder.string()});
  if (process.wait(timeout_seconds, [] { return false; }) != Process::Wait::Ended)
    throw input_error("it did not finish in {:g} s", timeout_seconds);
  if (process.exit_code() == 0 && process.signal() == 0) return;
  const std::string& output = process.received();
  throw input_error("it ended with {}\n{}", process.ending(),
                    trim(output.substr(output.size() - std::min(output.size(), output_shown))));
}

}  // namespace vkb
