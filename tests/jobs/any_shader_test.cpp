// Shaders as other projects write them: any tensors, bindings and language.
#include "base/npy.h"
#include "base/os.h"
#include "support/edited.h"
#include "support/validated.h"

namespace vkb::test {
namespace {

using Edits = std::vector<std::pair<std::string, std::string>>;

class AnyShader : public Validated {
 protected:
  void copy_in(const std::string& folder, const std::string& file, const Edits& edits = {}) const {
    write(file, edited(read_file(test_file(folder + "/" + file)), edits));
  }

  static Json variants(const Arguments& options, ExitCode code = ExitCode::Done) {
    return vkbench_json(Arguments{"verify", "--kernel"} + options, code).at("results").at(0).at("variants");
  }

  static std::string first_reason(const Arguments& options) {
    return variants(options, ExitCode::CheckFailed).at(0).at("reason");
  }

  // The example's default is right, and wrong with the bug.
  std::string reason_with_bug(const std::string& name, const std::string& shader, const std::string& shape,
                              const Edits& bug) {
    const std::string folder = "../examples/" + name;
    for (const std::string& file : {name + ".toml", shader, std::string("reference.py")}) copy_in(folder, file);
    const Arguments options{path(name + ".toml"), "--case", shape, "--budget", "1"};
    EXPECT_FALSE(vkbench_json(Arguments{"run", "--kernel"} + options).at("results").at(0).at("best").is_null());
    copy_in(folder, shader, bug);
    return first_reason(options);
  }

  std::string manifest(const std::string& shader, const std::string& op, const std::string& pass,
                       const std::string& file = "k.comp") const {
    write(file, shader);
    return write("k.toml",
                 fmt::format("schema = 1\nname = 'k'\n[op]\nname = 'K'\nkeys = {{}}\n{}\n[[pass]]\nshader = '{}'\n{}\n",
                             op, file, pass));
  }

  template <class T>
  void write_array(const std::string& name, const std::string& dtype, const std::vector<T>& values) const {
    write_npy(write(name, ""),
              {dtype, {std::ssize(values)}, {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)}});
  }

  // One invocation makes y[i] of x[i], with OFF added to the last.
  std::string elementwise(const std::string& glsl_type, const std::string& type, const std::string& value,
                          const std::string& op) const {
    return manifest(
        fmt::format(R"(#version 450
      #extension GL_EXT_shader_explicit_arithmetic_types : require
      layout(binding = 0) buffer X {{ {0} x[]; }};
      layout(binding = 1) buffer Y {{ {0} y[]; }};
      void main() {{ for (int i = 0; i < 3; ++i) y[i] = {1}; if (OFF == 1) y[2] += {0}(1); }})",
                    glsl_type, value),
        fmt::format("sources = [{{ type = '{0}', ne = [3] }}]\ndst = {{ type = '{0}', ne = [3] }}\n{1}", type, op),
        "bind = ['src0', 'dst']\ngroups = 1\n[params]\nOFF = { values = [0, 1] }");
  }

  static constexpr auto kCopy = "sources = [{ ne = [64] }]\ndst = { ne = [64] }";
};

TEST_F(AnyShader, TheHistogramExampleMayNotMissOneByte) {
  EXPECT_THAT(reason_with_bug("histogram", "histogram.comp", "HISTOGRAM(n=100001)", {{"byte < n;", "byte < n - 1;"}}),
              HasSubstr("1 of 256 elements are bad"));
}

TEST_F(AnyShader, ThePrefixSumExampleIsHeldToItsSecondResult) {
  EXPECT_THAT(reason_with_bug("prefix_sum", "prefix_sum.hlsl", "PREFIX_SUM(n=3000)",
                              {{"grand_total[0] = sum", "grand_total[0] = own"}}),
              StartsWith("dst1[0] (output) is "));
}

TEST_F(AnyShader, TheBlurExampleIsHeldToItsEdges) {
  EXPECT_THAT(
      reason_with_bug("blur", "blur.comp", "BLUR(width=40,height=9)", {{"(vec2(at) + 0.5)", "(abs(vec2(at)) + 0.5)"}}),
      AllOf(StartsWith("dst["), HasSubstr(", expected ")));
}

TEST_F(AnyShader, IntegersOfEveryWidthAreComparedExactly) {
  for (const std::string bits : {"8", "16", "32", "64"}) {
    for (const std::string sign : {"", "u"}) {
      const std::string kernel =
          elementwise(fmt::format("{}int{}_t", sign, bits), (sign.empty() ? "i" : "u") + bits, "x[i]",
                      R"(reference.command = ["sh", "-c", "cp $0/src0.npy $0/dst.npy"])");
      EXPECT_THAT(by_parameter(vkbench_json({"verify", "--kernel", kernel}, ExitCode::CheckFailed), "OFF", "status"),
                  ElementsAre(testing::Pair(0, "ok"), testing::Pair(1, "wrong")))
          << sign << bits;
    }
  }
}

TEST_F(AnyShader, DoublesAreHeldToMoreThanAFloatsPrecisionAndEvalKeepsThem) {
  const std::string copy = R"(reference.command = ["sh", "-c", "cp $0/src0.npy $0/dst.npy"])";
  EXPECT_THAT(first_reason({elementwise("double", "f64", "x[i] * 1.00000001lf", copy), "--set", "OFF=0"}),
              HasSubstr(", expected "));
  write_array<double>("in/src0.npy", "float64", {0.1, 1e-200, 1e200});
  vkbench_json({"eval", "--kernel", elementwise("double", "f64", "x[i]", copy), "--case", "K", "--inputs", path("in"),
                "--output", path("out.npy")});
  EXPECT_EQ(read_file(path("out.npy")), read_file(path("in/src0.npy")));
}

TEST_F(AnyShader, EachResultKeepsItsOwnToleranceAndMayBeInPlace) {
  const std::string kernel = manifest(
      R"(#version 450
    layout(binding = 0) buffer A { float a[]; };
    layout(binding = 1) buffer B { double b[]; };
    void main() { for (int i = 0; i < b.length(); ++i) { a[i] *= a.length(); b[i] *= BUG == 1 ? 1.00000001e-60lf : 1e-60lf; } })",
      "sources = [{ ne = [8] }, { type = 'f64', ne = [8] }]\ndst = { ne = [8] }\ndst1 = { type = 'f64', ne = [8] }\n"
      "reference.command = ['python3', 'reference.py']",
      "bind = ['src0', 'dst1']\ngroups = 1\n[params]\nBUG = { values = [0, 1] }");
  write("k.toml", "in_place = { dst = 'src0', dst1 = 'src1' }\n" + read_file(kernel));
  write("reference.py",
        "import os, sys, numpy as np\nos.chdir(sys.argv[1])\n"
        "np.save('dst', 8 * np.load('src0.npy'))\nnp.save('dst1', 1e-60 * np.load('src1.npy'))");
  EXPECT_THAT(by_parameter(vkbench_json({"run", "--kernel", kernel}), "BUG", "reason"),
              ElementsAre(testing::Pair(0, ""), testing::Pair(1, StartsWith("dst1[0]"))));
  EXPECT_EQ(vkbench_json({"lookup", "--case", "K"}).at("overwrites"), Json({"src1"}));
}

TEST_F(AnyShader, AMatrixIsGivenColumnByColumnHoweverItIsStored) {
  write_array<float>("given/src0.npy", "float32", {0});
  write_array<float>("given/dst.npy", "float32", {1, 2, 3, 4, 5, 6});
  write("given/case.txt", "K");
  for (const std::string order : {"row_major", "column_major"}) {
    const std::string kernel = manifest("#version 450\nlayout(binding = 0, " + order + R"() uniform U { mat3x2 m; };
      layout(binding = 1) buffer Y { vec2 y[]; };
      void main() { for (int i = 0; i < 3; ++i) y[i] = m[i]; })",
                                        "sources = [{ ne = [1] }]\ndst = { ne = [6] }\nreference.folders = ['given']",
                                        "bind = [{ uniform.m = [1, 2, 3, 4, 5, 6] }, 'dst']\ngroups = 1");
    EXPECT_EQ(variants({kernel}).at(0).at("status"), "ok");
  }
}

TEST_F(AnyShader, InputsComeFromAGeneratorOrAFolder) {
  write_array<uint32_t>("given/src0.npy", "uint32", {7, 8, 9});
  write("given/case.txt", "K");
  write_array<int64_t>("doubled.npy", "int64", {14, 16, 18});
  const std::string reference = "\nreference.command = ['sh', '-c', 'cp doubled.npy $0/dst.npy']";
  for (const std::string inputs :
       {"inputs.folders = ['given']", "inputs.command = ['sh', '-c', 'cp given/src0.npy $0']"})
    EXPECT_EQ(
        variants({elementwise("uint", "u32", "2 * x[i]", inputs + reference), "--set", "OFF=0"}).at(0).at("status"),
        "ok");
  write_array<int64_t>("doubled.npy", "int64", {14, -16, 18});
  EXPECT_THAT(complaint({"verify", "--kernel", path("k.toml")}),
              HasSubstr("element 1 of the expected result is no whole number that u32 holds"));
}

TEST_F(AnyShader, EveryFormIsValidAndATableCarriesItToAnEngine) {
  validate();
  const Finished tuned =
      vkbench({"run", "--kernel", test_file("kernels/every_form.toml"), "--ranges", "--cache", "cold"});
  ASSERT_EQ(tuned.exit_code, 0) << tuned;
  EXPECT_THAT(objections(tuned), IsEmpty()) << tuned;
  vkbench_json({"export", "--stored-only", "--cache", "cold", "--format", "table", "--output", path("table")});
  for (const char* width : {"20", "27"}) {
    const Finished used = Child(build_folder() / "bin/forms_user", {path("table"), width}).wait();
    EXPECT_THAT(used.out, testing::EndsWith("right\n")) << used;
    EXPECT_THAT(objections(used), IsEmpty()) << used;
  }
  const Json plan = vkbench_json({"lookup", "--table", path("table"), "--case", "EVERY_FORM(width=27)"});
  EXPECT_EQ(plan.at("passes").at(0).at("forms").at(0).at("extent"), Json({27, 2, 1}));
}

TEST_F(AnyShader, AMismatchWithTheShaderNamesTheLineAndTheCause) {
  copy_in("kernels", "every_form.comp");
  const std::vector<std::array<std::string, 3>> faults{
      {"picture =", "pictur =", "every_form.toml:21:10: unknown binding 'pictur'"},
      {"picture = \"src0\"\n", "", "gives nothing to picture, which is an image"},
      {"\"8 * width\"", "\"24 * width\"", "would have 3 channels of f32"},
      {"\"8 * width\"", "\"16 * width\"", "scaled is declared r32f, and between holds rg32f"},
      {", factor = 3", "", "gives the uniform scaling.factor no value"},
      {"{ address = \"dst\" }", "0", "result is a pointer"},
      {"[{ address = \"src1\" }]", "[{ u32 = 1 }]", "Addend has 8 bytes with its padding, and 'uniform' gives 4"},
      {"[{ image = \"between\", size = [\"width\", 2]", "[{ image = \"between\", size = [2, \"width\"]",
       "the same image wherever"},
  };
  for (const auto& [before, after, reason] : faults) {
    copy_in("kernels", "every_form.toml", {{before, after}});
    const Finished finished = vkbench({"verify", "--kernel", path("every_form.toml")});
    EXPECT_NE(finished.exit_code, 0);
    EXPECT_THAT(finished.out + finished.err, HasSubstr(reason));
  }
}

TEST_F(AnyShader, WordsAndTheShadersOwnDefinesAreSearchedAndStored) {
  write("sizes.glsl", "#define STEP \\\n  1\n#define HALF(x) (x / 2)\n");
  const std::string kernel = manifest(R"(#version 450
    #include "sizes.glsl"
    #  define VEC vec2 /* a comment
    that goes on */
    layout(binding = 0) buffer X { VEC x[]; };
    layout(binding = 1) buffer Y { VEC y[]; };
    void main() { for (int i = 0; i < 64 / VEC(0).length(); i += STEP) y[i] = x[i]; })",
                                      kCopy,
                                      "bind = ['src0', 'dst']\ngroups = 1\n[params]\nVEC = { values = ['vec2', "
                                      "'vec4'], default = 'vec4' }\nSTEP = { values = [1, 2] }");
  const Json report = vkbench_json({"run", "--kernel", kernel});
  EXPECT_THAT(by_parameter(report, "STEP", "status"), ElementsAre(testing::Pair(1, "ok"), testing::Pair(2, "wrong")));
  EXPECT_EQ(report.at("results").at(0).at("baseline").at("config").at("VEC"), "vec4");
  EXPECT_EQ(vkbench_json({"lookup", "--case", "K"}).at("config"), report.at("results").at(0).at("best").at("config"));
  EXPECT_THAT(first_reason({kernel, "--set", "VEC=vec5", "--set", "STEP=1"}), HasSubstr("error"));
  EXPECT_THAT(complaint({"verify", "--kernel", kernel, "--set", "VEC=a b"}), HasSubstr("no word"));
  vkbench_json({"replay", database_file()});
}

TEST_F(AnyShader, ACompileCommandRunsOnceForEachVariantAndNeverFromADatabase) {
  write("compile.sh", fmt::format("echo >>'{}'\nexec \"$@\"\n", path("calls")));
  const auto install_compiler = [&](const std::string& flags) {
    std::filesystem::permissions(write("bin/mycc", "#!/bin/sh\nexec glslangValidator " + flags + " \"$@\""),
                                 std::filesystem::perms::owner_all);
  };
  install_compiler("");
  set_variable("PATH", path("bin") + ":" + environment_variable("PATH").value_or(""));
  write("lib/factor.h", "#define FACTOR 1\n");
  const std::string kernel =
      manifest(R"(#include "lib/factor.h"
    [[vk::binding(0)]] StructuredBuffer<float> x;
    [[vk::binding(1)]] RWStructuredBuffer<float> y;
    [numthreads(WG, 1, 1)] void copy(uint3 id : SV_DispatchThreadID) { y[id.x] = FACTOR * x[id.x]; })",
               kCopy,
               "entry = 'copy'\nbind = ['src0', 'dst']\nthreads = 64\n"
               "compile = ['sh', 'compile.sh', 'mycc', '-V', '-D', '-S', 'comp', '-e', '{entry}', "
               "'-D{name}={value}', '-o', '{output}', '{input}']\n"
               "[params]\nWG = { values = [8, 16] }\nFACTOR = { values = [1, 2] }",
               "k.slang");
  set_variable("VKBENCH_CACHE", path("cache"));
  for (int run = 0; run < 2; ++run) {
    EXPECT_THAT(by_parameter(vkbench_json({"run", "--kernel", kernel, "--force"}), "FACTOR", "status"),
                ElementsAre(testing::Pair(1, "ok"), testing::Pair(2, "wrong")));
  }
  EXPECT_THAT(read_file(path("calls")), SizeIs(4));

  set_variable("VKBENCH_CACHE", path("other cache"));
  const Finished stored = vkbench({"bench"});
  EXPECT_THAT(stored.out + stored.err, HasSubstr("VKBENCH_RUN_STORED_COMMANDS"));
  EXPECT_THAT(read_file(path("calls")), SizeIs(4));

  install_compiler("--no-such-flag");
  set_variable("VKBENCH_RUN_STORED_COMMANDS", "1");
  EXPECT_THAT(vkbench({"bench"}).out, HasSubstr("has changed"));
  EXPECT_THAT(by_parameter(vkbench_json({"run", "--kernel", kernel}, ExitCode::CheckFailed), "FACTOR", "status"),
              Each(testing::Pair(testing::_, "compile_error")));
}

TEST_F(AnyShader, InitWritesAManifestThatTunesAnUneditedShader) {
  const std::string shader = write("theirs/scale-and-count.comp", R"(#version 450
    #define UNROLL 1
    layout(local_size_x = 16, local_size_y = 16) in;
    layout(constant_id = 3) const float BIAS = 0.25;
    layout(set = 1, binding = 0, rgba8) uniform image2D picture;
    layout(binding = 4) buffer Totals { uint bright[2]; };
    layout(binding = 2) buffer Gains { vec2 gains[]; };
    layout(binding = 0) uniform Sizes { int height; int width; };
    void main() {
      const ivec2 at = ivec2(gl_GlobalInvocationID.xy);
      if (at.x >= width || at.y >= height) return;
      const vec4 texel = imageLoad(picture, at);
      atomicAdd(bright[int(texel.r > 0.5)], 1);
      imageStore(picture, at, texel * gains[at.y * width + at.x].y + BIAS);
    })");
  EXPECT_THAT(complaint({"run", "--kernel", shader}), HasSubstr("vkbench init --from"));
  const std::string kernel = vkbench_json({"init", "--from", shader, path("mine")}).at("manifest");
  EXPECT_THAT(variants({kernel, "--case", "SCALE_AND_COUNT(width=33,height=7)", "--set", "LOCAL_SIZE_X=4,32", "--set",
                        "LOCAL_SIZE_Y=8"}),
              AllOf(SizeIs(2), Each(testing::Truly([](const Json& variant) { return variant.at("status") == "ok"; }))));
  EXPECT_THAT(read_file(kernel),
              AllOf(HasSubstr("UNROLL = { values = [1] }"), HasSubstr("clear = ["), HasSubstr("in_place = ")));
  EXPECT_THAT(complaint({"init", "--from", shader, path("mine")}), HasSubstr("exists already"));
  EXPECT_THAT(complaint({"init", "--from", write("t.comp", "#version 450\nT x; void main() {}")}),
              HasSubstr("--define"));
}

TEST_F(AnyShader, BenchOfOneManifestLeavesOtherOpsAndNoticesANewCase) {
  const auto write_kernel = [&](const std::string& name, const std::string& cases) {
    write("k.comp",
          "#version 450\nlayout(binding = 1) buffer Y { float y[]; }; void main() { y[gl_WorkGroupID.x] = 1; }");
    return write(name + ".toml", fmt::format(R"(schema = 1
      name = "{0}"
      pass = [{{ shader = "k.comp", bind = ["src0", "dst"], groups = "n" }}]
      op = {{ name = "{0}", keys.n = 1, cases = [{1}], sources = [{{ ne = [1] }}], dst.ne = ["n"], reference.command = ["sh", "ones.sh"] }})",
                                             name, cases));
  };
  write("ones.sh", R"sh(exec python3 -c "import json, numpy
numpy.save('$1/dst.npy', numpy.ones(json.load(open('$1/case.json'))['n']))")sh");
  for (const char* name : {"mine", "other"}) vkbench_json({"run", "--kernel", write_kernel(name, "'n=1'")});
  const Arguments bench{"bench", "--kernel", path("mine.toml"), "--tuned", "--restarts", "2"};
  EXPECT_THAT(vkbench_json(bench).at("results"), SizeIs(1));
  write_kernel("mine", "'n=1', 'n=2'");
  const Finished added = vkbench(bench);
  EXPECT_EQ(added.exit_code, 1);
  EXPECT_THAT(added.out, AllOf(HasSubstr("n=2"), HasSubstr("no winner is stored"))) << added;
}

}  // namespace
}  // namespace vkb::test
