#include "base/npy.h"
#include "ops/registry.h"
#include "plan/planner.h"
#include "support/devices.h"
#include "support/edited.h"
#include "support/sandbox.h"

namespace vkb::test {
namespace {

constexpr const char* kTripleShader = R"(#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Source { float source[]; };
layout(binding = 1) buffer Result { float result[]; };
layout(push_constant) uniform Push { uint n; };
void main() {
  for (uint i = 0; i < n; ++i) {
    // Timed runs on stale inputs would reach this, and leave a mark that fails them.
    if (source[i] > 100.0) result[n] = 0.0;
    const float value = source[i] * FACTOR;
    if (CLOBBER == 1) source[i] = 1000.0;
    result[i] = value;
  }
}
)";

class OwnOps : public Sandbox {
 protected:
  std::string write_triple(const std::string& op_keys, const std::string& kernel_keys = "", int clobber = 0) const {
    write("triple.comp", kTripleShader);
    return write("triple.toml",
                 "schema = 1\nname = 'triple'\n" + kernel_keys + "\nconstants.CLOBBER = " + std::to_string(clobber) +
                     "\nparams.FACTOR = { values = [3, 2] }\n"
                     "[[pass]]\nshader = 'triple.comp'\nbind = ['src0', 'dst']\npush = [{ u32 = 'n' }]\ngroups = 1\n"
                     "[op]\nname = 'TRIPLE'\nkeys = { n = 4 }\nsources = [{ ne = ['n'], uniform = [40, 60] }]\ndst = { "
                     "ne = ['n'] }\n" +
                     op_keys);
  }

  void write_floats(const std::string& name, const std::vector<float>& values) const {
    write_npy(write(name, ""), {"float32",
                                {std::ssize(values)},
                                {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float)}});
  }

  static std::map<int64_t, std::string> statuses(const Json& report) {
    return by_parameter(report, "FACTOR", "status");
  }

  const std::map<int64_t, std::string> only_three_{{2, "wrong"}, {3, "ok"}};
};

TEST_F(OwnOps, InitWritesAKernelThatRunsAndOverwritesNothing) {
  const std::string manifest = vkbench_json({"init", path("my kernel")}).at("manifest");
  EXPECT_EQ(vkbench({"verify", "--kernel", manifest, "--budget", "1", "--case", "SUM_ROWS"}).exit_code, 0);
  EXPECT_THAT(complaint({"init", path("my kernel")}), HasSubstr("exists already"));
}

TEST_F(OwnOps, TheRmsNormExampleIsTunedAgainstNumPyAndADatabaseRunsNoCodeUnasked) {
  if (Child("/bin/sh", {"-c", "python3 -c 'import numpy'"}).wait().exit_code != 0)
    GTEST_SKIP() << "python3 has no NumPy";
  const std::string manifest = vkbench_json({"init", "--own-op", path("op")}).at("manifest");
  const std::string shape = "RMS_NORM(n=100,rows=3)";
  const Json report = vkbench_json({"run", "--kernel", manifest, "--budget", "1", "--case", shape});
  EXPECT_EQ(report.at("results").at(0).at("best").at("verified"), "reference");
  EXPECT_EQ(vkbench_json({"lookup", "--case", shape}).at("kernel"), "rms_norm");

  const Finished exported = vkbench({"export", "--format", "table", "--output", path("table")});
  EXPECT_EQ(exported.exit_code, 0);
  EXPECT_THAT(exported.err, HasSubstr("gets no range"));
  EXPECT_THAT(complaint({"lookup", "--table", path("table"), "--case", "RMS_NROM"}),
              HasSubstr("did you mean RMS_NORM"));

  std::filesystem::remove_all(path("op"));
  write_floats("in/src0.npy", {3, -3});
  write_floats("in/src1.npy", {2, 5});
  const Arguments evaluate{"eval",     "--cpu",    "--case",   "RMS_NORM(n=2,eps=0)",
                           "--inputs", path("in"), "--output", path("out.npy")};
  EXPECT_THAT(complaint(evaluate), HasSubstr("VKBENCH_RUN_STORED_COMMANDS=1"));
  set_variable("VKBENCH_RUN_STORED_COMMANDS", "1");
  ASSERT_EQ(vkbench(evaluate).exit_code, 0);
  write_floats("expected.npy", {2, -5});
  EXPECT_EQ(read_npy(path("out.npy")).data, read_npy(path("expected.npy")).data);
}

TEST_F(OwnOps, FilesServeAsTheReference) {
  write("given/case.txt", "n=3\r\n");
  write_floats("given/src0.npy", {1, 2, -4});
  write_floats("given/dst.npy", {3, 6, -12});
  const Arguments verify{"verify", "--kernel", write_triple("reference.folders = ['given']")};
  EXPECT_EQ(statuses(vkbench_json(verify, ExitCode::CheckFailed)), only_three_);
  EXPECT_THAT(complaint(verify + Arguments{"--case", "TRIPLE(n=5)"}), HasSubstr("no folder of the inputs"));
  write_floats("given/dst.npy", {3, 6});
  EXPECT_THAT(complaint(verify), AllOf(HasSubstr("dst.npy has the shape [2]"), HasSubstr("needs [3]")));
}

TEST_F(OwnOps, WithoutAReferenceEveryOutputSaysThatTheCheckIsWeaker) {
  const Arguments run{"run", "--kernel", write_triple("")};
  const Json report = vkbench_json(run);
  EXPECT_EQ(statuses(report), only_three_);
  EXPECT_EQ(report.at("results").at(0).at("best").at("verified"), "default");
  for (const Arguments& command : {run, {"verify", run[1], run[2]}, {"lookup", "--case", "TRIPLE"}})
    EXPECT_THAT(vkbench(command).out, HasSubstr("weaker")) << command[0];
  EXPECT_THAT(vkbench({"bench", "--label", "one", "--restarts", "1"}).out, HasSubstr("only against the default"));
  EXPECT_THAT(vkbench({"export", "--format", "csv"}).out, HasSubstr("\"default\""));
  ASSERT_EQ(vkbench({"export", "--format", "table", "--output", path("table")}).exit_code, 0);
  const Json served = vkbench_json({"lookup", "--table", path("table"), "--case", "TRIPLE(n=7)"});
  EXPECT_EQ(served.at("verified"), "default");
  EXPECT_EQ(served.at("passes").at(0).at("push"), Json({7}));
}

TEST_F(OwnOps, AKernelThatUpdatesItsInputGetsItRestoredForEveryRun) {
  const auto status_of = [&](const std::string& keys, int clobber, const std::string& cache) {
    const Json report =
        vkbench_json({"run", "--kernel", write_triple("", keys, clobber), "--cache", cache, "--set", "FACTOR=3"});
    return by_parameter(report, "FACTOR", "status").at(3);
  };
  EXPECT_EQ(status_of("in_place = 'src0'", 0, "warm"), "ok");
  EXPECT_EQ(status_of("overwrites = ['src0']", 1, "cold"), "ok");
  EXPECT_EQ(vkbench_json({"lookup", "--case", "TRIPLE"}).at("in_place"), "src0");
  EXPECT_THAT(vkbench({"verify", "--kernel", write_triple("", "", 1)}).out, HasSubstr("it changed its input src0"));
}

TEST_F(OwnOps, AChangedReferenceScriptMakesTheResultsStale) {
  write("same.sh", "cp \"$1/src0.npy\" \"$1/dst.npy\"\n");
  const Arguments run{"run", "--kernel", write_triple("reference.command = ['sh', '" + path("same.sh") + "']"), "--set",
                      "FACTOR=1"};
  ASSERT_EQ(vkbench(run).exit_code, 0);
  write("same.sh", "echo no such module >&2; exit 4\n");
  const Finished finished = vkbench(run);
  EXPECT_EQ(finished.exit_code, 2);
  EXPECT_THAT(finished.err, AllOf(HasSubstr("same.sh of triple changed"), HasSubstr("exit code 4\nno such module")));
}

TEST_F(OwnOps, AManifestOfSchema1StillRuns) {
  const Json report = vkbench_json({"verify", "--kernel", test_file("data/manifest-1/kernel.toml")});
  EXPECT_THAT(report.at("results"), SizeIs(2));
  EXPECT_THAT(by_parameter(report, "WG", "status"), ElementsAre(testing::Pair(32, "ok"), testing::Pair(64, "ok")));
}

TEST_F(OwnOps, AFaultInTheDefinitionNamesItsPlace) {
  for (const auto& [keys, problem] :
       std::vector<BadInput>{{"refrence = {}", "triple.toml:16:1: unknown key 'refrence'; did you mean reference?"},
                             {"flops = '2 * m'", "triple.toml:16:9: in \"2 * m\": unknown name 'm'"},
                             {"cases = ['nn=3']", "triple.toml:16:10: unknown TRIPLE key 'nn'"},
                             {"tolerance.nmse = 2", "triple.toml:16:18: expected a number from 0"},
                             {"constraints = ['n > 4']", "TRIPLE needs n > 4"},
                             {"reference.folders = ['absent']", "triple.toml:16:22: cannot read"}}) {
    EXPECT_THAT(complaint({"verify", "--kernel", write_triple(keys)}), HasSubstr(problem));
  }
  EXPECT_THAT(complaint({"verify", "--kernel", write_triple("", "in_place = 'src3'")}),
              HasSubstr("unknown source 'src3'"));
}

TEST_F(OwnOps, AThreadPastTheEndIsCaughtThoughItPassesThePoisonOn) {
  for (const char* value : {"source[n] * 3.0", "source[n]", "result[n] * FACTOR", "result[n] + source[n]"}) {
    const std::string manifest = write_triple("");
    std::string shader = kTripleShader;
    write("triple.comp", shader.insert(shader.rfind('}'), fmt::format("result[n] = {};", value)));
    EXPECT_THAT(vkbench({"verify", "--kernel", manifest, "--set", "FACTOR=3"}).out, HasSubstr("past the end of dst"))
        << value;
  }
}

TEST_F(OwnOps, OneHalfTooManyIsCaughtAtAnOddLength) {
  write("half.comp", R"(/* See https://example.org/#halves */ # version 450
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
layout(local_size_x = 1) in;
layout(binding = 0) readonly buffer Source { float16_t source[]; };
layout(binding = 1) buffer Result { float16_t result[]; };
void main() { result[gl_WorkGroupID.x] = source[gl_WorkGroupID.x] * 3.0hf; })");
  for (const char* aliasing : {"", "in_place = 'src0'"}) {
    const std::string manifest = write("half.toml", aliasing + std::string(R"(
schema = 1
name = 'half'
params.OVER = { values = [0, 1] }
pass = [{ shader = 'half.comp', bind = ['src0', 'dst'], groups = 'n + OVER' }]
op = { name = 'HALF', keys.n = 5, sources = [{ ne = ['n'], type = 'f16' }], dst = { ne = ['n'], type = 'f16' } })"));
    EXPECT_THAT(by_parameter(vkbench_json({"verify", "--kernel", manifest}, ExitCode::CheckFailed), "OVER", "reason"),
                ElementsAre(testing::Pair(0, ""), testing::Pair(1, HasSubstr("must not be written"))));
  }
}

TEST_F(OwnOps, AWriteBetweenRowsIsCaughtThoughItPassesThePoisonOn) {
  write("one.comp", R"(#version 450
layout(local_size_x = 1) in;
layout(binding = 0) readonly buffer Source { float source[]; };
layout(binding = 1) buffer Result { float result[]; };
void main() { result[gl_WorkGroupID.x] = source[gl_WorkGroupID.x] * 1e-30 + 1.0; })");
  const std::string manifest = write("one.toml", R"(schema = 1
name = 'one'
op = 'SOFT_MAX'
pass = [{ shader = 'one.comp', bind = ['src0', 'dst'], groups = 3 }])");
  EXPECT_THAT(vkbench({"verify", "--kernel", manifest, "--case", "SOFT_MAX(ne=[1,2,1,1],row_pad=1)"}).out,
              HasSubstr("dst[1] (output) is nan, and must not be written"));
}

TEST_F(OwnOps, FinalistsMeetEachSizeOfAListAndASkippedNeighbourIsNamed) {
  write("copy.comp", R"(#version 450
layout(local_size_x = 1) in;
layout(binding = 0) readonly buffer Source { float source[]; };
layout(binding = 1) buffer Result { float result[]; };
void main() { result[gl_WorkGroupID.x] = source[gl_WorkGroupID.x]; })");
  const std::string manifest = write("copy.toml", R"(schema = 1
name = 'copy'
params.UNROL = { values = [1] }
pass = [{ shader = 'copy.comp', bind = ['src0', 'dst'], groups = 'ne[0] * 2' }]
[op]
name = 'COPY'
keys = { ne = [4, 2] }
sources = [{ ne = ['ne[0]', 'ne[1]'] }]
dst = { ne = ['ne[0]', 'ne[1]'] }
reference.command = ['sh', 'copy.sh'])");
  const std::string copy = R"(cp "$1/src0.npy" "$1/dst.npy")";
  write("copy.sh", copy);
  const Finished rejected = vkbench({"run", "--kernel", manifest});
  EXPECT_EQ(rejected.exit_code, 1);
  EXPECT_THAT(rejected.out, HasSubstr("neighbouring shape COPY(ne=[4,3])"));
  EXPECT_THAT(rejected.err, HasSubstr("copy.toml:3:16: nothing uses the parameter UNROL"));
  EXPECT_THAT(vkbench({"run", "--kernel", manifest, "--force"}).out, HasSubstr("in an earlier run; it stands until"));
  write("copy.sh", R"(grep -q '4, *2' "$1/case.json" && )" + copy);
  EXPECT_THAT(vkbench({"run", "--kernel", manifest}).err, HasSubstr("nothing was checked at the neighbouring shape"));
}

TEST_F(OwnOps, AKeyThatNoCaseCouldHoldIsRefusedWhereItStands) {
  for (const BadInput& bad : std::vector<BadInput>{{"act = ['ReLU', 'SiLU']", "a.toml:5:24: write relu"},
                                                   {"shift = -1", "a.toml:5:25: a whole number"}}) {
    const std::string manifest =
        write("a.toml", "schema = 1\nname = 'a'\n[op]\nname = 'A'\nkeys = { n = 4, " + bad.text + " }");
    EXPECT_THAT(complaint({"verify", "--kernel", manifest}), HasSubstr(bad.complaint));
  }
}

TEST_F(OwnOps, MistakesInAKernelHaveAPlace) {
  for (const BadInput& bad :
       std::vector<BadInput>{{"in_place = 'src3'", "triple.toml:3:12: unknown source"},
                             {"params.n = { values = [1] }", "triple.toml:3:12"},
                             {"precision = 'fp16'", "triple.toml:3:13: unknown precision 'fp16'; did you mean f16"}}) {
    EXPECT_THAT(complaint({"verify", "--kernel", write_triple("", bad.text)}), HasSubstr(bad.complaint));
  }
}

TEST_F(OwnOps, AShaderWithoutAVersionForComputeLeavesTheJsonWhole) {
  write("same.sh", R"(cp "$1/src0.npy" "$1/dst.npy")");
  const std::string manifest = write_triple("reference.command = ['sh', 'same.sh']");
  for (const char* start : {"", "// #version 450\n", "#version 110\n"}) {
    write("triple.comp", std::string(start) + "void main() {}");
    const Json report = vkbench_json({"verify", "--kernel", manifest}, ExitCode::CheckFailed);
    EXPECT_THAT(by_parameter(report, "FACTOR", "reason").at(3), HasSubstr("triple.comp:1:1: error: GLSL must start"));
  }
}

using NameClash = Sandbox;

TEST_F(NameClash, AUsersOpGoesOnWorkingBesideABuiltInOneOfItsName) {
  write("twice.comp", R"(#version 450
layout(local_size_x = 1) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };
void main() { y[gl_WorkGroupID.x] = 2 * x[gl_WorkGroupID.x]; })");
  const std::string manifest = write("twice.toml", R"(schema = 1
name = "twice"
op = { name = "SUM_ROWS", keys = { n = 8 }, sources = [{ ne = ["n"] }], dst = { ne = ["n"] } }
pass = [{ shader = "twice.comp", bind = ["src0", "dst"], groups = ["n", "1", "1"] }])");
  const std::string builtin = "SUM_ROWS(ne=[64,6,1,1])";
  EXPECT_EQ(vkbench_json({"run", "--kernel", manifest}).at("results").at(0).at("case"), "SUM_ROWS(n=8)");
  ASSERT_EQ(vkbench({"run", "--case", builtin, "--kernel", "sum_baseline", "--budget", "1"}).exit_code, 0);
  ASSERT_EQ(vkbench({"export", "--format", "table", "--output", path("table")}).exit_code, 0);
  for (const Arguments& source : {Arguments{}, Arguments{"--table", path("table")}}) {
    for (const auto& [shape, kernel] : {std::pair<std::string, std::string>("SUM_ROWS(n=8)", "twice"),
                                        {"SUM_ROWS(n=9)", "twice"},
                                        {builtin, "sum_baseline"}})
      EXPECT_EQ(vkbench_json(Arguments{"lookup", "--case", shape} + source).at("kernel"), kernel) << shape;
  }
  EXPECT_THAT(vkbench_json({"bench", "--restarts", "1"}).at("results"), SizeIs(2));
  EXPECT_EQ(vkbench_json({"report", "--output", path("report.html")}).at("cases"), 2);
  EXPECT_THAT(vkbench_json({"bench", "--restarts", "1", "--op", "SUM_ROWS"}).at("results"), SizeIs(2));
  EXPECT_EQ(vkbench_json({"run", "--op", "SUM_ROWS", "--dry-run"}).at("spaces").at(0).at("kernel"), "sum_baseline");

  // Its keys are now those of the built-in op too.
  set_variable("VKBENCH_DB", path("overlapping.db"));
  vkbench_json({"run", "--kernel",
                write("twice.toml", edited(read_file(manifest), {{"n = 8", "ne = [8, 1, 1, 1]"},
                                                                 {"\"n\"", "'ne[0]'"},
                                                                 {"\"n\"", "'ne[0]'"},
                                                                 {"\"n\"", "'ne[0]'"}}))});
  EXPECT_EQ(vkbench_json({"lookup", "--case", "SUM_ROWS(ne=[8,1,1,1])"}).at("kernel"), "twice");
}

TEST_F(NameClash, AManifestKeepsANameThatItsOpHasGainedAsAKey) {
  write("half_product.comp", read_file(test_file("kernels/half_product.comp")));
  const std::string manifest = edited(read_file(test_file("kernels/half_product.toml")),
                                      {{"groups = \"m\"", "groups = 'm + add - 3'\n[derived]\nadd = '3'"}});
  const Json report =
      vkbench_json({"run", "--dry-run", "--case", "MUL_MAT(m=8,n=1,k=64)", "--kernel", write("old.toml", manifest)});
  EXPECT_EQ(report.at("spaces").at(0).at("legal"), 1);
  const Variants variants(load_kernel(path("old.toml")), parse_case("MUL_MAT(m=8,n=1,k=64)"), minimal_gpu());
  Compiler compiler;
  EXPECT_EQ(make_plan(variants, {}, compiler).plan.passes.at(0).groups[0], 8U);
}

}  // namespace
}  // namespace vkb::test
