#include "base/text.h"
#include "support/sandbox.h"

namespace vkb::test {
namespace {

class ExampleEngine : public Sandbox {
 protected:
  static std::string output_of(const std::filesystem::path& program, const Arguments& arguments) {
    const Finished finished = Child(program, arguments).wait();
    EXPECT_EQ(finished.exit_code, 0) << finished;
    return finished.out;
  }
};

TEST_F(ExampleEngine, BuildsAgainstTheInstalledPackageAndIsRightAtShapesThatWereNotTuned) {
  output_of(cmake_program(), {"--install", build_folder(), "--prefix", path("prefix"), "--component", "lookup"});
  output_of(cmake_program(), {"-S", test_file("../examples/engine"), "-B", path("build"),
                              "-DCMAKE_CXX_COMPILER=" + compiler_program().string(),
                              "-DCMAKE_PREFIX_PATH=" + path("prefix") + ";" + dependency_prefix(),
                              "-DCMAKE_BUILD_RPATH=" + dependency_prefix() + "/lib"});
  output_of(cmake_program(), {"--build", path("build")});

  const Finished tuned =
      vkbench({"run", "--budget", "1", "--precision", "f32", "--kernel", "mm_baseline,gla_baseline,loss_baseline",
               "--ranges", "--case", "MUL_MAT(m=64,n=4,k=128)", "--case",
               "GATED_LINEAR_ATTN(head_count=2,n_seq_tokens=4)", "--case", "CROSS_ENTROPY_LOSS(ne=[64,4,1,1])"});
  ASSERT_EQ(tuned.exit_code, 0) << tuned;
  ASSERT_EQ(vkbench({"export", "--stored-only", "--format", "table", "--output", path("table")}).exit_code, 0);
  set_variable("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation");
  const std::string printed = output_of(path("build/engine"), {path("table"), "layer", "5", "3", "77"});
  EXPECT_THAT(split_lines(printed),
              AllOf(SizeIs(6), Each(AllOf(HasSubstr(": right, "), HasSubstr("neighbour match")))));
}

TEST_F(ExampleEngine, ItsTimingScriptFailsATableWhoseTimesAreNotMet) {
  const Arguments quickly{"--budget", "1", "--kernel", "loss_baseline"};
  ASSERT_EQ(vkbench(Arguments{"run", "--ranges", "--case", "CROSS_ENTROPY_LOSS(ne=[64,4,1,1])"} + quickly).exit_code,
            0);
  ASSERT_EQ(vkbench({"export", "--stored-only", "--format", "table", "--output", path("table")}).exit_code, 0);
  // The real engine with its times replaced, since a CPU's are too noisy to judge.
  const auto judge = [&](const std::string& exact_us, const std::string& neighbour_us,
                         const std::string& jobs = "# Tuned, and not.\nloss 64 4\n\nloss 60 5\n") {
    write("engine", fmt::format(R"sh(#!/bin/sh
      '{}' "$@" | sed -E 's/[0-9.]+ us; the table has [0-9.]+/100 us; the table has 100/
        /\[64,4/s/100 us;/{} us;/; /neighbour/s/100 us;/{} us;/')sh",
                                (build_folder() / "bin/engine").string(), exact_us, neighbour_us));
    std::filesystem::permissions(path("engine"), std::filesystem::perms::owner_all);
    const Arguments files{vkbench_executable(), path("engine"), path("table"), write("jobs", jobs)};
    return Child(test_file("engine/try"), files + quickly).wait();
  };
  const Finished met = judge("104", "114");
  EXPECT_EQ(met.exit_code, 0) << met;
  EXPECT_THAT(met.out, AllOf(HasSubstr("1 of 1 tuned shapes"), HasSubstr("1 untuned shapes take 1.140")));
  EXPECT_EQ(judge("106", "100").exit_code, 1);
  EXPECT_EQ(judge("100", "116").exit_code, 1);
  EXPECT_EQ(judge("100", "100", "loss 60 5\n").exit_code, 1);
  EXPECT_THAT(judge("100", "100", "loss 64 4\nlos 60 5\n").err, StartsWith("los 60 5\n"));
}

TEST_F(ExampleEngine, ItsTimingScriptLooksUpAndTunesInTheClassThatWasAskedFor) {
  const Arguments only_f16{"--budget", "1", "--kernel", "mm_stream"};
  ASSERT_EQ(vkbench(Arguments{"run", "--ranges", "--case", "MUL_MAT(m=64,n=1,k=256)"} + only_f16).exit_code, 0);
  ASSERT_EQ(vkbench({"export", "--stored-only", "--format", "table", "--output", path("table")}).exit_code, 0);
  const Arguments files{vkbench_executable(), (build_folder() / "bin/engine").string(), path("table"),
                        write("jobs", "product 96 1 256\n")};
  const auto judge = [&](const Arguments& flags) {
    return Child(test_file("engine/try"), flags + files + only_f16).wait();
  };
  const Finished allowed = judge({"--f16"});
  EXPECT_THAT(allowed.out, HasSubstr("1 untuned shapes take")) << allowed;
  const Finished refused = judge({});
  EXPECT_NE(refused.exit_code, 0);
  EXPECT_THAT(refused.err, Not(HasSubstr("mm_stream")));
}

TEST_F(ExampleEngine, PkgConfigIsEnoughForACProgram) {
  output_of(cmake_program(), {"--install", build_folder(), "--prefix", path("prefix"), "--component", "lookup"});
  write("user.c",
        "#include <stdio.h>\n#include <vkbench/lookup.h>\nint main(void) { return "
        "puts(vkbench_match_name(VKBENCH_MATCH_VENDOR)) < 0; }");
  const std::string script =
      R"sh(cd "$1" && PKG_CONFIG_PATH=$(dirname "$(find . -name '*.pc')") && export PKG_CONFIG_PATH &&
      "$2" -x c -std=c99 -pedantic -Werror user.c $(pkg-config --cflags --libs vkbench_lookup) -o user &&
      export LD_LIBRARY_PATH=$PKG_CONFIG_PATH/.. && ./user && ldd "$LD_LIBRARY_PATH/libvkbench_lookup.so")sh";
  EXPECT_THAT(output_of("/bin/sh", {"-c", script, "sh", path(""), compiler_program()}),
              AllOf(StartsWith("vendor\n"), HasSubstr("libsqlite3"), Not(HasSubstr("vulkan")),
                    Not(HasSubstr("shaderc")), Not(HasSubstr("libfmt"))));
}

}  // namespace
}  // namespace vkb::test
