#include "measure/judge.h"

#include <bit>

#include "support/checks.h"

namespace vkb::test {
namespace {

const float kUnwritten = std::bit_cast<float>(kPoison);

Reference reference_of(const std::vector<double>& values) {
  Reference reference(values.size());
  reference.set_row(0, values);
  return reference;
}

std::string verdict(const Judge& judge, const std::vector<float>& output, const Tolerance& tolerance = {}) {
  Storage bytes(output.size() * sizeof(float));
  std::ranges::copy(output, bytes.as<float>().begin());
  const Outcome outcome = judge.judge(bytes, tolerance);
  return outcome.ok() ? "ok" : name_of(outcome.status) + ": " + outcome.reason;
}

TEST(Judge, NamesTheFirstBadElement) {
  const Judge judge(Layout::dense(kF32, 4), reference_of({1, 2, 3, 4}));
  EXPECT_EQ(verdict(judge, {1, 2, 3, 4.000001F}), "ok");
  EXPECT_EQ(verdict(judge, {1, 2.5F, 3, 0}), "wrong: dst[1] (output) is 2.5, expected 2; 2 of 4 elements are bad");
  EXPECT_THAT(verdict(judge, {1, 2, NAN, 4}), StartsWith("wrong: dst[2] (output) is nan"));
  EXPECT_THAT(verdict(judge, {1, 2, 3, kUnwritten}), StartsWith("wrong: dst[3] (output) was not written"));
}

TEST(Judge, OneBadElementCannotHideInALargeOutput) {
  constexpr size_t count = 200'000;
  std::vector<float> output(count, 1);
  output[150'000] = 1.01F;
  EXPECT_THAT(verdict(Judge(Layout::dense(kF32, count), reference_of(std::vector<double>(count, 1))), output),
              StartsWith("wrong: dst[150000]"));
}

TEST(Judge, ASmallErrorEverywhereFailsTheNmse) {
  const Judge judge(Layout::dense(kF32, 2), reference_of({1, 1}));
  EXPECT_EQ(verdict(judge, {1.001F, 1.001F}), "wrong: the NMSE (output) is 1e-06, above 1e-07");
  EXPECT_EQ(verdict(judge, {1.001F, 1.001F}, {.nmse = 5e-4}), "ok");
}

TEST(Judge, ALargePartCannotHideAWrongSmallOne) {
  Reference reference = reference_of({1000, 1000, 1, 1});
  reference.parts = {{"outputs", 0, 2}, {"states", 2, 4}};
  EXPECT_THAT(verdict(Judge(Layout::dense(kF32, 4), std::move(reference)), {1000, 1000, 1.01F, 1}),
              StartsWith("wrong: the NMSE (states)"));
}

TEST(Judge, TheGapsOfAStridedOutputMustStayUntouched) {
  const Judge judge(Layout::dense(kF32, 2, 2).padded(1), reference_of({1, 2, 3, 4}));
  EXPECT_EQ(verdict(judge, {1, 2, kUnwritten, 3, 4}), "ok");
  EXPECT_THAT(verdict(judge, {1, 2, 0, 3, 4}), StartsWith("wrong: dst[2] (output) is 0, and must not be written"));
}

TEST(Judge, AnElementThatWasNotSampledMustStillBeWritten) {
  Reference reference = reference_of({1, 2});
  reference.scales.as<float>()[1] = Reference::kNotSampled;
  const Judge judge(Layout::dense(kF32, 2), std::move(reference));
  EXPECT_EQ(verdict(judge, {1, 77}), "ok");
  EXPECT_THAT(verdict(judge, {1, kUnwritten}), HasSubstr("was not written"));
}

}  // namespace
}  // namespace vkb::test
