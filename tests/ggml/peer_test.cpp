#include "base/text.h"
#include "ggml/ggml_names.h"
#include "ggml/ggml_peer.h"
#include "ops/registry.h"
#include "support/devices.h"
#include "support/faulty_sum.h"
#include "support/sandbox.h"
#include "support/unchecked_winner.h"

namespace vkb::test {
namespace {

std::string mock_binary() { return test_file("data/mock-test-backend-ops"); }

TEST(GgmlTestFile, LinesAreThoseThatGgmlAccepted) {
  const std::vector<std::string> lines = split_lines(read_file(test_file("data/ggml-test-lines.txt")));
  size_t compared = 0;
  for (size_t i = 0; i < lines.size(); i += 2) {
    const std::vector<std::string> heading = split_outside_brackets(lines[i], ' ');
    if (std::ranges::count(all_ops(), split_case(heading.at(0)).op, &Op::name) == 0) continue;
    const Case shape = parse_case(heading.at(0));
    const Precision precision = parse_precision(heading.at(1));
    const std::string& expected = lines.at(i + 1);
    const int number = usual_ggml_number(find_op(shape.op())).value();
    EXPECT_EQ(ggml_test_line(shape, precision, number, expected.substr(expected.rfind(' ') + 1)), expected + "\n");
    ++compared;
  }
  EXPECT_GE(compared, 8);
}

TEST(GgmlTestFile, HasNoLineForWorkThatTheFormCannotState) {
  EXPECT_EQ(ggml_test_line(parse_case("SOFT_MAX(inplace=1)"), Precision::F32, 46, "name"), std::nullopt);
}

class Peer : public Sandbox {
 protected:
  Peer() { set_variable("MOCK_DEVICE", minimal_gpu().name); }
  std::optional<double> time_us() { return peer_.time_us(parse_case(kSmallSum), Precision::F32); }

  GgmlPeer peer_{mock_binary(), minimal_gpu()};
};

TEST_F(Peer, FindsOutAShiftedOpNumber) {
  EXPECT_EQ(peer_.op_number(parse_case(kSmallSum)), 18);
  EXPECT_EQ(peer_.op_number(parse_case("SOFT_MAX")), std::nullopt);
}

TEST_F(Peer, TakesTheHotOfTwoTimes) { EXPECT_EQ(time_us(), 12.34); }

TEST_F(Peer, AnUnsupportedCaseHasNoTime) {
  set_variable("MOCK_RESULT", "not supported");
  EXPECT_EQ(time_us(), std::nullopt);
}

TEST_F(Peer, OutputWithoutATimeIsAnError) {
  set_variable("MOCK_RESULT", "0.00 us/run");
  EXPECT_THAT(refusal([&] { time_us(); }, ExitCode::Environment), HasSubstr("printed no time"));
}

TEST_F(Peer, RefusesATimeFromAnotherDevice) {
  set_variable("MOCK_DEVICE", "Other GPU");
  EXPECT_THAT(refusal([&] { time_us(); }, ExitCode::Environment), HasSubstr("ran on Other GPU, not on Minimal GPU"));
  set_variable("MOCK_DEVICE", "");
  EXPECT_THAT(refusal([&] { time_us(); }, ExitCode::Environment), HasSubstr("-DGGML_VULKAN=ON"));
}

TEST_F(Peer, RefusesWhatIsNoTestBackendOps) {
  EXPECT_THAT(refusal([&] { GgmlPeer(path("gone"), minimal_gpu()); }), HasSubstr("cannot run"));
  EXPECT_THAT(refusal([&] { GgmlPeer(path(""), minimal_gpu()); }), HasSubstr("holds no test-backend-ops"));
  EXPECT_THAT(refusal([&] { GgmlPeer(vkbench_executable(), minimal_gpu()); }), HasSubstr("does not answer --list-ops"));
}

TEST_F(Peer, AWinnerThatFailsInAnyWayIsNoLongerServed) {
  Database database(database_file());
  database.select(open_lavapipe()->device());
  const Question question{parse_case(kSmallSum)};
  const KernelPtr kernel = load_kernel(std::filesystem::path(faulty_sum_manifest()));
  for (const Fault fault : {WritesNothing, Crashes}) {
    store_unchecked_winner(database, question.shape, kernel, {{"FAULT", fault}, {"TWIN", 0}});
    EXPECT_THAT(complaint({"peer", "--ggml", mock_binary(), "--case", kSmallSum}, ExitCode::CheckFailed),
                HasSubstr("the stored winner"));
    EXPECT_FALSE(database.best(question, Precision::F32)) << int{fault};
  }
}

TEST_F(Peer, TheCommandTimesTheStoredWinnerBesideIt) {
  const Arguments peer{"peer", "--ggml", mock_binary(), "--case", kSmallSum};
  EXPECT_THAT(complaint(peer, ExitCode::CheckFailed), HasSubstr("`vkbench run`"));
  set_variable("MOCK_DEVICE", vkbench_json(Arguments{"run"} + faulty_sum()).at("device").at("name"));

  const Json result = vkbench_json(peer).at("results").at(0);
  EXPECT_EQ(result.at("case"), parse_case(kSmallSum).text());
  EXPECT_EQ(result.at("precision"), "f32");
  EXPECT_EQ(result.at("peer_us"), 12.34);
  EXPECT_DOUBLE_EQ(result.at("ratio").get<double>(), 12.34 / result.at("vkbench_us").get<double>());
}

}  // namespace
}  // namespace vkb::test
