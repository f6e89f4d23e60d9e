#include "support/report_sandbox.h"

namespace vkb::test {
namespace {

TEST_F(Report, OpensOnTheGravestFindings) {
  record_history();
  tune();
  EXPECT_THAT(findings(), ElementsAre("alarm wrong WRONG", "alarm missing MISSING", "alarm slower SUM_ROWS",
                                      "alarm slower SLOWER", "warning failed_variants SUM_ROWS",
                                      "note unverified FASTER", "note weakly_verified STEADY", "good faster FASTER"));
  EXPECT_THAT(findings({"--threshold", "30%"}),
              AllOf(Not(Contains("alarm slower SLOWER")), Not(Contains("alarm slower SUM_ROWS"))));
}

TEST_F(Report, HasTheVerdictsOfCompare) {
  record_history();
  ++device_.properties.at("device_id");
  bench("other", {{{"", kSum}, point(1)}});
  bench("v20", {{{"", kSum}, point(2)}});
  const auto notable = [](const Json& rows, const char* field) {
    std::multimap<std::string, std::string> verdicts;
    for (const Json& row : rows) {
      const std::set<std::string> kinds{"wrong", "slower", "missing", "inconclusive", "faster"};
      if (!kinds.contains(text(row, field))) continue;
      const Json ratio = row.value("ratio", Json());
      verdicts.emplace(text(row, field),
                       fmt::format("{} {:.4f}", text(row, "case"), ratio.is_null() ? 0 : double{ratio}));
    }
    return verdicts;
  };
  const auto compared = notable(vkbench_json({"compare"}, ExitCode::CheckFailed).at("results"), "verdict");
  EXPECT_THAT(compared, SizeIs(6));
  EXPECT_EQ(notable(vkbench_json({"report", "--output", path("report.html")}).at("findings"), "kind"), compared);
}

TEST_F(Report, AStepOfLongAgoNeedsAttentionUntilItIsAccepted) {
  for (int day = 0; day < 40; ++day) bench(fmt::format("v{}", day), {{{"", kSum}, point(day < 5 ? 10 : 20)}});
  EXPECT_THAT(findings(), ElementsAre("alarm slower SUM_ROWS"));
  vkbench_json({"accept", "--reason", "a bounds check"});
  EXPECT_THAT(findings(), ElementsAre("note accepted SUM_ROWS"));
  bench("next", {{{"", kSum}, point(20)}});
  EXPECT_THAT(findings(), IsEmpty());
  EXPECT_THAT(page(), HasSubstr("a bounds check"));
}

TEST_F(Report, AStepThatNoOnePointProvesIsAWarning) {
  const std::array noise{1.0, 0.98, 1.02, 1.02, 0.98};
  for (size_t day = 0; day <= 50; ++day)
    bench(fmt::format("v{}", day), {{{"", kSum}, point((day < 30 ? 10 : 10.5) * noise.at(day % noise.size()))}});
  EXPECT_THAT(findings(), ElementsAre("warning step_slower SUM_ROWS", "note inconclusive SUM_ROWS"));
}

TEST_F(Report, SaysWhatIsAmissWithTheWinners) {
  crown(variant({{"WG", 1}}, 10), variant({{"WG", 2}}, 20));
  record(failure({{"WG", 1}}, Status::Wrong, "a race"), Stage::Verify);
  record(failure({}, Status::Crashed, "SIGSEGV"), Stage::Screen, "SOFT_MAX");
  record(variant({}, 5), Stage::Screen, "DEQUANT");
  // A finalist's neighbour was never meant to have a winner.
  record(failure({}, Status::Wrong, "a tail"), Stage::Verify, "RWKV_WKV6");
  Measured throttled = variant({}, 5);
  throttled.outcome.canary = 1.2;
  crown(throttled, throttled, "GET_ROWS");
  device_.driver_version = "1.1";
  start_run();
  EXPECT_THAT(findings(), UnorderedElementsAre("alarm withdrawn SUM_ROWS", "warning failed_variants SUM_ROWS",
                                               "alarm no_winner SOFT_MAX", "note unconfirmed DEQUANT",
                                               "warning failed_variants RWKV_WKV6", "warning throttled GET_ROWS",
                                               "note stale GET_ROWS"));
}

TEST_F(Report, SaysWhenAWinnerHadNoReference) {
  const std::string manifest =
      "schema = 1\nname = 'twice'" + inline_pass() +
      "[op]\nname = 'TWICE'\nkeys = { n = 4 }\nsources = [{ ne = ['n'] }]\ndst = { ne = ['n'] }\n";
  kernel_ =
      load_kernel(Sources{"twice.toml", {{"twice.toml", manifest}, {"inline.comp", "#version 450\nvoid main() {}"}}});
  crown(variant({}, 5), variant({}, 5), "TWICE");
  EXPECT_THAT(findings(), ElementsAre("note weakly_verified TWICE"));
  // The op came from the database, and with it its cost.
  EXPECT_THAT(page(), HasSubstr(R"("bytes":32.0)"));
}

TEST_F(Report, ShowsEachVariantOnceWithItsBestEvidence) {
  record(variant({{"A", 1}}, 10), Stage::Confirm);
  record(variant({{"A", 1}}, 9));
  record(failure({{"A", 2}}, Status::Wrong, "a race"));
  record(variant({{"A", 2}}, 1));
  record(failure({{"A", 3}}, Status::Timeout, "hung"));
  record(variant({{"A", 3}}, 30));
  record(variant({{"A", 4}}, 2));
  cache_ = CacheMode::Cold;
  record(variant({{"A", 1}}, 15));
  record(failure({{"A", 4}}, Status::Crashed, "SIGSEGV"));
  EXPECT_THAT(surveyed(), ElementsAre("A=1 warm ok 10", "A=1 cold ok 15", "A=2 warm wrong 0", "A=3 warm ok 30",
                                      "A=4 cold crashed 0"));

  device_.driver_version = "1.1";
  start_run();
  record(variant({{"A", 2}}, 20));
  EXPECT_THAT(surveyed(), AllOf(Contains("A=2 cold ok 20"), Not(Contains("A=2 warm wrong 0"))));

  kernel_ = inline_kernel(inline_pass(), "void main() { }");
  record(variant({{"A", 5}}, 50));
  EXPECT_THAT(surveyed(), ElementsAre("A=5 cold ok 50"));
}

TEST_F(Report, IsOneFileThatIsAlwaysTheSame) {
  record_history();
  tune();
  std::string html = page();
  EXPECT_EQ(html, vkbench({"report", "--output", "-"}).out);
  // The name of SVG, which nothing fetches.
  const std::string svg = "http://www.w3.org/2000/svg";
  for (size_t at = html.find(svg); at != std::string::npos; at = html.find(svg)) html.erase(at, svg.size());
  for (const char* reference : {"://", "src=", "@import", "url(", "{{"}) EXPECT_EQ(html.find(reference), html.npos);
  EXPECT_THAT(vkbench({"report", "--output", path("report.html")}).out,
              HasSubstr("8 cases on 1 device, 123 points of history; 4 alarms, 1 warning."));
}

TEST_F(Report, RefusesBadInputAndLosesNothing) {
  tune();
  const std::string earlier = write("report.html", "earlier");
  const Arguments report{"report", "--output", earlier};
  EXPECT_THAT(complaint({"report"}), HasSubstr("--output is required"));
  EXPECT_THAT(complaint(report + Arguments{"--db", path("none.db")}), HasSubstr("there is no database at"));
  EXPECT_THAT(complaint(report + Arguments{"--db", write("text.db", std::string(200, 'x'))}),
              HasSubstr("is not a database"));
  EXPECT_THAT(complaint(report + Arguments{"--threshold", "some"}), HasSubstr("not 'some'"));
  EXPECT_THAT(complaint({"report", "--output", "-", "--json"}), HasSubstr("both write to standard output"));
  EXPECT_THAT(complaint({"report", "--output", path("no/folder.html")}), HasSubstr("cannot write"));
  std::filesystem::create_symlink(database_file(), path("link.html"));
  EXPECT_THAT(complaint({"report", "--output", path("link.html")}), HasSubstr("is a database"));
  EXPECT_THAT(complaint({"report", "--output", path("results.db"), "--db", write("other.db", "")}),
              HasSubstr("is a database"));
  query("UPDATE measurements SET config = '{'");
  EXPECT_THAT(complaint(report), HasSubstr("damaged"));
  EXPECT_EQ(read_file(earlier), "earlier");
  EXPECT_FALSE(std::filesystem::exists(path("none.db")));
  expect_sound_database();
}

}  // namespace
}  // namespace vkb::test
