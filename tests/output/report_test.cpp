#include "base/text.h"
#include "history/timing.h"
#include "ops/registry.h"
#include "store/survey.h"
#include "support/browser.h"
#include "support/devices.h"
#include "support/inline_kernel.h"
#include "support/sandbox.h"

namespace vkb::test {
namespace {

const std::string kMarkup =
    R"(</script><!--<script>"'><img src=x onerror=window.injected=1>&amp;{{data}}${injected=1}\u003c)";

const std::string kSum = "SUM_ROWS(type=f32,ne=[4096,1024,1,1],permute=0,slice=0)";
const std::string kProduct = "MUL_MAT(m=512,n=512,k=512)";

class Report : public Sandbox {
 protected:
  Report() { start_run(); }

  void start_run() {
    database_.select(device_);
    database_.begin_run("run", {.read_bytes_per_s = 1e12, .fp32_flops = 1e13});
  }

  Measured variant(Config config, double time_us) const {
    return {kernel_, std::move(config), Precision::F32, {.nmse = 1e-12, .samples_us = {time_us}}};
  }
  Measured failure(Config config, Status status, std::string reason) const {
    return {kernel_, std::move(config), Precision::F32, {status, std::move(reason)}};
  }
  void record(const Measured& measured, Stage stage = Stage::Screen, const std::string& case_text = kSum) {
    database_.record({parse_case(case_text), cache_}, stage, measured);
  }
  void crown(const Measured& winner, const Measured& baseline, const std::string& case_text = kSum) {
    for (const Measured& finalist : {winner, baseline}) record(finalist, Stage::Confirm, case_text);
    database_.record({parse_case(case_text), cache_}, winner.precision, {winner, winner, baseline, ""});
  }

  // The best time is 20 µs, at WG=64 UNROLL=2. WG=32 always costs half as much again, and UNROLL=1 a tenth.
  void tune() {
    for (const auto& [size, factor] : std::map<int64_t, double>{{32, 1.5}, {64, 1}, {128, 1.2}}) {
      record(variant({{"WG", size}, {"UNROLL", 1}}, 22 * factor));
      record(variant({{"WG", size}, {"UNROLL", 2}}, 20 * factor));
    }
    record(failure({{"WG", 256}, {"UNROLL", 1}}, Status::Wrong, "dst[3] is 1, expected 2"));
    record(failure({{"WG", 512}, {"UNROLL", 1}}, Status::Skipped, "needs 512 invocations"));
    crown(variant({{"WG", 64}, {"UNROLL", 2}}, 20), variant({{"WG", 32}, {"UNROLL", 1}}, 33));

    Measured half = variant({{"WG", 3}}, 40);
    half.precision = Precision::F16;
    half.outcome.nmse = 2e-5;
    crown(variant({{"WG", 2}}, 50), variant({{"WG", 1}}, 200), kProduct);
    crown(half, variant({{"WG", 1}}, 200), kProduct);
  }

  static HistoryPoint point(double time_us) {
    HistoryPoint made{.kernel = "sum"};
    made.samples_us = {{time_us * 0.998}, {time_us * 0.999}, {time_us}, {time_us * 1.001}, {time_us * 1.002}};
    made.timing = summarise(made.samples_us);
    return made;
  }
  void bench(const std::string& label, const Snapshot& points, const std::string& commit = "") {
    ++runs_;
    const std::string started = fmt::format("2020-01-02T{:02}:{:02}:00Z", runs_ / 60, runs_ % 60);
    History(database_).add({"", started, "bench", label, commit}, device_, points);
  }

  // Twenty runs. Each case is named for what becomes of it.
  void record_history() {
    for (int day = 1; day <= 20; ++day) {
      const bool last = day == 20;
      device_.driver_version = day < 12 ? "0.9" : "1.0";
      Snapshot points{
          {{"", kSum}, point(day < 12 ? 16 : 20)},
          {{"", "STEADY(n=1)"}, point(5)},
          {{"", "SLOWER(n=1)"}, point(last ? 33 : 30)},
          {{"", "FASTER(n=1)"}, point(last ? 5 : 10)},
          {{"", "WRONG(n=1)"}, last ? HistoryPoint{.status = Status::Wrong, .reason = "a race"} : point(7)}};
      points[{"", "FASTER(n=1)"}].verified = kUnverified;
      points[{"", "STEADY(n=1)"}].verified = "default";
      if (!last) points[{"", "MISSING(n=1)"}] = point(3);
      if (day < 5) points[{"", "RETIRED(n=1)"}] = point(3);
      bench(fmt::format("v{}", day), points);
    }
  }

  // Each as "severity kind OP".
  std::vector<std::string> findings(const Arguments& more = {}) {
    std::vector<std::string> found;
    const Json summary = vkbench_json(Arguments{"report", "--output", path("report.html")} + more);
    for (const Json& finding : summary.at("findings")) {
      found.push_back(join({finding.at("severity"), finding.at("kind"), split_case(text(finding, "case")).op}, " "));
    }
    return found;
  }
  std::string page(const Arguments& more = {}) {
    const Finished finished = vkbench(Arguments{"report", "--output", path("report.html")} + more);
    EXPECT_EQ(finished.exit_code, 0) << finished;
    return read_file(path("report.html"));
  }

  // Each as "config cache status time".
  std::vector<std::string> surveyed() {
    std::vector<std::string> found;
    Survey survey(database_);
    survey.visit_cases(survey.devices().at(0), [&](const std::string&, const std::vector<SurveyedVariant>& variants) {
      for (const SurveyedVariant& one : variants) {
        found.push_back(fmt::format("{} {} {} {:g}", to_text(one.parameters()), name_of(one.cache), name_of(one.status),
                                    one.timing.time_us));
      }
    });
    return found;
  }

  static std::string text(const Json& object, const char* name) { return object.at(name); }
  static std::vector<std::string> list(const Json& object, const char* name) { return object.at(name); }

  KernelPtr kernel_ = inline_kernel(inline_pass());
  DeviceInfo device_ = minimal_gpu();
  CacheMode cache_ = CacheMode::Warm;
  Database database_{database_file()};
  int runs_ = 0;
};

TEST_F(Report, OpensOnTheGravestFindings) {
  record_history();
  tune();
  EXPECT_THAT(findings(), ElementsAre("alarm wrong WRONG", "alarm missing MISSING", "alarm slower SLOWER",
                                      "warning failed_variants SUM_ROWS", "warning step_slower SUM_ROWS",
                                      "note unverified FASTER", "note weakly_verified STEADY", "good faster FASTER"));
  EXPECT_THAT(findings({"--threshold", "30%"}),
              AllOf(Not(Contains("alarm slower SLOWER")), Not(Contains("warning step_slower SUM_ROWS"))));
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
  EXPECT_THAT(compared, SizeIs(5));
  EXPECT_EQ(notable(vkbench_json({"report", "--output", path("report.html")}).at("findings"), "kind"), compared);
}

TEST_F(Report, AStepOfLongAgoNeedsNoAttention) {
  for (int day = 0; day < 40; ++day) bench(fmt::format("v{}", day), {{{"", kSum}, point(day < 5 ? 10 : 20)}});
  EXPECT_THAT(findings(), IsEmpty());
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
              HasSubstr("8 cases on 1 device, 123 points of history; 3 alarms, 2 warnings."));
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

class Page : public Report {
 protected:
  void SetUp() override {
    if (!find_browser()) GTEST_SKIP() << "chromium is not on PATH";
  }

  // What every view must keep to. Returns the stops of each tour.
  static std::map<std::string, Json> take_sound_tours(const std::vector<Tour>& tours) {
    const Json results = take_tours(*find_browser(), tours);
    std::map<std::string, Json> stops;
    for (const Tour& tour : tours) {
      EXPECT_THAT(list(results.at(tour.name), "errors"), IsEmpty()) << tour.name;
      stops[tour.name] = results.at(tour.name).at("seen");
      EXPECT_EQ(stops[tour.name].size(), Json::parse(tour.stops).size()) << tour.name;
      for (const auto& [stop, seen] : stops[tour.name].items()) {
        SCOPED_TRACE(tour.name + ", " + stop);
        EXPECT_EQ(seen.at("injected"), 0);
        EXPECT_EQ(seen.at("broken"), "");
        EXPECT_EQ(seen.at("overflow"), 0);
      }
    }
    return stops;
  }

  // Through every tab, and then the `more` stops.
  static std::string all_tabs(const std::string& more = "") {
    std::string stops = R"([["Overview"])";
    for (const char* tab : {"History", "Speed-up", "Roofline", "Precision", "Failures"})
      stops += fmt::format(R"(, ["{0}", ["tab", "{0}"]])", tab);
    return stops + more + "]";
  }
};

TEST_F(Page, ShowsAllItsViewsOnADesktopAndAPhone) {
  record_history();
  tune();
  device_.name = "Second GPU";
  start_run();
  crown(variant({{"WG", 1}}, 100), variant({{"WG", 2}}, 300));
  const std::string html = page();
  const std::string stops = all_tabs(R"(,
      ["history points", ["tab", "History"], ["probe", 5]], ["roofline points", ["tab", "Roofline"], ["probe", 1]],
      ["by time", ["tab", "Speed-up"], ["sort", "Time"]], ["reversed", ["sort", "Time"]],
      ["one device", ["choose", "Device", "Second"]], ["one op", ["choose", "Device", "All"], ["choose", "Op", "MUL_MAT"]],
      ["nothing", ["find", "no such case"]], ["found", ["link", "Clear"], ["tab", "Overview"], ["find", "steady"]],
      ["case", ["find", ""], ["choose", "Op", "SUM_ROWS"], ["tab", "Roofline"], ["point", "Roofline of Minimal"],
       ["probe", 4]],
      ["product", ["address", "view=precision"], ["link", "MUL_MAT"]],
      ["stray link", ["address", "view=case&case=NONE"]], ["light", ["theme"]], ["dark", ["theme"]])");
  const std::string phone_stops = all_tabs(R"(, ["case", ["link", "SUM_ROWS"]])");
  const auto tours = take_sound_tours({{"desktop", html, stops}, {"phone", html, phone_stops, 360, true}});
  const Json& seen = tours.at("desktop");

  EXPECT_THAT(list(seen.at("Overview"), "headings"), Contains("3 cases need attention"));
  EXPECT_THAT(list(seen.at("Overview"), "open"), ElementsAre("wrong", "slower", "missing"));
  EXPECT_THAT(text(seen.at("Overview"), "text"),
              AllOf(HasSubstr("1 wrong, 1 slower, 1 missing, 1 faster, 2 same"), HasSubstr("30.0 → 33.0 µs at v20"),
                    HasSubstr("16.0 → 20.0 µs since v12; driver 0.9 → 1.0"), HasSubstr("5.00 µs, unverified, at v20")));
  EXPECT_THAT(list(seen.at("Overview"), "rows"),
              AllOf(Contains(AllOf(StartsWith("STEADY"), HasSubstr("weaker check"))),
                    Contains(AllOf(StartsWith("RETIRED"), HasSubstr("not in latest run")))));

  const Json& history = seen.at("History");
  EXPECT_EQ(history.at("bands"), 8);
  EXPECT_EQ(history.at("steps"), 1);
  EXPECT_EQ(history.at("drivers"), 6);
  EXPECT_EQ(history.at("dotted"), 2);
  EXPECT_THAT(list(seen.at("history points"), "tooltips"),
              AllOf(Contains(StartsWith("v20|wrong|a race")),
                    Contains(AllOf(StartsWith("v12|time|20.00 µs"), HasSubstr("step|+25.0%"))),
                    Contains(HasSubstr("verified|not at all"))));

  EXPECT_THAT(list(seen.at("Speed-up"), "rows"),
              AllOf(Contains("SUM_ROWS|1.65×|3.00×"), Contains("MUL_MAT f16|5.00×|")));
  // 16 MiB in 20 µs, under 1 TB/s.
  EXPECT_THAT(list(seen.at("roofline points"), "tooltips"), Contains(HasSubstr("839 GB/s, 84% of the ceiling")));
  EXPECT_THAT(list(seen.at("Roofline"), "labels"), Contains("fp32 10.0 TFLOP/s").Times(2));
  EXPECT_THAT(list(seen.at("Precision"), "rows"), ElementsAre(HasSubstr("50.0 µs|40.0 µs|1.25×|1.0e-12|2.0e-5")));
  EXPECT_THAT(list(seen.at("Failures"), "rows"), ElementsAre(HasSubstr("a race"), HasSubstr("dst[3] is 1, expected 2"),
                                                             HasSubstr("needs 512 invocations")));

  const auto cases = [&](const char* stop) {
    std::vector<std::string> rows = list(seen.at(stop), "rows");
    std::erase_if(rows, [](const std::string& row) { return row.find("|inline|") == std::string::npos; });
    return rows;
  };
  const auto lasting = [](const char* time) { return HasSubstr(fmt::format("µs|{} µs|", time)); };
  EXPECT_THAT(cases("by time"), ElementsAre(lasting("100"), lasting("50.0"), lasting("40.0"), lasting("20.0")));
  EXPECT_THAT(cases("reversed"), ElementsAre(lasting("20.0"), lasting("40.0"), lasting("50.0"), lasting("100")));
  EXPECT_THAT(cases("one device"), ElementsAre(lasting("100")));
  EXPECT_THAT(cases("one op"), ElementsAre(lasting("40.0"), lasting("50.0")));
  EXPECT_THAT(list(seen.at("one op"), "labels"), Contains(StartsWith("type_a=")).Times(2));
  EXPECT_THAT(list(seen.at("nothing"), "headings"), Contains("Nothing matches these filters"));
  EXPECT_THAT(list(seen.at("found"), "headings"), Contains("No alarms or warnings within these filters"));

  const Json& one = seen.at("case");
  EXPECT_EQ(one.at("title"), kSum + " · vkbench");
  EXPECT_THAT(list(one, "headings"), AllOf(Contains("WG up to +50.0%"), Contains("UNROLL up to +10.0%")));
  EXPECT_THAT(list(one, "tooltips"), Contains(HasSubstr("changed alone from 64|+20.0% (median of 2 pairs)")));
  EXPECT_THAT(list(one, "rows"),
              AllOf(Contains(StartsWith("inline ")).Times(8), Contains(HasSubstr("driver 0.9 → 1.0"))));
  EXPECT_THAT(list(seen.at("product"), "headings"), Contains("Time against error"));
  EXPECT_THAT(list(seen.at("stray link"), "headings"), Contains("This report has no such case"));

  EXPECT_NE(seen.at("light").at("background"), seen.at("dark").at("background"));
  EXPECT_EQ(seen.at("Overview").at("background"), seen.at("light").at("background"));
  EXPECT_EQ(tours.at("phone").at("Overview").at("background"), seen.at("dark").at("background"));
}

TEST_F(Page, KeepsEveryStringText) {
  Kernel renamed = *kernel_;
  renamed.name = "kernel" + kMarkup;
  kernel_ = std::make_shared<Kernel>(renamed);
  device_.name = "device" + kMarkup + "\xff";
  device_.type = "cpu";
  const std::string own_case = "OP" + kMarkup + "(key" + kMarkup + "=1)";
  for (int day = 0; day < 8; ++day) {
    device_.driver_version = fmt::format("{}driver{}", day / 4, kMarkup);
    HistoryPoint timed = point(day < 4 ? 10 : 20);
    timed.kernel = "__proto__";
    timed.verified = "check" + kMarkup;
    const HistoryPoint failed{.status = Status::Wrong, .reason = "reason" + kMarkup};
    bench(fmt::format("{}label{}", day, kMarkup), {{{"", kSum}, timed}, {{"", own_case}, failed}}, kMarkup);
  }
  start_run();
  const std::string parameter = "parameter" + kMarkup;
  record(failure({{parameter, 3}}, Status::CompileError, "message" + kMarkup + "\nits second line"));
  crown(variant({{parameter, 1}, {"__proto__", 1}}, 10), variant({{parameter, 2}, {"__proto__", 2}}, 20));

  const std::string html = page({"--title", "title" + kMarkup});
  const std::string stops =
      all_tabs(R"(, ["case", ["link", "SUM_ROWS"], ["probe", 4]], ["own", ["tab", "History"], ["link", "OP<"]])");
  const Json seen = take_sound_tours({{"phone", html, stops, 360}}).at("phone");
  const auto shows = [](const std::string& name) { return HasSubstr(name + kMarkup); };
  EXPECT_THAT(text(seen.at("Overview"), "text"),
              AllOf(shows("title"), shows("device"), shows("1driver"), shows("7label"), shows("reason"), shows("OP"),
                    HasSubstr("are CPU times")));
  EXPECT_THAT(text(seen.at("case"), "text"), AllOf(shows("kernel"), shows("parameter"), shows("check"),
                                                   HasSubstr("message" + kMarkup + "\nits second line")));
  EXPECT_THAT(list(seen.at("case"), "tooltips"), Contains(shows("0driver")));
  EXPECT_EQ(seen.at("own").at("title"), own_case + " · title" + kMarkup);
}

TEST_F(Page, MakesSenseOfLittleOrNothing) {
  const std::string empty = page({"--db", write("empty.db", "")});
  record(failure({}, Status::Crashed, "SIGSEGV"));
  const std::string failed = page();
  Measured exact = variant({}, 10);
  exact.outcome.nmse = 0;
  crown(exact, exact);
  // As if only a later build knew the op.
  crown(exact, exact, "SOFT_MAX");
  for (const char* table : {"measurements", "choices"})
    query(fmt::format("UPDATE {} SET case_text = 'LATER(n=1)' WHERE case_text LIKE 'SOFT_MAX%'", table));
  const std::string tuned = page();
  bench("first", {{{"", kSum}, point(10)}});
  const std::string stops = all_tabs(R"(, ["case", ["tab", "Overview"], ["link", "SUM_ROWS"], ["probe", 1]])");
  const auto tours = take_sound_tours({{"empty", empty, R"([["Overview"]])"},
                                       {"failed", failed, stops},
                                       {"tuned", tuned, stops},
                                       {"begun", page(), stops}});

  EXPECT_THAT(text(tours.at("empty").at("Overview"), "text"), HasSubstr("This database has no results yet"));
  EXPECT_THAT(list(tours.at("failed").at("Overview"), "open"), ElementsAre("no_winner"));
  EXPECT_THAT(text(tours.at("failed").at("case"), "text"), HasSubstr("SIGSEGV"));
  EXPECT_THAT(list(tours.at("tuned").at("Overview"), "headings"), Contains("Nothing needs attention"));
  EXPECT_THAT(text(tours.at("tuned").at("History"), "text"), HasSubstr("vkbench bench --label"));
  EXPECT_THAT(list(tours.at("tuned").at("Speed-up"), "rows"), ElementsAre(StartsWith("LATER"), StartsWith("SUM_ROWS")));
  EXPECT_THAT(list(tours.at("tuned").at("Roofline"), "rows"), ElementsAre(StartsWith("SUM_ROWS")));
  EXPECT_THAT(list(tours.at("begun").at("case"), "tooltips"), Contains(StartsWith("first|time|10.00 µs")));
}

}  // namespace
}  // namespace vkb::test
