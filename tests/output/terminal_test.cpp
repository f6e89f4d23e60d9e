#include "base/text.h"
#include "output/results_text.h"
#include "output/table.h"
#include "support/checks.h"
#include "support/devices.h"
#include "support/inline_kernel.h"

#include "ops/registry.h"

namespace vkb::test {
namespace {

TEST(Terminal, ATableFitsAndLosesOnlyItsOptionalColumns) {
  Table table({"case", "?>baseline µs", "winner", ">median µs", "?note"});
  table.add({"MUL_MAT(type_a=q4_K,m=4096,n=1,k=14336)", "2595", "mm_quartets WG=256 ROWS=2 STEPS=1 PLANES=3", "14.3",
             "größer\x1b[0m als|gedacht"});
  for (size_t width = 40; width < 150; ++width) {
    const std::string text = table.fitted(width);
    for (const std::string& line : split_lines(text))
      EXPECT_LE(std::ranges::count_if(line, [](char byte) { return (byte & 0xC0) != 0x80; }), width) << text;
    EXPECT_TRUE(is_utf8(text));
    EXPECT_THAT(text, AllOf(HasSubstr("k=14336)"), HasSubstr("PLANES=3"), HasSubstr("14.3"), Not(HasSubstr("\x1b"))));
  }
  EXPECT_THAT(table.fitted(60), Not(HasSubstr("2595")));
  EXPECT_THAT(split_lines(trim(table.fitted(149))),
              ElementsAre(StartsWith("case "), StartsWith("---"), HasSubstr("als|gedacht")));
  EXPECT_THAT(table.markdown(), AllOf(HasSubstr("| baseline µs |"), HasSubstr("als\\|gedacht")));
}

TEST(Terminal, ARunsTextDoesNotContradictItself) {
  Kernel kernel = *inline_kernel(inline_pass());
  kernel.name = "k <b>x</b> [a](b)";
  const auto variant = [&](int64_t size, Outcome outcome) {
    return Measured{std::make_shared<Kernel>(kernel), {{"WG", size}}, Precision::F32, std::move(outcome)};
  };
  CaseResult result{parse_case("SUM_ROWS(ne=[4096,1024,1,1])")};
  result.variants = {variant(1, {.samples_us = {9}}), variant(2, {.samples_us = {5}}),
                     variant(3, {Status::Wrong, "<i>"}), variant(4, {Status::Skipped, "illegal"})};
  result.best = variant(2, {.samples_us = {4, 5, 80}});
  result.stored = variant(7, {.samples_us = {5}});
  result.baseline = variant(1, {.samples_us = {10}});
  result.legal = 219;
  const RunReport report{
      .device = minimal_gpu(), .ceilings = {.read_bytes_per_s = 1e12}, .results = {result}, .top = 5};
  const std::string text = run_text(report);
  EXPECT_THAT(text, AllOf(HasSubstr("best of these"), Not(HasSubstr("| winner")), HasSubstr("in cache"),
                          HasSubstr("3 of 219 tried: 2 ok, 1 wrong."), HasSubstr("is noisy (4.00 to 80.0 µs)"),
                          Not(HasSubstr(" <b>")), Not(HasSubstr("]("))));
  EXPECT_THAT(text, testing::ContainsRegex(R"(1 \| k .* WG=2 \(chosen\).*2 \| k .* WG=1 .*1\.80x)"));
  EXPECT_EQ(verdict_text(report), "1 verified winner stored, 2.00x as fast as the baseline.");
}

}  // namespace
}  // namespace vkb::test
