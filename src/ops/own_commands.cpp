#include <thread>

#include "base/files.h"
#include "base/os.h"
#include "base/text.h"
#include "ops/own_op.h"
#include "ops/registry.h"
#include "ops/tensor_files.h"

namespace vkb {
namespace {

constexpr double kTimeoutSeconds = 600;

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

Signature write_request(const OpDefinition& op, const Case& shape, const Tensors& sources,
                        const TemporaryFolder& folder) {
  Signature tensors = find_op(shape.op()).signature(shape);
  write_file(folder / "case.json", case_json(op, shape));
  for (size_t i = 0; i < sources.size(); ++i)
    write_source(tensors.sources[i], op.sources[i].ne.size(), sources[i], folder / fmt::format("src{}.npy", i));
  return tensors;
}

template <class Read>
auto run_on(const TemporaryFolder& folder, const UserCommand& command, const char* role, const Case& shape, Read read) {
  command.require_trust(fmt::format("the {} of {}", role, shape.op()));
  std::vector<std::string> words = command.on_disk ? command.words : command.words_within(folder.path());
  words.push_back(folder.path().string());
  try {
    run_to_end(words, command.on_disk ? command.folder : folder.path(), kTimeoutSeconds);
    return read();
  } catch (const Error& error) {
    throw input_error("the {} `{}` failed on {}: {}", role, join(command.words, " "), shape.text(), error.what());
  }
}

// Files, since several workers may ask at once and any of them may be killed.
void ask_through(const std::filesystem::path& inbox, const TemporaryFolder& folder, const Case& shape) {
  std::error_code ignored;
  const auto require_inbox = [&] {
    if (std::filesystem::is_directory(inbox, ignored)) return;
    throw input_error("the reference of {} is a function of a program that has ended; run that again", shape.op());
  };
  require_inbox();
  write_file(inbox / (unique_token() + ".request"), folder.path().string());
  for (const double start = now_seconds(); !std::filesystem::exists(folder / "answer", ignored);) {
    if (now_seconds() - start > kTimeoutSeconds)
      throw input_error("the reference of {} did not answer in {} s", shape.op(), kTimeoutSeconds);
    require_inbox();
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

}  // namespace

Reference ask_reference(const OpDefinition& op, const Case& shape, const Tensors& sources) {
  const TemporaryFolder folder;
  const Signature tensors = write_request(op, shape, sources, folder);
  const auto read = [&] { return read_results(tensors, folder.path()); };
  if (op.command) return run_on(folder, *op.command, "reference", shape, read);
  ask_through(op.inbox.value_or(""), folder, shape);
  return read();
}

Tensors ask_generator(const OpDefinition& op, const Case& shape, const Draw& draw, const Tensors& drawn) {
  const TemporaryFolder folder;
  write_request(op, shape, drawn, folder);
  write_file(folder / "seed.txt", fmt::format("{}\n", draw.seed));
  return run_on(folder, op.generator.value(), "generator", shape, [&] { return read_inputs(shape, folder.path()); });
}

}  // namespace vkb
