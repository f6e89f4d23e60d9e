#include "output/table.h"

#include "support/checks.h"

namespace vkb::test {
namespace {

TEST(Table, LinesUpByCharactersNotBytes) {
  Table table({"case", ">µs"});
  table.add({"a", "12.5"});
  table.add({"short"});
  EXPECT_EQ(table.text(),
            "| case  |   µs |\n"
            "| ----- | ---: |\n"
            "| a     | 12.5 |\n"
            "| short |      |\n");
}

TEST(Table, KeepsACellFromBecomingMarkup) {
  Table table({"name"});
  table.add({"a|b <i> *c* `d` \\\n\033e"});
  EXPECT_THAT(table.text(), HasSubstr(R"(| a\|b \<i> \*c\* \`d\` \\  e |)"));
}

TEST(Table, NumbersHaveThreeDigitsAndNoExponent) {
  EXPECT_EQ(short_number(0.5123), "0.512");
  EXPECT_EQ(short_number(3.434), "3.43");
  EXPECT_EQ(short_number(26.69), "26.7");
  EXPECT_EQ(short_number(2594660.4), "2594660");
}

}  // namespace
}  // namespace vkb::test
