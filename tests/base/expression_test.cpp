#include "base/expression.h"

#include "support/checks.h"

namespace vkb::test {
namespace {

Value value_of(const std::string& text) {
  Scope scope;
  scope.set("n", int64_t{10});
  scope.set("zero", int64_t{0});
  scope.set("ne", IntList{7, 8, 9});
  scope.set("type", std::string("f16"));
  scope.set("device.shapes", IntList{16, 8, 16, 8, 8, 8});
  return Expression(text, "my.toml:4:12").evaluate(scope);
}

void expect_values(const std::vector<std::pair<std::string, Value>>& table) {
  for (const auto& [text, expected] : table) EXPECT_EQ(value_of(text), expected) << text;
}

TEST(Expression, FollowsThePrecedenceOfC) {
  expect_values({{"2 + 3 * 4", 14},
                 {"(2 + 3) * 4", 20},
                 {"10 - 4 - 3", 3},
                 {"64 / 4 / 2", 8},
                 {"-ne[1] * 2", -16},
                 {"1 + 1 == 2", 1},
                 {"1 < 2 == 2 <= 2", 1},
                 {"1 || 0 && 0", 1},
                 {"!0 + 1", 2},
                 {"0 ? 1 : 0 ? 2 : 3", 3}});
}

TEST(Expression, StaysIntegralUntilAnOperandIsReal) {
  expect_values({{"7 / 2", 3}, {"7 % 4", 3}, {"7 / 2.0", 3.5}, {"1e-1 * 5", 0.5}, {"2 == 2.0", 1}});
}

TEST(Expression, HasTheFunctionsThatTilingNeeds) {
  expect_values({{"ceil_div(n, 4)", 3},
                 {"ceil_div(8, 4)", 2},
                 {"ceil_div(-7, 2)", -3},
                 {"round_up(n, 8)", 16},
                 {"next_pow2(n)", 16},
                 {"next_pow2(16)", 16},
                 {"next_pow2(0)", 1},
                 {"min(n, 3) + max(n, 3)", 13},
                 {"sqrt(16)", 4.0},
                 {"pow(2, -1)", 0.5},
                 {"has_shape(device.shapes, 8, 8, 8)", 1},
                 {"has_shape(device.shapes, 8, 16, 8)", 0}});
}

TEST(Expression, ComparesWords) { expect_values({{"type == 'f16'", 1}, {"type != \"f16\"", 0}, {"true", 1}}); }

TEST(Expression, EvaluatesOnlyTheOperandsThatItNeeds) {
  expect_values({{"zero != 0 && n % zero == 0", 0}, {"zero == 0 || n / zero", 1}, {"zero ? n / zero : 5", 5}});
}

TEST(Expression, ListsEachVariableOnce) {
  EXPECT_THAT(Expression("min(b, a.x) + b * ne[i] + true").names(), ElementsAre("b", "a.x", "ne", "i"));
}

TEST(Expression, SaysWhereAndWhatEachFaultIs) {
  for (const BadInput& bad : std::vector<BadInput>{{"", "expected a value"},
                                                   {"n +", "expected a value at character 4"},
                                                   {"(n", "expected ')'"},
                                                   {"n n", "unexpected 'n' at character 3"},
                                                   {"n & 1", "unexpected '&'"},
                                                   {"'f16", "unclosed quote"},
                                                   {"12abc", "is not a number"},
                                                   {"ceildiv(n, 2)", "did you mean ceil_div?"},
                                                   {"min(1)", "min takes 2 arguments, not 1"},
                                                   {"zerro", "did you mean zero?"},
                                                   {"n / zero", "division by zero"},
                                                   {"n % zero", "division by zero"},
                                                   {"ceil_div(n, zero)", "division by zero"},
                                                   {"ne[3]", "index 3 is outside [7,8,9]"},
                                                   {"n[0]", "expected a list"},
                                                   {"type + 1", "expected a number"},
                                                   {"1.5 % 2", "expected an integer"},
                                                   {"4000000000 * 4000000000", "integer overflow"},
                                                   {"sqrt(-1)", "not a finite number"},
                                                   {std::string(100, '(') + "1", "levels of nesting"},
                                                   {std::string(5000, '1'), "longer than"}}) {
    EXPECT_THAT(refusal([&] { value_of(bad.text); }), AllOf(StartsWith("my.toml:4:12: "), HasSubstr(bad.complaint)));
  }
}

}  // namespace
}  // namespace vkb::test
