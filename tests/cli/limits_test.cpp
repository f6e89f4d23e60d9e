// Input past the limits of docs/limits.md, under a cap on memory and processor time.
#include <filesystem>

#include "support/faulty_sum.h"
#include "support/inline_kernel.h"
#include "support/sandbox.h"

namespace vkb::test {
namespace {

std::string repeated(size_t count, std::string_view pattern) {
  std::string text;
  for (size_t i = 0; i < count; ++i) text += fmt::format(fmt::runtime(pattern), i, i + 1);
  return text;
}

class Limits : public Sandbox {
 protected:
  // On the data, not the address space, of which lavapipe reserves much for each core.
  static Finished capped(const Arguments& arguments) {
    const Arguments shell{"-c", R"(ulimit -d 2000000 && ulimit -t 20 && exec "$@")", "sh", vkbench_executable()};
    return Child("/bin/sh", shell + arguments).wait();
  }

  static void expect_refusal(const Arguments& arguments, const std::string& cause) {
    const Finished finished = capped(arguments);
    EXPECT_EQ(finished.exit_code, 2) << finished;
    EXPECT_THAT(finished.err, AllOf(HasSubstr(cause), SizeIs(testing::Lt(1000))));
  }

  Arguments run_of(const std::string& manifest) {
    write("inline.comp", std::string("#version 450") + kSumRowsBody);
    const std::string pass = inline_pass("['ne[1]', 1, 1]") + "push = [{ u32 = 'ne[0]' }]";
    const std::string start = "schema = 1\nname = 'inline'\nop = 'SUM_ROWS'\n";
    return {"run", "--case", kSmallSum, "--kernel", write("a.toml", start + manifest + pass)};
  }

  const std::string huge_space_ = "[params]\n" + repeated(64, "P{} = {{ values = [1, 2, 3, 4, 5, 6, 7, 8] }}\n");
};

TEST_F(Limits, OfAManifest) {
  for (const auto& [text, cause] : std::vector<BadInput>{
           {"x = " + std::string(100'000, '['), "nested value depth"},
           {repeated(100'000, "a.") + "a = 1", "at most 4096 dots"},
           {"description = '" + std::string(1 << 20, 'x') + "'", "at most 256 KiB"},
           {"params.A.values = [" + repeated(4097, "{},") + "]", "at most 4096 values"},
           {huge_space_ + "MORE = { values = [1] }", "at most 64 parameters"},
           {"constraints = ['" + repeated(50'000, "1+") + "1']", "longer than 2000 characters"},
           {"constraints = ['" + std::string(900, '(') + "1" + std::string(900, ')') + "']", "64 levels of nesting"},
           {"constraints = ['a']\nderived = { a = 'b', b = 'a' }", "defined in terms of itself"},
           {"constraints = [1, }", "a.toml:4:"},
           {"description = é", "a.toml:4:15"}}) {
    expect_refusal(run_of(text), cause);
  }
  expect_refusal(run_of("params.A.values = [1]") + Arguments{"--set", "A=" + repeated(5000, "{},") + "0"},
                 "at most 4096 values");
}

TEST_F(Limits, DefinitionsThatEachUseTwoOthersTakeNoLongerThanAChain) {
  const std::string ladder = repeated(30, "a{1} = 'a{0} + b{0}'\nb{1} = 'a{0} - b{0}'\n");
  const Finished run = capped(run_of("constraints = ['a30 > 0']\n[derived]\na0 = 1\nb0 = 1\n" + ladder));
  EXPECT_EQ(run.exit_code, 0) << run;
}

TEST_F(Limits, AHugeSpaceIsSearchedIfItsDefaultIsLegalAndElseSkippedWithTheReason) {
  const Finished searched = capped(run_of(huge_space_) + Arguments{"--budget", "3"});
  EXPECT_EQ(searched.exit_code, 0) << searched;
  const Finished skipped = capped(run_of("constraints = ['P0 + P63 == 99']\n" + huge_space_) + Arguments{"--json"});
  EXPECT_EQ(skipped.exit_code, 1) << skipped;
  EXPECT_THAT(skipped.out, HasSubstr("too many to search without a legal default, and that needs P0 + P63 == 99"));
}

TEST_F(Limits, OfCases) {
  expect_refusal({"run", "--case", "SUM_ROWS(ne=" + std::string(100'000, '[') + ")"}, "at most 4000 characters");
  expect_refusal({"run", "--case", "SUM_ROWS(ne=[{1..2000000000},2,1,1])"}, "more than 10000 cases");
  expect_refusal({"run", "--case", "SUM_ROWS(ne=[1000000,1000000,1,1])"}, "more than any tensor can hold");
  expect_refusal({"run", "--case", "MUL_MAT(m=30000,n=30000,k=64)"}, "the largest buffer of llvmpipe");
  expect_refusal({"run", "--workload", write("list", repeated(1000, "SUM_ROWS(ne=[{{1..9999}},2,1,1])\n"))},
                 "more than 100000 cases");
}

TEST_F(Limits, OfFiles) {
  const auto huge = [&](const std::string& name, const std::string& start) {
    std::filesystem::resize_file(write(name, start), uint64_t{8} << 30);
    return path(name);
  };
  huge("inputs/src0.npy", "\x93NUMPY");
  expect_refusal({"eval", "--cpu", "--case", kSmallSum, "--inputs", path("inputs"), "--output", path("dst.npy")},
                 "larger than the limit");
  expect_refusal({"run", "--kernel", huge("a.toml", "")}, "larger than the limit");
  const Arguments run = run_of("");
  write("inline.comp", "#version 450\n#include \"huge.glsl\"\n");
  huge("huge.glsl", "");
  expect_refusal(run, "huge.glsl is larger than the limit");
  expect_refusal({"replay", huge("a.json", "{")}, "larger than the limit");
  expect_refusal({"replay", write("b.json", "{\"cache\":" + std::string(1 << 20, '['))}, "100 levels deep");
  std::string zeros = "0,";
  while (zeros.size() < 128 << 20) zeros += zeros;
  expect_refusal({"replay", write("c.json", "{\"cache\":[" + zeros)}, "more than 40000000 values");
  expect_refusal({"bench", "--import", "/dev/zero"}, "larger than the limit");
  expect_refusal({"run", "--workload", write("line", "SUM_ROWS(" + std::string(2 << 20, 'a'))}, "longer than 1 MiB");
  expect_refusal({"lookup", "--case", kSmallSum, "--table", huge("a.table", "")}, "no tuning table");
  expect_refusal({"lookup", "--case", kSmallSum, "--db", "/dev/zero"}, "--db takes a file");
}

}  // namespace
}  // namespace vkb::test
