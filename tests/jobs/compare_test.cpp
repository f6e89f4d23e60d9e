#include "support/history_sandbox.h"

namespace vkb::test {
namespace {

class Compare : public HistorySandbox {
 protected:
  static Json results(const Arguments& arguments, ExitCode code) {
    return vkbench_json(Arguments{"compare"} + arguments, code).at("results");
  }
  static std::vector<std::string> verdicts(const Arguments& arguments, ExitCode code = ExitCode::Done) {
    std::vector<std::string> found;
    for (const Json& result : results(arguments, code)) found.push_back(result.at("verdict"));
    return found;
  }
  static constexpr ExitCode kAlarm = ExitCode::CheckFailed;
};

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
  EXPECT_THAT(vkbench({"compare"}).out, AllOf(HasSubstr("1 same"), HasSubstr("since day12")));
  EXPECT_THAT(query("SELECT label AS value FROM history_runs WHERE driver != previous_driver"), ElementsAre("day12"));
}

TEST_F(Compare, ALastingSlowdownStillNamesTheDriverThatCameWithIt) {
  for (int day = 1; day <= 12; ++day) {
    if (day == 11) device_.driver_version = "2.0";
    add(fmt::format("day{}", day), rows_at(day < 11 ? 10 : 12));
  }
  EXPECT_EQ(results({}, kAlarm).at(0).at("changes").at(0).at("new"), "2.0");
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

class Imports : public Compare {
 protected:
  static std::string row(const std::string& time, const std::string& commit, const std::string& time_us) {
    return fmt::format(
        "INSERT INTO test_backend_ops (test_time, build_commit, backend_name, op_name, op_params, test_mode, "
        "supported, "
        "passed, error_message, time_us, flops, bandwidth_gb_s, memory_kb, n_runs, device_description, "
        "backend_reg_name) VALUES ('{}', '{}', 'Vulkan0', 'SUM_ROWS', 'type=f32,ne=[64,6,1,1]', 'perf', '1', '1', '', "
        "'{}', '0.0', '1.0', '1', '500', '', '');\n",
        time, commit, time_us);
  }
};

TEST_F(Imports, SqlBecomesUnverifiedHistoryWithItsOwnTimesAndCommitsOnce) {
  const std::string file = write(
      "perf.sql", row("2021-03-05T10:00:00Z", "bbbb222", "20.0") + row("2021-03-04T10:00:00Z", "aaaa111", "10.0"));
  for (const bool added : {true, false})
    EXPECT_EQ(vkbench_json({"bench", "--import", file, "--device", "H200"}).at("runs").at(1).at("added"), added);
  EXPECT_THAT(query("SELECT measured || ' ' || git_commit || ' ' || device_name || ' ' || verified || ' ' || series "
                    "AS value FROM history_points ORDER BY time"),
              ElementsAre("2021-03-04T10:00:00.000Z aaaa111 H200 (test-backend-ops) none " + kRows,
                          "2021-03-05T10:00:00.000Z bbbb222 H200 (test-backend-ops) none " + kRows));
  EXPECT_THAT(verdicts({"aaaa111", "bbbb222"}, kAlarm), ElementsAre("slower"));
  EXPECT_THAT(vkbench({"compare"}).out, HasSubstr("unverified"));
  EXPECT_THAT(Database(database_file()).devices(), IsEmpty());
  expect_sound_database();
}

TEST_F(Imports, AFileThatHasGrownAddsItsNewRunAloneUnderANewLabel) {
  const std::string first = row("2021-03-04T10:00:00Z", "unknown", "10.0");
  vkbench_json({"bench", "--import", write("perf.sql", first)});
  const std::string more = row("2021-03-05T10:00:00Z", "unknown", "30.0") + row("2021-03-05T10:00:01Z", "unknown", "0");
  EXPECT_THAT(vkbench({"bench", "--import", write("perf.sql", first + more)}).err,
              HasSubstr("1 row with no valid time"));
  EXPECT_THAT(query("SELECT samples_us || ' ' || label AS value FROM history ORDER BY measured"),
              ElementsAre("[[10]] perf", testing::StartsWith("[[30]] perf-")));
  EXPECT_THAT(verdicts({}, kAlarm), ElementsAre("slower"));
}

TEST_F(Imports, TheDevicesOfOneFileShareALabel) {
  for (const char* time : {"2021-03-04T10:00:00Z", "2021-03-05T10:00:00Z"}) {
    const std::string first = row(time, "unknown", "10.0");
    std::string second = first;
    second.replace(second.find("Vulkan0"), 7, "Vulkan1");
    vkbench_json({"bench", "--import", write("perf.sql", first + second)});
  }
  EXPECT_THAT(verdicts({}), SizeIs(2));
  EXPECT_EQ(count_rows("(SELECT DISTINCT label FROM history)"), 2);
}

TEST_F(Imports, OfOneFileMergeAlikeInEitherOrder) {
  const std::string content = row("2021-03-04T10:00:00Z", "unknown", "10.0");
  vkbench_json({"bench", "--import", write("x.sql", content), "--db", path("x.db")});
  vkbench_json({"bench", "--import", write("y.sql", content), "--db", path("y.db")});
  vkbench_json({"bench", "--import", path("y.sql"), "--db", path("y.db"), "--label", "z"});
  for (const Arguments& inputs : {Arguments{path("x.db"), path("y.db")}, {path("y.db"), path("x.db")}}) {
    std::filesystem::remove(database_file());
    vkbench_json(Arguments{"merge", "--output", database_file()} + inputs);
    EXPECT_THAT(query("SELECT label AS value FROM history ORDER BY label"), ElementsAre("x", "z"));
  }
}

TEST_F(Imports, ConsoleOutputKeepsUnknownOpsAndCountsRepeatsAsRestarts) {
  const auto line = [](const char* time_us) {
    return fmt::format("  ROPE(type=f32,n=8):   500 runs -  {} us/run -  1 kB/run - \x1b[1;34m 1.0 GB/s\x1b[0m\n",
                       time_us);
  };
  const std::string file =
      write("pasted.txt", "Backend 1/2: Vulkan0\n  Device description: NVIDIA H200\n" + line("4.00") + line("9.00") +
                              "  ROPE(type=f16,n=8): not supported\n");
  vkbench_json({"bench", "--import", file});
  EXPECT_THAT(
      query("SELECT label || ' ' || case_text || ' ' || round(time_us, 3) || ' ' || restarts AS value FROM history"),
      ElementsAre("pasted ROPE(type=f32,n=8) 6.0 2"));
}

TEST_F(Imports, ACaseWithTensorsGetsVkbenchsSpelling) {
  vkbench_json({"bench", "--import",
                write("graph.txt",
                      "  SUM_ROWS(name=x,type=f32,ne=[1,6,1,1],op_params=[],sources=f32[64,6,1,1]):  5 runs - 4.00 "
                      "us/run - 1 kB/run - 1.0 GB/s\n")});
  EXPECT_THAT(query("SELECT case_text AS value FROM history"), ElementsAre(kRows));
}

TEST_F(Imports, ABadFileIsNamedAndAddsNothing) {
  const std::string good = row("2021-03-04T10:00:00Z", "a", "1.0");
  for (const BadInput& bad : std::vector<BadInput>{{"hello", "neither the console nor the SQL"},
                                                   {"  ROPE(type=f32,n=8): OK\n", "has no times"},
                                                   {good + row("2021-13-04T10:00:00Z", "a", "1.0"), "bad.sql:2:"},
                                                   {good + row("2021-03-04T10:00:00Z", "a", "fast"), "bad.sql:2:"}}) {
    EXPECT_THAT(complaint({"bench", "--import", write("bad.sql", bad.text)}), HasSubstr(bad.complaint));
  }
  EXPECT_FALSE(std::filesystem::exists(database_file()));
}

}  // namespace
}  // namespace vkb::test
