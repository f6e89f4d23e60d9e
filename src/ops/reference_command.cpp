#include "ops/own_op.h"

#include "base/error.h"
#include "base/files.h"
#include "base/os.h"
#include "base/process.h"
#include "base/text.h"
#include "ops/tensor_files.h"

namespace vkb {
namespace {

constexpr double kTimeoutSeconds = 600;
constexpr size_t kOutputShown = 2000;

// Keys and words are identifiers, so nothing needs escaping.
std::string case_json(const OpDefinition& op, const Case& shape) {
  std::vector<std::string> fields;
  for (const CaseKey& key : op.keys) {
    const Value& value = shape.value(key.name);
    const char* quote = std::holds_alternative<std::string>(value) ? "\"" : "";
    fields.push_back(fmt::format("\"{}\": {}{}{}", key.name, quote, to_text(value), quote));
  }
  return fmt::format("{{{}}}\n", join(fields, ", "));
}

// A database may come from anyone, and opening it must not run their code.
std::vector<std::string> stored_command(const OpDefinition& op, const TemporaryFolder& folder) {
  if (environment_variable("VKBENCH_RUN_STORED_COMMANDS") != "1") {
    throw input_error(
        "the reference of {} is a command that the database holds: {}. If you trust that database, set "
        "VKBENCH_RUN_STORED_COMMANDS=1. `run --kernel FILE.toml` and `bench --kernel FILE.toml --tuned` read the "
        "manifest instead",
        op.name, join(op.command->words, " "));
  }
  std::vector<std::string> words = op.command->words;
  for (std::string& word : words) {
    const auto file = op.command->files.find(word);
    if (file == op.command->files.end()) continue;
    word = (folder.path() / std::filesystem::path(word).filename()).string();
    write_file(word, file->second);
    std::filesystem::permissions(word, std::filesystem::perms::owner_exec, std::filesystem::perm_options::add);
  }
  return words;
}

}  // namespace

std::vector<double> run_reference_command(const OpDefinition& op, const Case& shape, const Signature& tensors,
                                          const Tensors& sources) {
  const TemporaryFolder folder;
  Process::Options options{op.command->on_disk ? op.command->words : stored_command(op, folder)};
  options.command.push_back(folder.path().string());
  options.folder = (op.command->on_disk ? op.command->folder : folder.path()).string();
  write_file(folder / "case.json", case_json(op, shape));
  for (size_t i = 0; i < sources.size(); ++i) {
    write_source(tensors.sources[i], op.sources[i].ne.size(), sources[i], folder / fmt::format("src{}.npy", i));
  }

  try {
    Process process(options);
    const bool ended = process.wait(kTimeoutSeconds, [] { return false; }) == Process::Wait::Ended;
    if (!ended) throw input_error("it did not finish in {} s", kTimeoutSeconds);
    if (process.exit_code() != 0 || process.signal() != 0) {
      const std::string& output = process.received();
      throw input_error("it ended with {}\n{}", process.ending(),
                        trim(output.substr(output.size() - std::min(output.size(), kOutputShown))));
    }
    return read_result(tensors.dst, folder / "dst.npy");
  } catch (const Error& error) {
    throw input_error("the reference `{}` failed on {}: {}", join(op.command->words, " "), shape.text(), error.what());
  }
}

}  // namespace vkb
