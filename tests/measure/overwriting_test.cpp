// No command writes over a file that it reads.
#include <filesystem>

#include "base/npy.h"
#include "support/faulty_sum.h"
#include "support/sandbox.h"

namespace vkb::test {
namespace {

class Overwriting : public Sandbox {
 protected:
  Overwriting() {
    for (const char* name : {"in/src0.npy", "given/src0.npy", "given/dst.npy"})
      write_npy(write(name, ""), {"float32", {4}, std::string(16, '\0')});
    write("given/case.txt", "n=4");
    write("reference.py", "");
    write("body.glsl", "void main() { result[0] = 0; }");
    write("copy.comp",
          "#version 450\nlayout(binding = 0) buffer Result { float result[]; };\n#include \"body.glsl\"\n");
  }

  Arguments own_op(const std::string& reference) const {
    write("op.toml", "name = 'COPY'\nkeys = { n = 4 }\nsources = [{ ne = ['n'] }]\ndst = { ne = ['n'] }\n" + reference);
    return {
        "--case", "COPY", "--kernel",
        write("copy.toml",
              "schema = 1\nname = 'copy'\nop = 'op.toml'\n[[pass]]\nshader = 'copy.comp'\nbind = ['dst']\ngroups = 1")};
  }

  // The command ends in the option that takes `output`.
  static void expect_kept(const Arguments& command, const std::string& input, const std::string& output) {
    const std::string before = read_file(input);
    EXPECT_THAT(complaint(command + Arguments{output}), HasSubstr(output + " is the same file as " + input));
    EXPECT_EQ(read_file(input), before);
  }

  void expect_kept_under_any_name(const Arguments& command, const std::string& input) const {
    std::filesystem::create_symlink(input, path("soft"));
    std::filesystem::create_hard_link(input, path("hard"));
    for (const std::string& name : {input, path("soft"), path("hard"), path("in/.././soft")})
      expect_kept(command, input, name);
    for (const char* link : {"soft", "hard"}) std::filesystem::remove(path(link));
  }
};

TEST_F(Overwriting, EvalKeepsItsTensors) {
  const Arguments eval{"eval", "--case", "SUM_ROWS(ne=[4,1,1,1])", "--inputs", path("in")};
  expect_kept_under_any_name(eval + Arguments{"--cpu", "--output"}, path("in/src0.npy"));
  expect_kept_under_any_name(eval + Arguments{"--output"}, path("in/src0.npy"));
  // An earlier result beside them is no input.
  for (int i = 0; i < 2; ++i) vkbench_json(eval + Arguments{"--output", path("in/dst.npy")});
}

TEST_F(Overwriting, EvalKeepsEveryFileOfAKernelAndItsReference) {
  const Arguments eval{"eval", "--inputs", path("in")};
  for (const char* name :
       {"copy.toml", "op.toml", "copy.comp", "body.glsl", "given/case.txt", "given/src0.npy", "given/dst.npy"})
    expect_kept(eval + own_op("reference.folders = ['given']") + Arguments{"--output"}, path(name), path(name));
  expect_kept_under_any_name(eval + own_op("reference.command = ['python3', 'reference.py']") + Arguments{"--output"},
                             path("reference.py"));
}

TEST_F(Overwriting, TheFoldersOfAStoredOpAreKept) {
  vkbench(Arguments{"run"} + own_op("reference.folders = ['given']"));
  expect_kept({"export", "--format", "table", "--output"}, path("given/dst.npy"), path("given/dst.npy"));
}

TEST_F(Overwriting, ADatabaseIsNoOutputExceptOfMerge) {
  vkbench_json(Arguments{"run"} + faulty_sum());
  for (const Arguments& command : {Arguments{"report"},
                                   {"export", "--format", "table"},
                                   {"eval", "--case", "SUM_ROWS(ne=[4,1,1,1])", "--inputs", path("in")}})
    expect_kept_under_any_name(command + Arguments{"--output"}, database_file());

  const size_t rows = count_rows("measurements");
  EXPECT_EQ(vkbench_json({"merge", "--output", database_file(), database_file()}).at("new_runs"), 0);
  EXPECT_EQ(count_rows("measurements"), rows);
}

// SQLite takes an empty file for a new database.
TEST_F(Overwriting, AnEmptyInputDoesNotBecomeTheDatabase) {
  const std::string empty = write("body.glsl", "");
  expect_kept(Arguments{"run"} + own_op("") + Arguments{"--db"}, empty, empty);
  expect_kept(Arguments{"bench", "--workload", empty} + faulty_sum() + Arguments{"--db"}, empty, empty);
  expect_kept({"report", "--db", empty, "--output"}, empty, empty);
}

}  // namespace
}  // namespace vkb::test
