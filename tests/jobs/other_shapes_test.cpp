// Bugs that the tuned shape does not show, and the one check behind every command.
#include "base/random.h"
#include "jobs/tables/remainders.h"
#include "plan/instrument.h"
#include "support/devices.h"
#include "support/edited.h"
#include "support/sandbox.h"

namespace vkb::test {
namespace {

constexpr const char* kUnrolledSum = R"(#version 450
layout(local_size_x = 1) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };
layout(push_constant) uniform Push { uint n; };
void main() {
  const uint row = gl_WorkGroupID.x * n;
  float sum = 0.0;
  uint i = 0;
  for (; i + 4 <= n; i += 4) sum += x[row + i] + x[row + i + 1] + x[row + i + 2] + x[row + i + 3];
  for (; i < n; ++i) sum += x[row + i];
  y[gl_WorkGroupID.x] = sum;
}
)";
constexpr const char* kTail = "for (; i < n; ++i)";
constexpr const char* kStore = "y[gl_WorkGroupID.x] = sum;";

class OtherShapes : public Sandbox {
 protected:
  Arguments with_shader(const std::vector<std::pair<std::string, std::string>>& edits) const {
    write("k.comp", edited(kUnrolledSum, edits));
    return {"--kernel",
            write("k.toml",
                  "schema = 1\nname = 'mine'\nop = 'SUM_ROWS'\n[[pass]]\nshader = 'k.comp'\nbind = ['src0', 'dst']\n"
                  "push = [{ u32 = 'ne[0]' }]\ngroups = 'ne[1] * ne[2] * ne[3]'\n"),
            "--case", "SUM_ROWS(ne=[32,64,1,1])"};
  }

  // As if it had been the fastest, which on a CPU is not to be relied on.
  Finished export_as_winner(const Arguments& kernel) {
    EXPECT_EQ(vkbench(Arguments{"run"} + kernel).exit_code, 0);
    query("UPDATE choices SET winner_id = selected_id");
    return vkbench({"export", "--format", "table", "--output", path("table")});
  }

  std::string served(int length) const {
    const Finished found =
        vkbench({"lookup", "--table", path("table"), "--case", fmt::format("SUM_ROWS(ne=[{},64,1,1])", length)});
    return found.out.substr(0, found.out.find('\n'));
  }
};

TEST_F(OtherShapes, RunVerifyAndBenchAllRejectAWrongTailAStrayAccessAndARace) {
  ASSERT_EQ(vkbench(Arguments{"run"} + with_shader({})).exit_code, 0);
  std::filesystem::copy_file(database_file(), path("tuned.db"));
  const std::string shared = "shared float s[2];\nvoid main";
  for (const auto& [edits, reason] :
       std::vector<std::pair<std::vector<std::pair<std::string, std::string>>, std::string>>{
           {{{kTail, "if (i < n)"}}, "at the neighbouring shape SUM_ROWS(type=f32,ne=[47,"},
           {{{kStore, std::string(kStore) + " y[gl_NumWorkGroups.x] = 0.0;"}}, "past the end of dst"},
           {{{"sum = 0.0", "sum = x[row + n] == 7.0 ? 1e-30 : 0.0"}}, "reads outside src0"},
           {{{"sum = 0.0;", "sum;"}}, "dst[0]"},
           {{{"local_size_x = 1", "local_size_x = 2"},
             {"void main", shared},
             {kStore, "s[gl_LocalInvocationID.x] = sum; y[gl_WorkGroupID.x] = s[0];"}},
            "race on the shared variable `s`"}}) {
    if (reason == "dst[0]" && may_limit_loop_turns(open_lavapipe()->device())) continue;
    const Arguments kernel = with_shader(edits);
    for (const Arguments& command : {Arguments{"run"}, {"verify"}, {"bench", "--tuned", "--restarts", "1"}}) {
      std::filesystem::copy_file(path("tuned.db"), database_file(), std::filesystem::copy_options::overwrite_existing);
      const Finished finished = vkbench(command + kernel + Arguments{"--json"});
      EXPECT_EQ(finished.exit_code, 1) << command[0];
      EXPECT_THAT(finished.out, HasSubstr(reason)) << command[0];
    }
  }
}

TEST_F(OtherShapes, AVariantThatTheDeviceCannotLaunchUsesNoneOfVerifysBudget) {
  const Arguments kernel = with_shader({{"local_size_x = 1", "local_size_x = WG, local_size_y = WG"}});
  write("k.toml", read_file(path("k.toml")) + "[params]\nWG = { values = [1, 1024], default = 1024 }\n");
  EXPECT_THAT(vkbench(Arguments{"verify", "--budget", "1"} + kernel).out, HasSubstr("1 ok, 0 wrong, 1 skipped"));
}

TEST_F(OtherShapes, ARightKernelGetsItsRange) {
  EXPECT_EQ(export_as_winner(with_shader({})).exit_code, 0);
  EXPECT_EQ(served(38), "mine");
}

TEST_F(OtherShapes, OneWrongRemainderCostsTheRangeButNotTheTunedShape) {
  EXPECT_THAT(export_as_winner(with_shader({{kTail, "if (n % 16 != 6) for (; i < n; ++i)"}})).err,
              HasSubstr("mine gets no range"));
  EXPECT_EQ(served(32), "mine");
  EXPECT_NE(served(33), "mine");
}

TEST_F(OtherShapes, AFaultThatIsNotOfItsShapeCostsTheWin) {
  // Right on ordinary inputs everywhere.
  EXPECT_THAT(export_as_winner(with_shader({{kStore, "y[gl_WorkGroupID.x] = n > 100 ? max(sum, -1e4) : sum;"}})).err,
              HasSubstr("mine is no winner"));
  EXPECT_THAT(query("SELECT kernel AS value FROM winners"), Not(Contains("mine")));
}

TEST(Remainders, AFewSizesLeaveEveryRemainderOfEveryUnroll) {
  Random random(3);
  for (int trial = 0; trial < 12; ++trial) {
    const int64_t step = int64_t{1} << random.below(7);
    const auto low = static_cast<int64_t>(1 + random.below(3000)) * step;
    const int64_t high = 16 * low;
    const std::set<int64_t> sizes = telling_sizes({low, high, step}, {{"WG", 384}}, [](int64_t) { return true; });
    EXPECT_LE(sizes.size(), 48) << low;
    EXPECT_TRUE(*sizes.begin() >= low && *sizes.rbegin() <= high);
    for (int64_t unit = step; unit <= 4096 && 32 * unit <= high - low; unit *= 2) {
      for (const int64_t unroll : {3, 4, 5, 7, 16}) {
        std::set<int64_t> left;
        for (const int64_t size : sizes) left.insert(size / unit % unroll);
        EXPECT_THAT(left, SizeIs(unroll)) << "from " << low << " in units of " << unit;
      }
    }
    const int64_t tile = 384 * step;
    for (const int64_t over : {int64_t{0}, step, tile - step}) {
      if (2 * tile > high - low) break;
      EXPECT_THAT(sizes, Contains(testing::Truly([&](int64_t size) { return size % tile == over; }))) << low;
    }
  }
}

TEST(Remainders, TakeOnlyAcceptedSizes) {
  EXPECT_THAT(telling_sizes({2, 20, 1}, {}, [](int64_t size) { return size % 6 == 0; }), ElementsAre(6, 12, 18));
}

}  // namespace
}  // namespace vkb::test
