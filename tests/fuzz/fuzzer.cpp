// libFuzzer's entry points, for the parser that VKBENCH_PARSER names. The script `run` builds and starts this.
#include <fmt/format.h>

#include <cstdlib>

#include "../support/parsers.h"
#include "base/error.h"
#include "base/files.h"
#include "base/os.h"

namespace {

void (*read_input)(std::string_view) = nullptr;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
// Writes the samples into the corpus, which is the last argument. Without a parser's name, it lists the names.
extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  const auto name = vkb::environment_variable("VKBENCH_PARSER");
  const std::filesystem::path corpus = (*arguments)[*count - 1];
  for (const vkb::test::Parser& parser : vkb::test::all_parsers(VKBENCH_TEST_DATA)) {
    if (!name) fmt::print("{}\n", parser.name);
    if (parser.name != name) continue;
    read_input = parser.read;
    for (size_t i = 0; i < parser.samples.size() && std::filesystem::is_directory(corpus); ++i)
      vkb::write_file(corpus / fmt::format("sample-{}", i), parser.samples[i]);
  }
  if (read_input) return 0;
  if (name) fmt::print(stderr, "no parser is named {}\n", *name);
  std::exit(name ? 2 : 0);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  try {
    read_input({reinterpret_cast<const char*>(bytes), size});
  } catch (const vkb::Error& error) {
    if (error.code() != vkb::ExitCode::BadInput) throw;
  }
  return 0;
}
// NOLINTEND(readability-identifier-naming)
