#include "jobs/engine/guest.h"

#include <csignal>

#include "jobs/engine/targets.h"
#include "layer/recogniser.h"
#include "ops/registry.h"
#include "support/devices.h"
#include "support/faulty_sum.h"
#include "support/sandbox.h"

namespace vkb::test {
namespace {

using Guest = Sandbox;

TEST_F(Guest, ExecPassesOnStreamsArgumentsAndEndings) {
  const Finished finished =
      vkbench({"exec", "--", "sh", "-c", "echo \"$0 $1\"; echo aside >&2; exit 7", "--json", "--"});
  EXPECT_EQ(finished.out, "--json --\n");
  EXPECT_THAT(finished.err, AllOf(HasSubstr("nothing is tuned"), HasSubstr("aside")));
  EXPECT_EQ(finished.exit_code, 7);
  EXPECT_EQ(vkbench({"exec", "--", "sh", "-c", "kill -PIPE $$"}).signal, SIGPIPE);
  EXPECT_FALSE(std::filesystem::exists(database_file()));
}

TEST_F(Guest, ExecRunsTheProgramDespiteADamagedDatabase) {
  write("results.db", std::string(4096, 'x'));
  const Finished finished = vkbench({"exec", "--summary", path("summary.json"), "--", "echo", "ran"});
  EXPECT_EQ(finished.out, "ran\n");
  EXPECT_THAT(finished.err, HasSubstr("stored winners are not used"));
  EXPECT_EQ(Json::parse(read_file(path("summary.json"))).at("substituted"), 0);
  EXPECT_THAT(complaint({"exec", "--table", path("summary.json"), "--summary", path("summary.json"), "--", "true"}),
              HasSubstr("summary.json"));
}

TEST_F(Guest, NoSummaryOrTraceReplacesTheProgramsFiles) {
  const std::string model = write("model.gguf", "GGUF");
  const std::string settings = write("settings.json", "{}");
  for (const Arguments& start : {Arguments{"exec", "--summary"}, {"profile", "--trace"}}) {
    EXPECT_THAT(complaint(start + Arguments{model, "--", "true"}), HasSubstr("is no JSON"));
    for (const std::string& word : {settings, "--config=" + settings})
      EXPECT_THAT(complaint(start + Arguments{settings, "--", "true", word}), HasSubstr("a file of the command's"));
  }
  EXPECT_EQ(read_file(model) + read_file(settings), "GGUF{}");
  EXPECT_EQ(vkbench({"exec", "--summary", settings, "--", "true"}).exit_code, 0);
}

TEST_F(Guest, RulesPastTheirLimitAreRefused) {
  const std::string rules = write("rules.toml", std::string((256 << 10) + 1, '#'));
  EXPECT_THAT(refusal([&] { layer::read_rules(rules); }), HasSubstr("limit of 256 KiB"));
}

TEST_F(Guest, AProgramWithoutShadersIsNamedAndItsOutputIsNoResult) {
  const Finished finished = vkbench({"profile", "--json", "--", "echo", "hello"});
  EXPECT_EQ(finished.exit_code, 1);
  EXPECT_THAT(Json::parse(finished.out).at("dispatches"), IsEmpty());
  EXPECT_THAT(finished.err, AllOf(HasSubstr("hello"), HasSubstr("echo opened no Vulkan device")));
  EXPECT_THAT(complaint({"tune", "--", "false"}, ExitCode::CheckFailed), HasSubstr("false ended with exit code 1"));
}

TEST_F(Guest, AProgramWithoutNamesIsProfiledInItsChildProcesses) {
  const Json profile =
      vkbench_json(Arguments{"profile", "--", vkbench_executable(), "run", "--budget", "1"} + faulty_sum());
  ASSERT_THAT(profile.at("dispatches"), Not(IsEmpty()));
  EXPECT_THAT(profile.at("dispatches")[0].at("name").get<std::string>(), StartsWith("main_"));
  EXPECT_TRUE(profile.at("dispatches")[0].at("case").is_null());
}

TEST_F(Guest, TheLineToCopyGivesAShellTheSameWords) {
  const std::string line = shell_text({"printf", "[%s]", "a b", "", "it's", "$HOME;*"});
  EXPECT_EQ(Child("/bin/sh", {"-c", line}).wait().out, "[a b][][it's][$HOME;*]");
}

TEST(Targets, OneStandsForItsNeighboursAndCompanionsFillTheGaps) {
  const auto row = [](int tokens, int add, double median_us) {
    const Case shape = parse_case(fmt::format("MUL_MAT(m=256,n={},k=256,add={})", tokens, add));
    return ProfileRow{{}, "", shape.text(), {}, 1, median_us, Precision::F32, "n", {"n"}, shape};
  };
  const auto counts_of = [](const std::vector<Target>& targets) {
    IntList counts;
    for (const Target& target : targets)
      counts.push_back(target.question.shape.integer("n") + 1000 * target.question.shape.integer("add"));
    return counts;
  };
  const auto observed = observed_targets({row(1, 1, 9), row(40, 0, 6), row(50, 0, 5), row(2, 0, 1)}, minimal_gpu(), {});
  EXPECT_THAT(counts_of(observed), ElementsAre(40, 1001, 2));
  EXPECT_THAT(counts_of(companion_targets(observed, minimal_gpu(), {1, 8, 32})), ElementsAre(1, 8));
  EXPECT_THAT(range_keys(observed[0]), ElementsAre("n"));
  EXPECT_THAT(range_keys(observed[1]), IsEmpty());

  std::vector<Gain> gains{{row(50, 0, 5)}, {row(40, 0, 6), "winner", 2, true}, {row(2, 0, 1)}, {row(45, 0, 1)}};
  gains[3].row.name = "another shader";
  for (const Target& target : observed) lend_gains(target, gains);
  EXPECT_TRUE(gains[0].is_covered && gains[0].ratio == 2 && gains[0].row.shape->integer("n") == 50);
  EXPECT_FALSE(gains[2].is_covered || gains[3].is_covered);
}

TEST(EngineRules, OnlyTheStridesOfAbsentAddendsAreCleared) {
  const layer::Rules rules = layer::read_rules("");
  const auto cleared = [&](uint32_t words) {
    layer::Dispatch dispatch;
    dispatch.shader = std::make_shared<layer::Shader>();
    dispatch.shader->name = "multi_add_rms_f32_8";
    dispatch.shader->constant_values = {9};
    dispatch.shader->push_bytes = 4 * words;
    dispatch.push.fill(1);
    layer::Recogniser(rules, {}).recognise(dispatch, nullptr);
    layer::clear_unread_push(dispatch);
    std::vector<size_t> zeros;
    for (size_t i = 0; i < dispatch.push.size(); ++i) {
      if (dispatch.push[i] == 0) zeros.push_back(i);
    }
    return zeros;
  };
  // After the shape, and the strides of nine sources and the result.
  EXPECT_THAT(cleared(53), ElementsAre(44, 45, 46, 47, 48, 49, 50, 51));
  EXPECT_THAT(cleared(54), IsEmpty());
}

TEST(EngineRules, AGateAndARotationAreKnownInEitherVersion) {
  const layer::Rules rules = layer::read_rules("");
  const auto case_of = [&](const char* name, uint32_t bindings, const std::vector<uint32_t>& push) {
    layer::Dispatch dispatch;
    dispatch.shader = std::make_shared<layer::Shader>();
    dispatch.shader->name = name;
    dispatch.shader->binding_count = bindings;
    dispatch.shader->push_bytes = static_cast<uint32_t>(4 * push.size());
    dispatch.ranges.resize(bindings);
    std::ranges::copy(push, dispatch.push.begin());
    return layer::Recogniser(rules, {}).recognise(dispatch, nullptr)->case_text;
  };
  const std::string gate = case_of("swiglu_f32", 3, {96, 32, 32, 2, 0, 0, 32, 96, 96, 3, 1, 32, 96, 96, 3, 1});
  EXPECT_THAT(gate, StartsWith("GLU(type=f32,ne_a=[32,3,1,1],"));
  std::vector<uint32_t> strided{96, 32, 32, 2, 0, 0, 1, 32, 96, 96, 1, 32, 96, 96, 1, 32, 96, 96, 3, 1};
  strided.resize(27);
  EXPECT_EQ(case_of("swiglu_f32", 3, strided), gate);
  strided[11] = 64;
  EXPECT_EQ(case_of("swiglu_f32", 3, strided), "") << "the second source's rows have gaps";

  const auto one = std::bit_cast<uint32_t>(1.0F);
  std::vector<uint32_t> rope{2, 4, 64, one, std::bit_cast<uint32_t>(1e4F), 0, one};
  rope.resize(18);
  rope.insert(rope.end(), {64, 4, 1, 64, 256, 256, 64, 256, 256, 0, 0});
  const std::string rotation = case_of("rope_neox_f32", 5, rope);
  EXPECT_THAT(rotation, StartsWith("ROPE(type=f32,ne_a=[64,4,1,1],n_dims=64,mode=2,"));
  rope.insert(rope.begin() + 3, 0);
  EXPECT_EQ(case_of("rope_neox_f32", 5, rope), rotation);
  rope[3] = 16;
  EXPECT_EQ(case_of("rope_neox_f32", 5, rope), "") << "it starts further along";
}

#ifdef __GLIBCXX__
TEST(EngineRules, NoPatternTakesExponentialTime) {
  layer::Rules rules;
  rules.add("[shader.s]\nname = '(?:a|a)*b'\nbindings = ['a', 'b']\nadds_up = '1'", "my.toml");
  EXPECT_FALSE(std::regex_match(std::string(100, 'a'), rules.shaders.at(0).name));
  EXPECT_TRUE(std::regex_match(std::string(100, 'a') + "b", rules.shaders.at(0).name));
}
#endif

TEST(EngineRules, AMistakeIsNamedWithItsPlace) {
  const std::string rule = "[shader.s]\nbindings = ['a', 'b']\n";
  const std::vector<BadInput> mistakes{{"[shader", "my.toml:1"},
                                       {rule + "name = 'x'\nadds_upp = '1'", "did you mean adds_up?"},
                                       {rule + "name = '('", "no regular expression"},
                                       {rule + "name = '(x)'", "'captures' must name each group"},
                                       {rule + "name = 'x'", "shader.s: give 'case'"},
                                       {rule + "like = 's'", "'like' must lead to another"},
                                       {rule + "name = 'x'\ncase = 'OP(n={n'", "is not closed"}};
  for (const BadInput& mistake : mistakes)
    EXPECT_THAT(refusal([&] { layer::Rules().add(mistake.text, "my.toml"); }), HasSubstr(mistake.complaint));
}

}  // namespace
}  // namespace vkb::test
