// Shaders that crash the compiler, never end, or are too much to read.
#include <sys/stat.h>

#include <filesystem>

#include "support/faulty_sum.h"
#include "support/inline_kernel.h"
#include "support/sandbox.h"

namespace vkb::test {
namespace {

// M40 stands for 2^40 terms.
std::string doubling_macros() {
  std::string text = "#define M0 1\n";
  for (int i = 0; i < 40; ++i) text += fmt::format("#define M{1} (M{0} + M{0})\n", i, i + 1);
  return text;
}

// Takes time, and no memory.
std::string endless_lines() { return doubling_macros() + "#if M40\n#endif\n"; }

// glslang recurses once for each term.
std::string crashing_lines() {
  std::string text = "float s = 1;\nfloat deep = s";
  for (int i = 0; i < 200'000; ++i) text += "+s";
  return text + ";\n";
}

// Each line doubles a constant, up to 2^31 values.
std::string greedy_lines() {
  std::string text = "struct S0 { vec4 a; }; const S0 c0 = S0(vec4(1));\n";
  for (int i = 0; i < 29; ++i)
    text += fmt::format("struct S{1} {{ S{0} a; S{0} b; }}; const S{1} c{1} = S{1}(c{0}, c{0});\n", i, i + 1);
  return text;
}

std::string only_if_bad(const std::string& lines) { return "#if BAD\n" + lines + "#endif\n"; }

class BoundedCompiler : public Sandbox {
 protected:
  // A right SUM_ROWS kernel, with these lines in its shader.
  Arguments kernel_with(const std::string& lines, const std::string& params = "params.BAD.values = [0, 1]",
                        const std::string& op = "op = 'SUM_ROWS'") const {
    write("inline.comp", "#version 450\n" + lines + kSumRowsBody);
    const std::string pass = inline_pass("['ne[1]', 1, 1]") + "push = [{ u32 = 'ne[0]' }]";
    return {"--case", kSmallSum, "--kernel",
            write("inline.toml", fmt::format("schema = 1\nname = 'inline'\n{}\n{}{}", op, params, pass))};
  }

  void expect_one_failure(const std::string& lines, const std::string& timeout, const std::string& status,
                          const std::string& reason) {
    const Json report = vkbench_json(Arguments{"verify", "--jobs", "1", "--timeout", timeout} +
                                         kernel_with(only_if_bad(lines), "params.BAD.values = [1, 0]"),
                                     ExitCode::CheckFailed);
    EXPECT_EQ(by_parameter(report, "BAD", "status"), (std::map<int64_t, std::string>{{0, "ok"}, {1, status}}));
    EXPECT_THAT(by_parameter(report, "BAD", "reason").at(1), AllOf(HasSubstr("inline.comp"), HasSubstr(reason)));
    EXPECT_TRUE(all_descendants_end());
  }

  static std::string many_variants() {
    std::string values;
    for (int i = 1; i <= 100; ++i) values += fmt::format("{},", i);
    return "params.BAD.values = [" + values + "]";
  }
};

TEST_F(BoundedCompiler, ACrashCostsOneVariant) {
  expect_one_failure(crashing_lines(), "60s", "compile_error", "the compiler crashed");
}

TEST_F(BoundedCompiler, AnEndlessShaderCostsOneVariant) {
  expect_one_failure(endless_lines(), "3s", "timeout", "ran out of time after 3 s");
}

TEST_F(BoundedCompiler, AGreedyShaderCostsOneVariant) {
  expect_one_failure(greedy_lines(), "120s", "compile_error", "its limit is 1 GiB");
}

TEST_F(BoundedCompiler, VariantsOfAnEndlessShaderAreGivenUpOn) {
  const Json report = vkbench_json(
      Arguments{"verify", "--timeout", "50ms"} + kernel_with(only_if_bad(endless_lines()), many_variants()),
      ExitCode::CheckFailed);
  EXPECT_THAT(by_parameter(report, "BAD", "status"), AllOf(SizeIs(100), Each(testing::Pair(testing::_, "timeout"))));
  EXPECT_THAT(by_parameter(report, "BAD", "reason").at(100), HasSubstr("none compiled"));
}

TEST_F(BoundedCompiler, LaterVariantsGetLessTimeAndNonePastTheTimeLimit) {
  const Arguments kernel = kernel_with(only_if_bad(endless_lines()), many_variants());
  const auto reasons = [&](const Arguments& command) {
    const Arguments options{"--jobs", "1", "--timeout", "2s", "--budget", "3"};
    std::vector<std::string> found;
    for (auto& [value, reason] :
         by_parameter(vkbench_json(command + options + kernel, ExitCode::CheckFailed), "BAD", "reason"))
      found.push_back(reason);
    return found;
  };
  EXPECT_THAT(reasons({"verify"}), ElementsAre(HasSubstr("after 2 s"), HasSubstr("after 1 s"), HasSubstr("after 1 s")));
  EXPECT_THAT(reasons({"run", "--time-limit", "2s"}),
              ElementsAre(HasSubstr("after 2 s"), HasSubstr("none compiled"), HasSubstr("none compiled")));
}

TEST_F(BoundedCompiler, EndsWithItsParent) {
  const auto has_compiler = [] {
    const Finished found = Child("/bin/sh", {"-c",
                                             "grep -las \"$0=$VKBENCH_DB\" $(grep -las -e '--internal-compile[r]' "
                                             "/proc/[0-9]*/cmdline | sed s/cmdline/environ/) /dev/null",
                                             "VKBENCH_DB"})
                               .wait();
    return !found.out.empty();
  };
  Child verify(Arguments{"verify", "--timeout", "1h"} + kernel_with(endless_lines(), ""));
  ASSERT_TRUE(eventually(has_compiler));
  verify.kill_at_once();
  verify.wait();
  EXPECT_TRUE(all_descendants_end());
}

TEST_F(BoundedCompiler, TheWorkerIsBoundedWhenItPlansTheDefaultOfAnOwnOp) {
  const Arguments kernel =
      kernel_with(only_if_bad(endless_lines()), "params.BAD.values = [1, 0]",
                  "op = { name = 'MINE', keys = { ne = [8, 2] }, sources = [{ ne = ['ne[0]', 'ne[1]'] }], "
                  "dst = { ne = ['ne[1]'] } }");
  EXPECT_THAT(complaint({"verify", "--timeout", "4s", kernel[2], kernel[3]}),
              AllOf(HasSubstr("stands in for a reference"), HasSubstr("ran out of time after 4 s")));
  EXPECT_TRUE(all_descendants_end());
}

TEST_F(BoundedCompiler, ATimeOutLeavesTheStoredWinnerAsItIs) {
  // Slow to compile, and made the winner whatever its time.
  const Arguments kernel = kernel_with(doubling_macros() + "#if M19\n#endif\n", "");
  vkbench_json(Arguments{"run"} + kernel);
  query("UPDATE choices SET winner_id = selected_id");
  const Arguments lookup{"lookup", "--case", kSmallSum, "--db", database_file()};
  ASSERT_EQ(vkbench_json(lookup).at("kernel"), "inline");

  set_variable("VKBENCH_CACHE", path("cold"));
  vkbench_json({"verify", "--case", kSmallSum, "--kernel", "builtin", "--budget", "1"});
  const Arguments hasty{"--timeout", "1ms"};
  for (const Arguments& command : {lookup, {"bench"}, {"export", "--format", "json"}, Arguments{"verify"} + kernel}) {
    const Finished finished = vkbench(command + hasty);
    EXPECT_EQ(finished.exit_code, 1) << finished;
    EXPECT_THAT(finished.out + finished.err, HasSubstr("ran out of time")) << command[0];
  }
  EXPECT_EQ(count_rows("ranges"), 0);
  vkbench(Arguments{"run", "--force"} + kernel + hasty);
  EXPECT_EQ(count_rows("choices"), 1);
  EXPECT_EQ(count_rows("measurements WHERE status != 'ok' AND config = '{}' AND reason LIKE '%compiler%'"), 0);
  EXPECT_EQ(vkbench_json(lookup).at("kernel"), "inline");
}

TEST_F(BoundedCompiler, ReadingOfIncludesIsBounded) {
  const auto refused = [&](const std::string& lines) {
    return complaint(Arguments{"verify"} + kernel_with(lines, ""));
  };
  ASSERT_EQ(mkfifo(path("pipe").c_str(), 0600), 0);
  EXPECT_THAT(refused("#include \"pipe\"\n"), HasSubstr("it is a device or a pipe"));

  for (const char* link : {"left", "right"}) std::filesystem::create_directory_symlink(".", path(link));
  write("a.glsl", "#include \"left/b.glsl\"\n#include \"right/b.glsl\"\n");
  write("b.glsl", "#include \"left/a.glsl\"\n#include \"right/a.glsl\"\n");
  EXPECT_THAT(refused("#include \"a.glsl\"\n"),
              testing::AnyOf(HasSubstr("at most 1024 includes"), HasSubstr("symbolic links")));

  std::string absent;
  for (int i = 0; i < 2000; ++i) absent += fmt::format("#include \"{}\"\n", i);
  EXPECT_THAT(refused(absent), HasSubstr("at most 1024 includes"));

  write("big.glsl", std::string(12 << 20, ' '));
  EXPECT_THAT(refused("#include \"big.glsl\"\n#include \"left/big.glsl\"\n#include \"right/big.glsl\"\n"),
              HasSubstr("at most 32 MiB of GLSL"));
}

}  // namespace
}  // namespace vkb::test
