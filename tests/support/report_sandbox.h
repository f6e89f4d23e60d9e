#pragma once

#include "base/text.h"
#include "devices.h"
#include "history/timing.h"
#include "inline_kernel.h"
#include "ops/registry.h"
#include "sandbox.h"
#include "store/survey.h"

namespace vkb::test {

inline const std::string kSum = "SUM_ROWS(type=f32,ne=[4096,1024,1,1],permute=0,slice=0)";
inline const std::string kProduct = "MUL_MAT(m=512,n=512,k=512)";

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
    survey.visit_cases(survey.devices().at(0), {},
                       [&](const std::string&, const std::vector<SurveyedVariant>& variants) {
                         for (const SurveyedVariant& one : variants) {
                           found.push_back(fmt::format("{} {} {} {:g}", to_text(one.parameters()), name_of(one.cache),
                                                       name_of(one.status), one.timing.time_us));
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

}  // namespace vkb::test
