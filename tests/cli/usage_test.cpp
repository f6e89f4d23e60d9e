#include "base/text.h"
#include "support/faulty_sum.h"
#include "support/sandbox.h"

namespace vkb::test {
namespace {

class Usage : public Sandbox {
 protected:
  static std::vector<std::string> offered(const Arguments& words) {
    return split_lines(vkbench(Arguments{"complete"} + words).out);
  }
};

TEST_F(Usage, AMistakeIsNamedBeforeAnyDriverOrDatabaseIsTouched) {
  set_variable("VK_DRIVER_FILES", path("no-driver.json"));
  const Arguments run = Arguments{"run"} + faulty_sum();
  const std::vector<std::pair<Arguments, std::string>> mistakes{
      {{}, "name a command"},
      {{"verfy"}, "did you mean verify?"},
      {{"run"}, "choose the work with --op"},
      {{"verify"}, "choose the work with --op"},
      {{"run", "--op", "MAX_SOFT"}, "did you mean SOFT_MAX?"},
      {{"verify", "--op", "SUM_ROWS,SOFTMAX"}, "did you mean SOFT_MAX?"},
      {{"ops", "--op", "SUMROWS"}, "did you mean SUM_ROWS?"},
      {{"run", "--op", ""}, "unknown op ''"},
      {{"run", "--op", "SUM_ROWS", "--suite", "quik"}, "did you mean quick?"},
      {{"run", "--op", "SUM_ROWS", "--kernel", "no_such_kernel"}, "unknown kernel 'no_such_kernel'"},
      {{"run", "--kernel", path("gone.toml")}, "gone.toml: No such file"},
      {{"run", "--op", "SOFT_MAX", "--kernel", faulty_sum_manifest()}, "no chosen kernel is for SOFT_MAX"},
      {{"run", "--case", "SUM_ROWS(permutte=1)"}, "did you mean permute?"},
      {{"run", "--case", "SUM_ROWS(type=bf16)"}, "type=bf16 is not implemented"},
      {{"run", "--case", "SUM_ROWS(ne=[2000000000,2000000000,2000000000,1])"}, "SUM_ROWS(ne=[2000000000,"},
      {{"run", "--case", "GATED_LINEAR_ATTN(n_seq_tokens=-1)"}, "n_seq_tokens must be a whole number"},
      {{"lookup"}, "--case is required"},
      {{"tune"}, "name the program after --"},
      {{"exec", "llama-bench", "-m", "model.gguf"}, "name the program after --"},
      {{"exec", "--precison", "f16", "--", "true"}, "did you mean --precision?"},
      {{"exec", "--precision", "fp16", "--", "true"}, "unknown precision 'fp16'"},
      {{"tune", "--time-limit", "soon", "--", "true"}, "'soon' is not a duration"},
      {{"profile", "--", "no-such-program"}, "cannot run no-such-program"},
      {{"capture", "--output", path("out"), "--", "true"}, "--match is required"},
      {run + Arguments{"--budgit", "3"}, "did you mean --budget?"},
      {run + Arguments{"--budget", "0"}, "--budget takes a whole number from 1"},
      {run + Arguments{"--set", "TWINS=1"}, "did you mean TWIN?"},
      {run + Arguments{"--set", "TWIN=many"}, "'many' is not a 32-bit integer"},
      {run + Arguments{"--set", "TWIN"}, "--set takes PARAM=V1,V2"},
      {run + Arguments{"--strategy", "randon"}, "did you mean random?"},
      {run + Arguments{"--precision", "fp16"}, "unknown precision 'fp16'"},
      {run + Arguments{"--cache", "hot"}, "unknown cache mode 'hot'"},
      {run + Arguments{"--time-limit", "soon"}, "'soon' is not a duration"},
      {run + Arguments{"--timeout", "0"}, "'0' is not a duration"},
      {run + Arguments{"stray"}, "unexpected argument 'stray'"}};
  for (const auto& [arguments, cause] : mistakes) EXPECT_THAT(complaint(arguments), HasSubstr(cause));
  EXPECT_FALSE(std::filesystem::exists(database_file()));
}

TEST_F(Usage, ACaseTooLargeForTheDeviceIsRefusedBeforeItIsAllocated) {
  for (const char* command : {"run", "verify"}) {
    EXPECT_THAT(complaint({command, "--case", "SUM_ROWS(ne=[1000000,1000,1,1])", "--kernel", faulty_sum_manifest()}),
                HasSubstr("is too large: src0 needs 3.725 GiB"));
  }
}

TEST_F(Usage, ASuitesCaseThatIsTooLargeIsNamedAndLeftOut) {
  const Finished finished = vkbench({"run", "--suite", "formats", "--op", "MUL_MAT", "--dry-run"});
  EXPECT_EQ(finished.exit_code, 0) << finished;
  EXPECT_THAT(finished.err, testing::ContainsRegex("Left out: MUL_MAT[^ ]*m=128256[^ ]* is too large"));
  EXPECT_THAT(finished.out, AllOf(HasSubstr("m=14336"), Not(HasSubstr("m=128256"))));
}

TEST_F(Usage, AnUnknownDeviceListsTheKnownOnes) {
  EXPECT_THAT(complaint({"run", "--op", "SUM_ROWS", "--device", "voodoo"}), HasSubstr("this machine has 0: llvmpipe"));
}

TEST_F(Usage, AMissingDriverSaysWhatToInstall) {
  set_variable("VK_DRIVER_FILES", path("no-driver.json"));
  for (const Arguments& command : {Arguments{"devices"}, {"run", "--op", "SUM_ROWS"}, {"verify", "--op", "SUM_ROWS"}}) {
    EXPECT_THAT(complaint(command, ExitCode::Environment), HasSubstr("Install your GPU's Vulkan driver"));
  }
}

TEST_F(Usage, ASelectionInWhichNothingCanRunIsNoSuccess) {
  const Arguments impossible{"--case", kSmallSum, "--kernel", test_file("kernels/lane_sum.toml"), "--set", "LANES=256"};
  EXPECT_EQ(vkbench(Arguments{"verify"} + impossible).exit_code, 1);
  EXPECT_EQ(vkbench(Arguments{"run"} + impossible).exit_code, 1);
}

TEST_F(Usage, EveryCommandHasHelpWithAnExample) {
  const std::vector<std::string> commands = offered({""});
  EXPECT_THAT(commands, SizeIs(20));
  for (const std::string& command : commands) {
    const Finished help = vkbench({command, "--help"});
    EXPECT_EQ(help.exit_code, 0);
    EXPECT_THAT(help.out, AllOf(HasSubstr(command == "exec" ? "--summary" : "--json"),
                                testing::ContainsRegex("Example:\\s+vkbench " + command + " ")));
  }
}

TEST_F(Usage, TheVersionNamesTheCommitTheCompilerAndTheFormats) {
  EXPECT_THAT(vkbench({"--version"}).out,
              testing::MatchesRegex("vkbench [0-9.]+ \\(commit ([0-9a-f]+(-dirty)?|unknown), shaderc [0-9a-f.]+, "
                                    "database schema [0-9]+, table format [0-9]+, manifest schema [0-9]+\\)\n"));
}

TEST_F(Usage, CompletesCommandsOptionsAndTheirValues) {
  EXPECT_THAT(offered({"re"}), ElementsAre("replay", "report"));
  EXPECT_THAT(offered({"run", "--force", "--time"}), ElementsAre("--time-limit", "--timeout"));
  EXPECT_THAT(offered({"run", "--cache", ""}), ElementsAre("warm", "cold"));
  EXPECT_THAT(offered({"run", "--op", "SUM_ROWS,soft"}), ElementsAre("SUM_ROWS,SOFT_MAX"));
  EXPECT_THAT(offered({"run", "--cache=c"}), ElementsAre("--cache=cold"));
  EXPECT_THAT(offered({"run", "--cache", "=", "c"}), ElementsAre("cold"));
  EXPECT_THAT(offered({"run", "--cache", "="}), ElementsAre("warm", "cold"));
  EXPECT_THAT(offered({"verify", "--kernel", "sum_t"}), ElementsAre("sum_teams"));
  EXPECT_THAT(offered({"verify", "--kernel", "builti"}), ElementsAre("builtin"));
  EXPECT_THAT(offered({"export", "--format", "g"}), UnorderedElementsAre("gbench", "github", "ggml-sql"));
  for (const Arguments& words : {Arguments{"run", "--db", ""}, {"merge", ""}, {"nonsense", "--"}, {}})
    EXPECT_THAT(offered(words), IsEmpty());
}

TEST_F(Usage, BashAsksTheProgramForCompletions) {
  const std::string script = R"sh(source "$0"; COMP_WORDS=(vkbench run --suite q --json) COMP_CWORD=3
_vkbench "$1"; echo "${COMPREPLY[@]}")sh";
  const Arguments bash{"bash", "-c", script, test_file("../scripts/completion/vkbench.bash"), vkbench_executable()};
  EXPECT_EQ(Child("/usr/bin/env", bash).wait().out, "quick\n");
}

}  // namespace
}  // namespace vkb::test
