#include "kernel/variants.h"
#include "ops/registry.h"
#include "support/devices.h"
#include "support/sandbox.h"

namespace vkb::test {
namespace {

constexpr std::string_view kManifest = R"(schema = 1
name = "mine"
op = "SUM_ROWS"
constraints = ["WG <= device.max_invocations"]

[params]
WG = { values = [32, 64, 256], default = 32, spec_id = 0 }
UNROLL = { values = [1, 2, 4], default = 1 }

[[pass]]
shader = "mine.comp"
bind = ["src0", "dst"]
push = [{ u32 = "ne[0]" }, { f32 = "1.0 / ne[0]" }]
groups = ["ne[1] * ne[2] * ne[3]", "1", "1"]
)";

class Manifest : public Sandbox {
 protected:
  Manifest() {
    write("mine.comp", "#include \"parts/outer.glsl\"\n");
    write("parts/outer.glsl", "#include \"inner.glsl\"\n");
    write("parts/inner.glsl", "// first\n");
  }

  KernelPtr load(std::string_view from = "", std::string_view to = "") const {
    std::string text(kManifest);
    return load_kernel(std::filesystem::path(write("mine.toml", text.replace(text.find(from), from.size(), to))));
  }
};

TEST_F(Manifest, KeepsParametersInTheOrderOfTheFile) {
  const KernelPtr kernel = load();
  ASSERT_THAT(kernel->parameters, SizeIs(2));
  EXPECT_EQ(kernel->parameters[0].name, "WG");
  EXPECT_THAT(kernel->parameters[0].values, ElementsAre(32, 64, 256));
  EXPECT_EQ(kernel->parameters[0].spec_id, 0);
  EXPECT_EQ(kernel->parameters[1].spec_id, std::nullopt);
}

TEST_F(Manifest, ItsHashCoversNestedIncludesAndNothingElse) {
  const std::string first = load()->source_hash;
  write("parts/unused.glsl", "// unrelated\n");
  EXPECT_EQ(load()->source_hash, first);
  write("parts/inner.glsl", "// second\n");
  EXPECT_NE(load()->source_hash, first);
}

TEST_F(Manifest, LoadsAgainFromItsStoredSourcesAlone) {
  const KernelPtr kernel = load();
  std::filesystem::remove_all(path("parts"));
  EXPECT_EQ(load_kernel(kernel->sources)->source_hash, kernel->source_hash);
}

TEST_F(Manifest, EveryErrorStartsWithFileLineAndColumn) {
  struct Edit {
    std::string from, to, position, complaint;
  };
  for (const Edit& edit :
       std::vector<Edit>{{"schema = 1", "schema = 2", "1:10", "schema 1, not 2"},
                         {"\"mine\"", "7", "2:8", "expected a string"},
                         {"name = \"mine\"", "", "1:1", "'name' is missing"},
                         {"SUM_ROWS", "SUM_ROW", "3:6", "did you mean SUM_ROWS?"},
                         {"constraints", "constrains", "4:1", "did you mean constraints?"},
                         {"WG <= ", "WG <= * ", "4:16", "expected a value"},
                         {"max_invocations", "max_invocation", "4:16", "did you mean device.max_invocations?"},
                         {"[params]", "[params", "6:8", "table header"},
                         {"[32, 64, 256]", "[32, 32]", "7:22", "a repeated value"},
                         {"[32, 64, 256]", "[32, 1.5]", "7:22", "expected a whole number"},
                         {"[32, 64, 256]", "[]", "7:6", "WG has no values"},
                         {"default = 32", "default = 48", "7:42", "not one of its values"},
                         {"default = 1 ", "spec_id = 0 ", "8:42", "spec_id 0 is used twice"},
                         {"UNROLL", "permute", "8:43", "already a variable of SUM_ROWS"},
                         {"[[pass]]", "[pass]", "10:1", "double brackets"},
                         {"mine.comp", "gone.comp", "11:10", "gone.comp: No such file"},
                         {"u32", "u64", "13:11", "unknown key 'u64'"},
                         {"\"ne[0]\"", "\"0 ? UNROL : 1\"", "13:17", "did you mean UNROLL?"},
                         {", \"1\", \"1\"]", "]", "14:10", "three counts"}}) {
    EXPECT_THAT(refusal([&] { Variants(load(edit.from, edit.to), parse_case("SUM_ROWS"), minimal_gpu()); }),
                AllOf(StartsWith(path("mine.toml") + ":" + edit.position + ": "), HasSubstr(edit.complaint)));
  }
}

}  // namespace
}  // namespace vkb::test
