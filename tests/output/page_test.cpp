#include "support/browser.h"
#include "support/report_sandbox.h"

namespace vkb::test {
namespace {

const std::string kMarkup =
    R"(</script><!--<script>"'><img src=x onerror=window.injected=1>&amp;{{data}}${injected=1}\u003c)";

class Page : public Report, public testing::WithParamInterface<const char*> {
 protected:
  void SetUp() override {
    if (!find_browser(GetParam())) GTEST_SKIP() << GetParam() << " is not on PATH";
  }

  // What every view must keep to. Returns the stops of each tour.
  static std::map<std::string, Json> take_sound_tours(const std::vector<Tour>& tours) {
    const Json results = take_tours(*find_browser(GetParam()), tours);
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

TEST_P(Page, ShowsAllItsViewsOnADesktopAndAPhone) {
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

  EXPECT_THAT(list(seen.at("Overview"), "headings"), Contains("4 cases need attention"));
  EXPECT_THAT(list(seen.at("Overview"), "open"), ElementsAre("wrong", "slower", "missing"));
  EXPECT_THAT(text(seen.at("Overview"), "text"),
              AllOf(HasSubstr("1 wrong, 2 slower, 1 missing, 1 faster, 1 same"), HasSubstr("30.0 → 33.0 µs at v20"),
                    HasSubstr("first at v12; driver 0.9 → 1.0"), HasSubstr("5.00 µs, unverified, at v20")));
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

TEST_P(Page, KeepsEveryStringText) {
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

TEST_P(Page, MakesSenseOfLittleOrNothing) {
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

TEST_P(Page, TellsOfASlowdownFromItsFirstLabelToItsMending) {
  const auto night = [&](int number, double time_us) {
    HistoryPoint timed = point(time_us);
    timed.config = fmt::format(R"({{"WG":{}}})", time_us);
    bench(fmt::format("v{}", number), {{{"", kSum}, timed}}, fmt::format("c0ffee{}", number));
  };
  std::vector<Tour> tours;
  for (int number = 1; number <= 16; ++number) {
    night(number, number <= 10 || number >= 14 ? 10 : number == 13 ? 400 : 512);
    if (number >= 13) tours.push_back({fmt::format("v{}", number), page(), R"([["Overview"]])"});
  }
  const auto seen = take_sound_tours(tours);
  const Json& slow = seen.at("v13").at("Overview");
  EXPECT_THAT(list(slow, "open"), ElementsAre("slower"));
  EXPECT_THAT(text(slow, "text"), AllOf(HasSubstr("first at v11 (commit c0ffee11); winner sum WG=10 → sum WG=512"),
                                        HasSubstr("slower +3900%"), Not(HasSubstr("inconclusive"))));
  for (const char* label : {"v14", "v15", "v16"}) {
    const Json& mended = seen.at(label).at("Overview");
    EXPECT_THAT(list(mended, "headings"), Contains("Nothing needs attention")) << label;
    EXPECT_THAT(list(mended, "open"), ElementsAre("recovered")) << label;
    EXPECT_THAT(text(mended, "text"), HasSubstr("it was slower at v11 to v13")) << label;
  }
}

TEST_P(Page, ARowIsOneMeasurementAndAChartOneClass) {
  tune();
  for (int64_t size = 1; size <= 3; ++size) {
    Measured half = variant({{"WG", size + 2}}, 39.0 + static_cast<double>(size));
    half.precision = Precision::F16;
    record(half, Stage::Screen, kProduct);
  }
  bench("later", {{{"", kSum}, point(40)}});
  const std::string stops = R"([["Overview"], ["Roofline", ["tab", "Roofline"]], ["case", ["link", "MUL_MAT"]],
      ["f16", ["choose", "Class", "f16"]], ["f32", ["choose", "Class", "f32"]]])";
  const Json seen = take_sound_tours({{"desktop", page(), stops}}).at("desktop");
  EXPECT_THAT(list(seen.at("Overview"), "rows"), AllOf(Contains(HasSubstr("|sum|40.0 µs|later||420 GB/s|42%|")),
                                                       Contains(HasSubstr("|inline|50.0 µs|tuning|4.00×|"))));
  EXPECT_THAT(list(seen.at("Roofline"), "rows"), Each(HasSubstr("|inline|")));
  EXPECT_THAT(list(seen.at("case"), "menus"), ElementsAre("inline, f32"));
  EXPECT_THAT(list(seen.at("case"), "headings"), Contains("WG up to +300%"));
  EXPECT_THAT(list(seen.at("f16"), "menus"), ElementsAre("inline, f16"));
  EXPECT_THAT(list(seen.at("f16"), "headings"), Contains("WG up to +5.0%"));
  EXPECT_THAT(list(seen.at("f32"), "rows"), Not(Contains(HasSubstr("|f16|"))));
}

TEST_P(Page, ARevertedShaderLosesItsWarning) {
  Kernel good = *kernel_;
  good.sources.on_disk = true;
  tune();
  query("DELETE FROM measurements WHERE status != 'ok'");
  start_run();
  kernel_ = inline_kernel(inline_pass(), "void main() { }");
  record(failure({{"WG", 64}}, Status::Wrong, "a race"));
  const std::string broken = page();
  start_run();
  database_.record_uses({std::make_shared<Kernel>(good)});
  const std::string stops = R"([["Overview"], ["case", ["link", "SUM_ROWS"]]])";
  const auto seen = take_sound_tours({{"broken", broken, stops}, {"reverted", page(), stops}});
  EXPECT_THAT(list(seen.at("broken").at("Overview"), "open"), ElementsAre("failed_variants"));
  EXPECT_THAT(list(seen.at("reverted").at("Overview"), "headings"), Contains("Nothing needs attention"));
  EXPECT_THAT(list(seen.at("reverted").at("case"), "rows"), Contains(StartsWith("inline ")).Times(6));
}

TEST_P(Page, OpensOnTheEnginesThatWereTuned) {
  const std::string product = parse_case(kProduct).text();
  database_.record({"llama-bench", "old.gguf", {{"mul_mat", product, 1, 5, 5, "", false}}});
  start_run();
  database_.record(
      {"llama-bench",
       "old.gguf",
       {{"mul_mat", product, 10, 100, 25, "mm_fast WG=4", true}, {"rope" + kMarkup, "", 25, 10, 10, "", false}}});
  cache_ = CacheMode::Cold;
  tune();
  const std::string stops = R"([["first"], ["rope", ["find", "rope"]], ["none", ["find", "conv"]],
      ["case", ["find", ""], ["link", "MUL_MAT"]]])";
  const Json seen = take_sound_tours({{"desktop", page(), stops}, {"phone", page(), stops, 360}}).at("desktop");
  EXPECT_EQ(seen.at("first").at("title"), "Engines · vkbench");
  EXPECT_THAT(text(seen.at("first"), "text"), AllOf(HasSubstr("before1.25 ms"), HasSubstr("after500 µs"),
                                                    HasSubstr("Speed-up2.50×"), HasSubstr("Still untuned50%")));
  EXPECT_THAT(list(seen.at("first"), "rows"),
              ElementsAre("MUL_MAT type_a=nvfp4 m=512 n=512 k=512|mm_fast|10|100 µs|25.0 µs|4.00×|50%",
                          StartsWith("rope" + kMarkup + "|untuned|")));
  EXPECT_THAT(list(seen.at("rope"), "rows"), SizeIs(1));
  EXPECT_THAT(list(seen.at("none"), "headings"), Contains("Nothing matches these filters"));
  EXPECT_EQ(seen.at("case").at("title"), product + " · vkbench");
}

TEST_P(Page, FindsWholeValuesAndKeepsChoicesAndFocus) {
  tune();
  for (int day = 0; day < 40; ++day) {
    Snapshot points;
    for (int n = 1; n <= (day == 39 ? 70 : 2); ++n)
      points[{"", fmt::format("OWN(type_a=q4_K,n={},an=1)", n)}] = point(n);
    bench(fmt::format("v{}", day), points);
  }
  const std::string html = page();
  const std::string stops = R"([["one", ["find", "own n=1"]], ["more", ["find", ""], ["more"]],
      ["none", ["choose", "Op", "SUM_ROWS"], ["choose", "Class", "f16"]],
      ["tab", ["link", "Clear"], ["tab", "History"]], ["range", ["choose", "Range", "30"]],
      ["sorted", ["tab", "Speed-up"], ["sort", "Time"], ["theme"]], ["case", ["link", "SUM_ROWS"]],
      ["left", ["find", "own"]], ["back", ["back"]], ["back again", ["back"]],
      ["kernel", ["link", "MUL_MAT"], ["choose", "Kernel", "f32"]]])";
  const Json seen = take_sound_tours({{"desktop", html, stops}}).at("desktop");
  EXPECT_THAT(list(seen.at("one"), "rows"), Contains(StartsWith("OWN")).Times(1));
  EXPECT_THAT(list(seen.at("one"), "rows").front(), StartsWith("OWN type_a=q4_K n=1|"));
  EXPECT_LT(seen.at("one").at("firstRow"), 400);
  EXPECT_THAT(text(seen.at("more"), "focus"), StartsWith("OWN type_a=q4_K n=59"));
  EXPECT_THAT(list(seen.at("none"), "headings"), Contains("Nothing matches these filters"));
  EXPECT_EQ(seen.at("none").at("focus"), "Class");
  EXPECT_EQ(seen.at("tab").at("focus"), "History");
  EXPECT_EQ(seen.at("range").at("focus"), "Range");
  EXPECT_EQ(seen.at("case").at("focus"), "view");
  EXPECT_EQ(seen.at("back").at("title"), kSum + " · vkbench");
  EXPECT_THAT(text(seen.at("back again"), "focus"), StartsWith("SUM_ROWS"));
  EXPECT_THAT(text(seen.at("kernel"), "address"), HasSubstr("kernel=inline"));

  const Json again =
      take_sound_tours({{"again", html, R"([["sorted"]])", 1280, true, seen.at("sorted").at("address")}});
  for (const char* part : {"rows", "background"})
    EXPECT_EQ(again.at("again").at("sorted").at(part), seen.at("sorted").at(part));
}

INSTANTIATE_TEST_SUITE_P(Browsers, Page, testing::Values("chromium", "firefox"));

}  // namespace
}  // namespace vkb::test
