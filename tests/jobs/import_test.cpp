#include "ops/registry.h"
#include "support/edited.h"
#include "support/history_sandbox.h"

namespace vkb::test {
namespace {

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

  // Each point as "device case time".
  std::vector<std::string> imported(const std::string& text, const std::string& label = "x") {
    vkbench_json({"bench", "--import", write("times", text), "--label", label, "--device", "GPU"});
    return query(
        "SELECT device_name || ' ' || series || ' ' || round(time_us, 1) AS value FROM history_points WHERE label = '" +
        label + "' ORDER BY 1");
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

TEST_F(Imports, LlamaBenchGivesTheSameSeriesInEachForm) {
  const std::string object =
      R"({{"build_commit": "abc", "gpu_info": "GPU", "model_type": "llama 1B", "n_gpu_layers": 99, )"
      R"("flash_attn": true, "n_prompt": {}, "n_gen": {}, "n_depth": {}, "avg_ts": {}, "stddev_ts": 1, "samples_ts": [1]}})";
  const std::string prompt = fmt::format(fmt::runtime(object), 512, 0, 0, 4000);
  const std::string tokens = fmt::format(fmt::runtime(object), 0, 128, 64, 200);
  const std::string table =
      "| model | ngl | fa | test | t/s |\n| --- | --: | -: | --: | --: |\n"
      "| llama 1B | 99 | 1 | pp512 | 4000.00 ± 1.00 |\nggml_vulkan: a | b\n| llama 1B | 99 | 1 | tg128 @ d64 | 200.00 "
      "± 1.00 |\n\nbuild: abc (1)\n";
  const std::string csv =
      "build_commit,model_type,flash_attn,n_prompt,n_gen,n_depth,avg_ts,stddev_ts\r\n"
      "\"abc\",\"llama 1B\",\"1\",\"512\",\"0\",\"0\",\"4000\",\"1\"\r\nabc,llama "
      "1B,1.0,0.0,128.0,64,200,1\r\nTotal,,2,512,128,64,4200,2";
  int number = 0;
  for (const std::string& text : {table, csv, fmt::format("{}\n{}", prompt, tokens),
                                  fmt::format("[\nload_backend: loaded\n{},\n{}]", prompt, tokens)}) {
    EXPECT_THAT(imported(text, std::to_string(++number)),
                ElementsAre("GPU (llama-bench) LLAMA_BENCH(model=llama 1B,test=pp512,fa=1) 250.0",
                            "GPU (llama-bench) LLAMA_BENCH(model=llama 1B,test=tg128 @ d64,fa=1) 5000.0"))
        << text;
  }
  EXPECT_EQ(count_rows("history WHERE git_commit != 'abc'"), 0);
  imported(edited(table, {{"200.00", "180.00"}}), "slow");
  EXPECT_THAT(verdicts({"1", "slow"}, kAlarm), ElementsAre("slower", testing::_));
  EXPECT_THAT(imported("| model | threads | test | t/s |\n| m | 4 | tg8 | 10 ± 1 |\n| m | 8 | tg8 | 20 ± 1 |"),
              ElementsAre(HasSubstr("threads=4) 100000"), HasSubstr("threads=8) 50000")));
}

TEST_F(Imports, AYoungSeriesDoesNotGetUsedToASlowdownWhateverItsOutliers) {
  const auto night = [&](int number, const std::string& rate) {
    imported("| model | params | test | t/s |\n| m | 8.03 B | tg8 | " + rate + " |\n", std::to_string(number));
  };
  night(0, "200 ± 1");
  for (int number = 1; number < 12; ++number) {
    night(number, number == 5 ? "60 ± 15" : "178 ± 1");
    EXPECT_THAT(verdicts({}, kAlarm), ElementsAre("slower")) << number;
  }
}

TEST_F(Imports, ALogCountsWithoutItsWarmUpAndItsServicesPrefix) {
  for (const char* prefix :
       {"", "Jan 05 10:00:0{} host llama-server[77]: ", "llama-1  | ", "2026-01-05T10:00:0{}.123Z "}) {
    std::string log;
    int second = 0;
    const auto line = [&](const std::string& text) {
      log += fmt::format(fmt::runtime(prefix), second++ % 10) + text + "\n";
    };
    line("ggml_vulkan: 0 = Card (driver) | uma: 0");
    for (const char* text : {"MUL_MAT_VEC q8_0 m=64 n=2 k=64: 1 x 7000 us = 7000 us", "ADD: 1 x 800 us = 800 us"})
      line(text);
    for (const int time_us : {9000, 40}) {
      line("Vulkan Timings:");
      line(fmt::format("MUL_MAT_VEC q8_0 m=64 n=1 k=64: 2 x {} us = {} us", time_us, 2 * time_us));
      line(fmt::format("ADD: 1 x {0} us = {0} us", time_us / 10));
    }
    EXPECT_THAT(imported(log, std::to_string(log.size())),
                ElementsAre("Card (perf log) ADD(tokens=1) 4.0",
                            "Card (perf log) " + parse_case("MUL_MAT(type_a=q8_0,m=64,n=1,k=64)").text() + " 40.0"));
    EXPECT_EQ(vkbench_json({"run", "--dry-run", "--workload", path("times")}).at("workload").at("time_us"), 168);
  }
}

TEST_F(Imports, GoogleBenchmarkAndProfilesLoad) {
  add("own", {{{"", kRows, Precision::F16, CacheMode::Cold}, gpu_.bench(10)}});
  EXPECT_THAT(imported(vkbench({"export", "--format", "gbench"}).out),
              ElementsAre(device_.name + " (Google Benchmark) " + kRows + "/f16/cold 10.0"));
  EXPECT_THAT(imported(R"({"benchmarks": [{"name": "a/1_median", "run_name": "a/1", "run_type": "aggregate",
      "aggregate_name": "median", "cv": NaN, "real_time": 2500, "time_unit": "ns"}, {"name": "b", "error_occurred": true}]})",
                       "y"),
              ElementsAre("GPU (Google Benchmark) a/1 2.5"));
  EXPECT_THAT(
      imported(R"json({"dispatches": [{"name": "rope", "case": null, "groups": [4, 1, 1], "count": 2, "time_us": 6},
      {"name": "sum", "case": "SUM_ROWS(n=1)", "device": "Card", "count": 1, "time_us": 5}]})json",
               "z"),
      ElementsAre("Card (profile) SUM_ROWS(n=1) 5.0", "GPU (profile) rope(groups=[4,1,1]) 3.0"));
}

TEST_F(Imports, CasesPairAcrossVersionsAndTwinCardsStayApart) {
  const auto output = [](const std::vector<std::string>& cases, int second_us) {
    std::string text;
    for (const int card : {0, 1}) {
      text += fmt::format("Backend {}/2: Vulkan{}\n  Device description: Card\n", card + 1, card);
      for (const std::string& one : cases)
        text += fmt::format("  {}: 5 runs - {} us/run\n", one, card == 0 ? 50 : second_us);
    }
    return text;
  };
  imported(output({"ROPE(n=8,v=0)", "ROPE(n=9,v=0)"}, 50), "old");
  imported(output({"ROPE(n=8,k_v=0,sinks=1,nr=[1,1])", "ROPE(n=8,k_v=0,sinks=0,nr=[1,1])", "ROPE(n=9,k_v=16)"}, 150),
           "new");
  EXPECT_THAT(verdicts({"old", "new", "--case", "ROPE(n=8,v=0)"}, kAlarm), ElementsAre("slower", "inconclusive"));
  EXPECT_THAT(verdicts({"old", "new", "--case", "ROPE(n=9,v=0)"}, kAlarm), ElementsAre("missing", "missing"));
  EXPECT_EQ(count_rows("history WHERE case_text LIKE '%sinks=1%'"), 2);
}

TEST_F(Imports, ABadFileIsNamedAndAddsNothing) {
  const std::string good = row("2021-03-04T10:00:00Z", "a", "1.0");
  for (const BadInput& bad :
       std::vector<BadInput>{{"hello", "is none of what --import reads"},
                             {"| test | t/s |\n| tg8 | fast |", "bad.sql:2: 'fast' is not tokens a second"},
                             {"| test | t/s |\n| tg8 |", "bad.sql:2: the row does not have"},
                             {R"({"benchmarks": [{"name": "a")", "damaged or cut short"},
                             {R"({"benchmarks": [{"name": "a", "real_time": 1, "time_unit": "h"}]})", "time_unit"},
                             {"| test | t/s |\n| tg8 | 10 |\n| tg8 | 50 |", "bad.sql:3: no column tells"},
                             {R"({"dispatches": []})", "has no times"},
                             {"  ROPE(type=f32,n=8): OK\n", "has no times"},
                             {good + row("2021-13-04T10:00:00Z", "a", "1.0"), "bad.sql:2:"},
                             {good + row("2021-03-04T10:00:00Z", "a", "fast"), "bad.sql:2:"}}) {
    EXPECT_THAT(complaint({"bench", "--import", write("bad.sql", bad.text)}), HasSubstr(bad.complaint));
  }
  EXPECT_FALSE(std::filesystem::exists(database_file()));
}

}  // namespace
}  // namespace vkb::test
