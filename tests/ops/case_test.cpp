#include "ops/case.h"
#include "ops/registry.h"
#include "support/checks.h"

namespace vkb::test {
namespace {

TEST(Case, HasOneSpellingWhateverWasTyped) {
  const std::string ggml = "GATED_LINEAR_ATTN(type=f32,head_count=2,head_size=64,n_seq_tokens=32,n_seqs=4)";
  EXPECT_EQ(parse_case(ggml).text(), ggml);
  EXPECT_EQ(parse_case("  gated_linear_attn( n_seqs = 4, HEAD_COUNT=2, type=F32, ) ").text(), ggml);
  EXPECT_EQ(parse_case("SOFT_MAX(mask=true,max_bias=-0)"), parse_case("SOFT_MAX(mask=1)"));
}

TEST(Case, ShowsKeysThatGgmlLacksOnlyWhenTheyAreSet) {
  EXPECT_THAT(parse_case("SUM_ROWS(row_pad=0)").text(), Not(HasSubstr("row_pad")));
  EXPECT_THAT(parse_case("SUM_ROWS(row_pad=3)").text(), HasSubstr("row_pad=3"));
}

TEST(Case, PrintsSixDecimalsUnlessThatLosesTheValue) {
  EXPECT_THAT(parse_case("SOFT_MAX(scale=0.125)").text(), HasSubstr("scale=0.125000,"));
  EXPECT_EQ(parse_case(parse_case("SOFT_MAX(scale=1e-8)").text()).real("scale"), 1e-8);
}

TEST(Case, IsLabelledByTheKeysThatDiffer) {
  const std::vector<Case> series{parse_case("SUM_ROWS(ne=[8,1,1,1])"), parse_case("SUM_ROWS(ne=[16,1,1,1])")};
  EXPECT_EQ(series[1].label(series), "ne=[16,1,1,1]");
  EXPECT_EQ(series[1].shared_text(series), "SUM_ROWS(type=f32,permute=0,slice=0)");
}

TEST(Case, RefusesByNameWhatItCannotHonour) {
  for (const BadInput& bad :
       std::vector<BadInput>{{"ROWS_SUM", "did you mean SUM_ROWS?"},
                             {"SUM_ROWS(ne=[1,1,1,1]", "does not end with ')'"},
                             {"SUM_ROWS(permute)", "is not key=value"},
                             {"SUM_ROWS(permut=1)", "did you mean permute?"},
                             {"SUM_ROWS(slice=0,slice=0)", "given twice"},
                             {"SUM_ROWS(type=q4_0)", "type=q4_0 is not implemented"},
                             {"SUM_ROWS(permute=2)", "permute=2 is not implemented"},
                             {"SUM_ROWS(ne=[4,4])", "a list of 4 numbers"},
                             {"SUM_ROWS(ne=[0,1,1,1])", "ne must be a whole number from 1"},
                             {"SUM_ROWS(ne=[99999999999999999999,1,1,1])", "ne must be a whole number"},
                             {"SUM_ROWS(ne=[65536,65536,1,1])", "4 GiB"},
                             {"SOFT_MAX(scale=nan)", "scale must be a number"},
                             {"SOFT_MAX(max_bias=8)", "positive with mask=1"}}) {
    EXPECT_THAT(refusal([&] { parse_case(bad.text); }), HasSubstr(bad.complaint));
  }
}

TEST(CaseRanges, ExpandListsAndSteps) {
  EXPECT_THAT(expand_ranges("A(n=1)"), ElementsAre("A(n=1)"));
  EXPECT_THAT(expand_ranges("{1..3}"), ElementsAre("1", "2", "3"));
  EXPECT_THAT(expand_ranges("{0..25+10}"), ElementsAre("0", "10", "20"));
  EXPECT_THAT(expand_ranges("{5,64..256*2}"), ElementsAre("5", "64", "128", "256"));
  EXPECT_THAT(expand_ranges("ne={[1,2],[3,4]}"), ElementsAre("ne=[1,2]", "ne=[3,4]"));
}

TEST(CaseRanges, VaryTheLastBracesFastest) {
  EXPECT_THAT(expand_ranges("{a,b}-{1,2}"), ElementsAre("a-1", "a-2", "b-1", "b-2"));
}

TEST(CaseRanges, RefuseWhatWouldNeverEnd) {
  for (const BadInput& bad : std::vector<BadInput>{{"{8..1}", "not a rising range"},
                                                   {"{1..8*1}", "not a rising range"},
                                                   {"{0..8*2}", "not a rising range"},
                                                   {"{1..8+0}", "not a rising range"},
                                                   {"{1..}", "not a rising range"},
                                                   {"n={1,2", "not closed"},
                                                   {"{1..2000000000}", "more than 10000 cases"},
                                                   {"{1..200}{1..200}", "more than 10000 cases"}}) {
    EXPECT_THAT(refusal([&] { expand_ranges(bad.text); }), HasSubstr(bad.complaint));
  }
}

}  // namespace
}  // namespace vkb::test
