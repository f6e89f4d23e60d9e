#include "support/history_sandbox.h"

namespace vkb::test {
namespace {

TEST_F(Compare, GivesEachVerdictWorstFirstAndSaysWhatElseChanged) {
  const auto key = [](const char* op) { return SeriesKey{"", std::string(op) + "(n=1)"}; };
  Snapshot points;
  for (const char* op : {"SAME", "SLOW", "FAST", "NOISY", "WRONG", "GONE"}) points[key(op)] = gpu_.bench(10);
  add("a", points);
  device_.driver_version = "1.1";
  HistoryPoint retuned = gpu_.bench(11);
  retuned.config = R"({"WG":128})";
  add("b", {{key("SAME"), gpu_.bench(10)},
            {key("SLOW"), retuned},
            {key("FAST"), gpu_.bench(5)},
            {key("NOISY"), SimulatedGpu(Noise{0.3}).bench(10)},
            {key("WRONG"), failed_point(Status::Wrong, "element 3")},
            {key("NEW"), gpu_.bench(1)}});

  EXPECT_THAT(verdicts({"a", "b"}, kAlarm),
              ElementsAre("wrong", "slower", "missing", "inconclusive", "faster", "new", "same"));
  const Json slower = results({"a", "b"}, kAlarm).at(1);
  EXPECT_EQ(slower.at("case"), "SLOW(n=1)");
  EXPECT_NEAR(slower.at("ratio"), 1.1, 0.01);
  EXPECT_LT(slower.at("ci").at(0), 1.1);
  EXPECT_GT(slower.at("ci").at(1), 1.1);
  EXPECT_THAT(vkbench({"compare", "a", "b"}).out,
              AllOf(HasSubstr("driver 1.0 → 1.1"), HasSubstr("winner sum WG=64 → sum WG=128"), HasSubstr("element 3")));
  for (const char* op : {"slow", "WRONG", "GONE"}) EXPECT_THAT(verdicts({"a", "b", "--op", op}, kAlarm), SizeIs(1));
  EXPECT_THAT(verdicts({"a", "b", "--op", "SAME,FAST,NOISY,NEW"}), SizeIs(4));
  for (const char* threshold : {"20%", "20", "0.2"})
    EXPECT_THAT(verdicts({"a", "b", "--case", "SLOW(n=1)", "--threshold", threshold}), ElementsAre("same"));
}

TEST_F(Compare, TheSameBuildRaisesNoAlarm) {
  add("a", rows_at(10));
  add("b", rows_at(10));
  for (const Arguments& names : {Arguments{"a", "b"}, {"b", "a"}, {"a", "a"}, {"b"}, {}})
    EXPECT_THAT(verdicts(names), ElementsAre("same"));
}

TEST_F(Compare, TakesTokensCommitsAndDatabases) {
  const RunPtr first = add("a", rows_at(10), "0123456789abcdef");
  add("edited", rows_at(30), "0123456789abcdef-dirty");
  add("b", rows_at(20));
  file_ = path("other@1.db");
  add("x@y", rows_at(40));
  add("z", rows_at(80));
  const auto ratio = [](const Arguments& names) { return results(names, kAlarm).at(0).at("ratio").get<double>(); };
  EXPECT_NEAR(ratio({first->token.substr(0, 8), "b"}), 2, 0.05);
  EXPECT_NEAR(ratio({"0123456", "b"}), 2, 0.05);
  EXPECT_NEAR(ratio({database_file(), file_}), 4, 0.1);
  EXPECT_NEAR(ratio({"a", file_ + "@x@y"}), 4, 0.1);
}

TEST_F(Compare, ALabelIsItsCommandsAtItsLastCommit) {
  add("main", rows_at(10), "commit-1");
  add("main", {{{"", kOwnOp}, gpu_.bench(10)}}, "commit-1");
  EXPECT_THAT(verdicts({"main", "main"}), ElementsAre("same", "same"));
  add("main", rows_at(10), "commit-2");
  EXPECT_THAT(verdicts({"commit-1", "main"}, kAlarm), ElementsAre("missing", "same"));
  EXPECT_THAT(verdicts({"main"}, kAlarm), ElementsAre("missing", "same"));
}

TEST_F(Compare, OrdersHistoryByTimeAndNotByRow) {
  minutes_ = 10;
  add("late", rows_at(20));
  minutes_ = 0;
  add("early", rows_at(10));
  EXPECT_THAT(verdicts({}, kAlarm), ElementsAre("slower"));
  EXPECT_THAT(query("SELECT label AS value FROM history_latest"), ElementsAre("late"));
}

TEST_F(Compare, OneGpuUnderTwoDriversHasTwoHistories) {
  add("a", rows_at(10));
  ++device_.properties.at("driver_id");
  add("b", rows_at(20));
  EXPECT_THAT(complaint({"compare", "a", "b"}), AllOf(HasSubstr("share no device"), HasSubstr("--mix-devices")));
  EXPECT_THAT(verdicts({"b"}), ElementsAre("new"));
  EXPECT_THAT(verdicts({}), ElementsAre("new"));
  const Json mixed = results({"a", "b", "--mix-devices"}, kAlarm).at(0);
  EXPECT_EQ(mixed.at("verdict"), "slower");
  EXPECT_EQ(mixed.at("changes").at(0).at("what"), "device");

  add("a", rows_at(20));
  EXPECT_THAT(verdicts({"a", "b"}, kAlarm), ElementsAre("missing", "same"));
  EXPECT_THAT(verdicts({"a", "b", "--device", device_.key()}), ElementsAre("same"));
  EXPECT_THAT(complaint({"compare", "a", "b", "--mix-devices"}), HasSubstr("one device on each side"));
}

TEST_F(Compare, KeepsCacheModesAndClassesApart) {
  add("warm", rows_at(10));
  add("cold", {{{"", kRows, Precision::F32, CacheMode::Cold}, gpu_.bench(20)}});
  add("half", {{{"", kRows, Precision::F16}, gpu_.bench(5)}});
  EXPECT_THAT(complaint({"compare", "warm", "cold"}), HasSubstr("--mix-cache"));
  EXPECT_THAT(verdicts({"warm", "cold", "--mix-cache"}, kAlarm), ElementsAre("slower"));
  EXPECT_THAT(verdicts({"cold"}), ElementsAre("new"));
  EXPECT_THAT(verdicts({"warm", "half"}, kAlarm), ElementsAre("missing", "new"));
}

TEST_F(Compare, NamesTheLabelAtWhichAStepBegan) {
  for (int day = 1; day <= 20; ++day) {
    if (day == 12) device_.driver_version = "2.0";
    add(fmt::format("day{}", day), rows_at(day < 12 ? 10 : 11));
  }
  const Json steps = vkbench_json({"compare", "--steps"}).at("steps");
  ASSERT_THAT(steps, SizeIs(1));
  EXPECT_EQ(steps[0].at("label"), "day12");
  EXPECT_EQ(steps[0].at("changes").at(0).at("new"), "2.0");
  EXPECT_EQ(results({"day2", "day20"}, kAlarm).at(0).at("step").at("label"), "day12");
  EXPECT_THAT(verdicts({"day12"}, kAlarm), ElementsAre("slower"));
  EXPECT_THAT(vkbench({"compare"}).out, AllOf(HasSubstr("1 slower"), HasSubstr("since day12")));
  EXPECT_THAT(query("SELECT label AS value FROM history_runs WHERE driver != previous_driver"), ElementsAre("day12"));
}

TEST_F(Compare, ALastingSlowdownStillNamesTheDriverThatCameWithIt) {
  for (int day = 1; day <= 12; ++day) {
    if (day == 11) device_.driver_version = "2.0";
    add(fmt::format("day{}", day), rows_at(day < 11 ? 10 : 12));
  }
  EXPECT_EQ(results({}, kAlarm).at(0).at("changes").at(0).at("new"), "2.0");
}

TEST_F(Compare, SlowSlowSlowMended) {
  for (int day = 1; day <= 10; ++day) add(fmt::format("day{}", day), rows_at(10));
  for (int day = 11; day <= 13; ++day) {
    add(fmt::format("day{}", day), rows_at(130), fmt::format("c0ffee{}", day));
    const Json result = results({}, kAlarm).at(0);
    EXPECT_NEAR(result.at("ratio"), 13, 0.2);
    EXPECT_EQ(result.at("step").at("commit"), "c0ffee11");
  }
  add("day14", rows_at(10));
  EXPECT_THAT(verdicts({}), ElementsAre("same"));
  EXPECT_THAT(vkbench({"compare"}).out, AllOf(HasSubstr("recovered from +1"), HasSubstr("at day11 to day13")));
}

TEST_F(Compare, AnAcceptedSlowdownIsTheNewLevelAlsoAfterAMerge) {
  const auto both = [&](double rows_us, double own_us) {
    return Snapshot{{{"", kRows}, gpu_.bench(rows_us)}, {{"", kOwnOp}, gpu_.bench(own_us)}};
  };
  add("a", both(10, 10));
  EXPECT_THAT(vkbench({"accept", "--reason", "early"}).err, HasSubstr("nothing was accepted"));
  add("b", both(20, 20));
  EXPECT_THAT(complaint({"accept"}), HasSubstr("--reason"));
  EXPECT_THAT(complaint({"accept", "--reason", " "}), HasSubstr("--reason"));
  std::filesystem::copy_file(database_file(), path("copy.db"));
  vkbench_json({"accept", "--op", "SUM_ROWS", "--reason", "a bounds check"});
  EXPECT_THAT(verdicts({}, kAlarm), ElementsAre("slower", "accepted"));
  vkbench_json({"accept", "b", "--op", "MY_OP", "--reason", "a new driver", "--db", path("copy.db")});
  vkbench_json({"merge", "--output", database_file(), path("copy.db")});
  EXPECT_THAT(verdicts({"b"}), ElementsAre("accepted", "accepted"));
  EXPECT_THAT(verdicts({"a", "b"}, kAlarm), ElementsAre("slower", "slower"));
  EXPECT_THAT(query("SELECT accepted AS value FROM history_latest"),
              UnorderedElementsAre("a bounds check", "a new driver"));
  add("c", both(20, 22));
  EXPECT_THAT(verdicts({}, kAlarm), ElementsAre("slower", "same"));
}

TEST_F(Compare, SaysFirstWhatItCouldNotHaveCaught) {
  gpu_ = SimulatedGpu(Noise{0.1});
  add("a", rows_at(10));
  add("b", rows_at(10));
  const double detectable = results({}, ExitCode::Done).at(0).at("detectable");
  EXPECT_GT(detectable, 0.1);
  EXPECT_THAT(vkbench({"compare"}).out, AllOf(StartsWith(device_.name + " is too noisy to judge 1 case"),
                                              HasSubstr(fmt::format("there is {:.1f}%.", 100 * detectable))));
  EXPECT_THAT(verdicts({"--fail-inconclusive"}, kAlarm), ElementsAre("inconclusive"));
}

TEST_F(Compare, NamesTheDevicesAndCacheModesThatALabelLacks) {
  const std::string first = device_.name;
  add("a", rows_at(10));
  add("a", {{{"", kRows, Precision::F32, CacheMode::Cold}, gpu_.bench(20)}});
  device_.name = "Second";
  for (const char* label : {"a", "b", "c"}) add(label, rows_at(10));
  EXPECT_THAT(vkbench({"compare"}).out,
              AllOf(HasSubstr(first + " with a cold cache, last at a"), HasSubstr(first + " with a warm")));
  EXPECT_THAT(vkbench_json({"compare", "--cache", "warm"}).at("absent"), SizeIs(1));
  EXPECT_THAT(vkbench_json({"compare", "--device", "Second"}).at("absent"), IsEmpty());
  for (const char* label : {"d", "e"}) add(label, {{{"", kOwnOp}, gpu_.bench(10)}});
  EXPECT_THAT(vkbench({"compare"}).out, HasSubstr("1 case on Second with a warm cache, last at c"));
}

TEST_F(Compare, SaysWhenNoTimeWasJudged) {
  add("a", rows_at(10));
  const Finished comment = vkbench({"compare", "--format", "markdown"});
  EXPECT_THAT(comment.err, HasSubstr("no time was judged"));
  EXPECT_THAT(comment.out, Not(HasSubstr("✅")));
}

TEST_F(Compare, ForeignTextStaysTextInAComment) {
  device_.name = kHostile;
  add("a", rows_at(10));
  device_.driver_version = kHostile;
  add(kHostile, {{{"", kRows}, failed_point(Status::CompileError, kHostile)}});
  const Finished comment = vkbench({"compare", "a", kHostile, "--format", "markdown"});
  EXPECT_EQ(comment.exit_code, 1);
  EXPECT_THAT(comment.out, AllOf(HasSubstr(kRows), HasSubstr("&#60;img src=x&#62; [a&#93;(b) &#96;c&#96; &#124;")));
  for (const char* active : {"<img", "](", "`", "*", "@", "\x1b", "\nDROP"})
    EXPECT_THAT(comment.out, Not(HasSubstr(active)));
  EXPECT_THAT(vkbench({"compare", "a", kHostile}).out, Not(HasSubstr("\x1b")));
  EXPECT_THAT(verdicts({"a", kHostile}, kAlarm), ElementsAre("wrong"));
}

TEST_F(Compare, ACommentOnAThousandCasesFitsGitHubAndStartsWithTheWorst) {
  for (const bool later : {false, true}) {
    Snapshot points;
    for (int i = 0; i < 1000; ++i)
      points[{"", fmt::format("MY_OP(n={})", i)}] = gpu_.bench(later && i % 2 == 1 ? 20 + i : 10);
    add(later ? "b" : "a", points);
  }
  const std::string comment = vkbench({"compare", "a", "b", "--format", "markdown"}).out;
  EXPECT_LT(comment.size(), 65536);
  EXPECT_THAT(comment, AllOf(HasSubstr("500 slower, 500 same"), HasSubstr("MY_OP(n=999)"), HasSubstr(" more.")));
}

TEST_F(Compare, NothingToJudgeIsNeverASuccess) {
  EXPECT_THAT(complaint({"compare"}, kAlarm), HasSubstr("there is no database"));
  EXPECT_FALSE(std::filesystem::exists(database_file()));
  add("release", rows_at(10));
  const std::vector<std::pair<Arguments, std::string>> mistakes{
      {{"relaese", "release"}, "did you mean release"},
      {{"release", "gone.db"}, "neither a file nor a label"},
      {{"release", write("notes.txt", std::string(200, 'x'))}, "not a database"},
      {{"--op", "SUM_ROW"}, "did you mean SUM_ROWS"},
      {{"--device", "H200"}, "unknown device"},
      {{"--cache", "cold"}, "cache mode"},
      {{"--threshold", "-1"}, "--threshold"},
      {{"--threshold", "nan"}, "--threshold"},
      {{"--threshold", "0.5"}, "0.5% or 50%"},
      {{"--format", "html"}, "markdown"},
      {{"release", "--steps"}, "takes no label"}};
  for (const auto& [arguments, words] : mistakes)
    EXPECT_THAT(complaint(Arguments{"compare"} + arguments), HasSubstr(words));
}

}  // namespace
}  // namespace vkb::test
