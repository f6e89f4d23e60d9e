#include "base/text.h"

#include "support/checks.h"

namespace vkb::test {
namespace {

TEST(Text, SuggestsTheNameThatWasMeant) {
  const std::vector<std::string> ops{"MUL_MAT", "MUL_MAT_ID", "GATED_LINEAR_ATTN", "SOFT_MAX"};
  EXPECT_EQ(unknown_name("op", "MAT_MUL", ops), "unknown op 'MAT_MUL'; did you mean MUL_MAT?");
  EXPECT_THAT(unknown_name("op", "softmax", ops), HasSubstr("did you mean SOFT_MAX?"));
  EXPECT_THAT(unknown_name("op", "GATED_LINEAR", ops), HasSubstr("did you mean GATED_LINEAR_ATTN?"));
  EXPECT_THAT(unknown_name("op", "CONV_2D", ops), HasSubstr("choose from MUL_MAT, MUL_MAT_ID, "));
}

TEST(Text, ReadsDurations) {
  EXPECT_EQ(parse_seconds("500ms"), 0.5);
  EXPECT_EQ(parse_seconds("90s"), 90);
  EXPECT_EQ(parse_seconds("2m"), 120);
  EXPECT_EQ(parse_seconds("1.5h"), 5400);
  EXPECT_EQ(parse_seconds("7"), 7);
  for (const char* bad : {"", "s", "0", "-1s", "5 days", "inf", "1e9h"}) {
    EXPECT_THAT(refusal([&] { parse_seconds(bad); }), HasSubstr("is not a duration"));
  }
}

TEST(Text, TakesANumberOnlyIfItIsTheWholeText) {
  EXPECT_EQ(parse_integer("+12"), 12);
  EXPECT_EQ(parse_real("-1e-3"), -0.001);
  for (const char* bad : {"", "12x", "1,5", "+-1", "nan"}) {
    EXPECT_FALSE(parse_integer(bad)) << bad;
    EXPECT_FALSE(parse_real(bad)) << bad;
  }
}

TEST(Text, Splits) {
  EXPECT_THAT(split_outside_brackets("a=[1,2], f(x,y),", ','), ElementsAre("a=[1,2]", "f(x,y)", ""));
  EXPECT_THAT(split_lines("a\r\n\nb"), ElementsAre("a", "", "b"));
}

}  // namespace
}  // namespace vkb::test
