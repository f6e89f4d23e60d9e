#pragma once

#include "devices.h"
#include "history.h"
#include "sandbox.h"

namespace vkb::test {

inline const std::string kRows = "SUM_ROWS(type=f32,ne=[64,6,1,1],permute=0,slice=0)";
// Of an op that only its own kernel defines.
inline const std::string kOwnOp = "MY_OP(n=4)";
// Acts in HTML, Markdown, SQL, a terminal and a spreadsheet, and is not UTF-8.
inline const std::string kHostile = "=1+1 <img src=x> [a](b) `c` | *d* @e\"');\nDROP TABLE t; --\x1b[0m\xff";

// A database that is filled with invented history, a minute for each run.
class HistorySandbox : public Sandbox {
 protected:
  RunPtr add(const std::string& label, const Snapshot& points, const std::string& commit = "") {
    ++minutes_;
    Database database(file_);
    const std::string started = fmt::format("2020-01-02T{:02}:{:02}:00Z", minutes_ / 60, minutes_ % 60);
    return History(database).add({"", started, "bench", label, commit, "", "", "", "shaderc 1"}, device_, points);
  }
  Snapshot rows_at(double time_us) { return {{{"", kRows}, gpu_.bench(time_us)}}; }

  SimulatedGpu gpu_{Noise{0.003}};
  DeviceInfo device_ = minimal_gpu();
  std::string file_ = database_file();
  int minutes_ = 0;
};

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

}  // namespace vkb::test
