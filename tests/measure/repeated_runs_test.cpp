#include "support/sandbox.h"

namespace vkb::test {
namespace {

// Kernels that are right the first time, for the sum of a single element.
class RepeatedRuns : public Sandbox {
 protected:
  Arguments kernel(const std::string& body, const std::string& scratch = "spare") const {
    write("once.comp", R"(#version 450
        layout(binding = 0) buffer Source { float x; };
        layout(binding = 1) buffer Result { float y; };
        layout(binding = 2) buffer Spare { uint runs; float kept; };
        void main() { runs = runs < 1000000 ? runs + 1 : 1; )" +
                           body + "}");
    const std::string manifest = fmt::format(R"(schema = 1
name = "once"
op = "SUM_ROWS"
constraints = ["ne[0] * ne[1] == 1"]
scratch.spare = 8
pass = [{{ shader = "once.comp", bind = ["src0", "dst", "{}"], groups = 1 }}])",
                                             scratch);
    return {"--kernel", write("once.toml", manifest), "--case", "SUM_ROWS(ne=[1,1,1,1])"};
  }

  static std::string rejection(const Arguments& command) {
    return vkbench_json(command, ExitCode::CheckFailed)["results"][0]["variants"][0]["reason"];
  }
};

TEST_F(RepeatedRuns, SkippingWorkThatAnEarlierRunDidIsWrong) {
  EXPECT_THAT(rejection(Arguments{"run"} + kernel("if (runs == 1) y = x;")), HasSubstr("was not written"));
}

TEST_F(RepeatedRuns, KeepingAnOperandInScratchIsWrong) {
  EXPECT_THAT(rejection(Arguments{"run"} + kernel("if (runs == 1) kept = x; y = kept;")), HasSubstr("is 0, expected"));
}

TEST_F(RepeatedRuns, DamageDuringTimingIsBlamedOnItsCause) {
  EXPECT_THAT(rejection(Arguments{"run"} + kernel("y = x; if (runs > 2) x += 1.0;")),
              HasSubstr("it changed its input src0, while it was timed"));
}

TEST_F(RepeatedRuns, AMisspeltBufferIsRefusedWithItsPlace) {
  EXPECT_THAT(complaint(Arguments{"verify"} + kernel("y = x;", "spore")),
              AllOf(HasSubstr("once.toml:6:"), HasSubstr("unknown buffer 'spore'; did you mean spare?")));
}

}  // namespace
}  // namespace vkb::test
