#include "ops/registry.h"
#include "plan/planner.h"
#include "support/devices.h"
#include "support/inline_kernel.h"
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

TEST_F(Manifest, IncludesOthersAndReplacesWhatItNamesAgain) {
  load();
  write("parts/limit.toml", "include = ['../mine.toml']\nconstraints = ['WG > 32']");
  const KernelPtr kernel = load_kernel(std::filesystem::path(write("deep/er/top.toml", R"(schema = 1
name = "top"
include = ["../../mine.toml", "../../parts/limit.toml"]
params.WG = { values = [64] }
constants.UNROLL = 8)")));
  for (const KernelPtr& loaded : {kernel, load_kernel(kernel->sources)}) {
    EXPECT_EQ(loaded->name, "top");
    EXPECT_THAT(loaded->constraints, SizeIs(2));
    ASSERT_THAT(loaded->parameters, SizeIs(1));
    EXPECT_THAT(loaded->parameters[0].values, ElementsAre(64));
    EXPECT_EQ(loaded->constants.at(0).name, "UNROLL");
    ASSERT_THAT(loaded->passes, SizeIs(1));
    EXPECT_EQ(loaded->passes[0].shader, "../../mine.comp");
  }
}

TEST_F(Manifest, AnIncludeThatIsMissingOrCircularIsNamed) {
  const auto problem = [&] { return refusal([&] { load("op =", "include = ['part.toml']\nop ="); }); };
  EXPECT_THAT(problem(), AllOf(HasSubstr("mine.toml:3:12"), HasSubstr("part.toml")));
  write("part.toml", "include = ['mine.toml']");
  EXPECT_THAT(problem(), HasSubstr("part.toml:1:12: this file includes itself"));
}

TEST_F(Manifest, NamedPushConstantsTakeTheShadersOrderAndTypesAndMustAllMatch) {
  Compiler compiler;
  const auto plan = [&](const std::string& shared, const std::string& own) {
    const KernelPtr kernel = inline_kernel("push = {" + shared + "}" + inline_pass() + "push = {" + own + "}", R"(
      layout(push_constant) uniform Push { float gain; uvec2 size; int shift; };
      layout(binding = 1) buffer Y { float y; };
      void main() { y = gain + float(size.y + shift); })");
    return make_plan(Variants(kernel, parse_case("SUM_ROWS(ne=[64,6,1,1])"), minimal_gpu()), {}, compiler);
  };
  EXPECT_THAT(plan("shift = 5, gain = 2", "shift = -1, size = ['ne[0]', 'ne[1]']").plan.passes.at(0).push,
              ElementsAre(std::bit_cast<uint32_t>(2.0F), 0, 64, 6, UINT32_MAX));
  EXPECT_THAT(plan("gain = 2", "size = [1, 2]").outcome.reason, HasSubstr("the push constant shift no value"));
  EXPECT_THAT(plan("gain = 2, shift = 1", "size = 1").outcome.reason, HasSubstr("size has 2 values"));
  EXPECT_THAT(plan("gain = 2, size = [1, 2]", "shft = 1").outcome.reason, HasSubstr("did you mean shift"));
  EXPECT_THAT(refusal([&] { plan("surplus = 1", ""); }), HasSubstr("no shader has a push constant surplus"));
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
