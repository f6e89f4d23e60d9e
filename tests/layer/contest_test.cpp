#include "layer/contest.h"

#include "support/checks.h"

namespace vkb::test {
namespace {

using layer::Agreement;
using layer::Contest;
using Floats = std::vector<float>;

Floats wave(float size, size_t count = 512) {
  Floats values(count);
  for (size_t i = 0; i < count; ++i) values[i] = size * std::sin(static_cast<float>(i + 1));
  return values;
}

Floats sum_of(Floats first, const Floats& second) {
  std::ranges::transform(first, second, first.begin(), std::plus());
  return first;
}

Agreement::Kind verdict(const Floats& engine, const Floats& substitute, const Floats& alone,
                        Precision precision = Precision::F32) {
  return layer::compare_results(engine, substitute, alone, 256, precision).kind;
}

TEST(FirstUseCheck, AllowsTheRoundingOfItsClassAndNoMore) {
  const Floats exact = wave(1);
  EXPECT_EQ(verdict(exact, wave(1.0001F), exact), Agreement::Kind::Agrees);
  EXPECT_EQ(verdict(exact, wave(1.01F), exact), Agreement::Kind::Differs);
  EXPECT_EQ(verdict(exact, wave(1.01F), exact, Precision::F16), Agreement::Kind::Agrees);
  EXPECT_EQ(verdict(exact, wave(1.5F), exact, Precision::F16), Agreement::Kind::Differs);
}

TEST(FirstUseCheck, ALargeRowHidesNoWrongSmallOne) {
  Floats engine = wave(1);
  std::fill_n(engine.begin(), 256, 1e6F);
  for (const float wrong : {0.0F, NAN}) {
    Floats substitute = engine;
    substitute.back() = wrong + 2;
    EXPECT_EQ(verdict(engine, substitute, engine), Agreement::Kind::Differs);
  }
}

TEST(FirstUseCheck, ALargeAddendHidesNoError) {
  EXPECT_EQ(verdict(sum_of(wave(1), Floats(512, 100)), sum_of(wave(1.05F), Floats(512, 100)), wave(1.05F)),
            Agreement::Kind::Differs);
  EXPECT_EQ(verdict(Floats(512, 1e9F), Floats(512, 1e9F), wave(1)), Agreement::Kind::Untelling);
}

TEST(FirstUseCheck, ZerosProveNothing) {
  const Floats zeros(512);
  EXPECT_EQ(verdict(zeros, zeros, zeros), Agreement::Kind::Untelling);
}

// Entrant 0 is the engine. A substitute whose time is negative is wrong.
Contest decided(const std::vector<double>& times_us, size_t samples = 11) {
  std::vector<Contest::Entrant> substitutes;
  for (size_t i = 1; i < times_us.size(); ++i) substitutes.push_back({std::to_string(i), 1.03});
  Contest contest(substitutes, samples);
  for (int call = 0; call < 200; ++call) {
    const auto turn = contest.next_turn(true);
    if (!turn) continue;
    const double time_us = times_us[turn->entrant];
    if (turn->checks) {
      contest.checked(turn->entrant, {time_us < 0 ? Agreement::Kind::Differs : Agreement::Kind::Agrees});
    } else {
      contest.timed(turn->entrant, time_us);
    }
  }
  return contest;
}

TEST(Contest, TheFastestRightSubstituteWinsIfItClearlyBeatsTheEngine) {
  EXPECT_EQ(decided({10, 9, 5, -1}).winner(), 2);
  EXPECT_EQ(decided({10, 9.9}).winner(), 0);
  EXPECT_THAT(decided({10, 20}).reason(), HasSubstr("1 was not clearly faster"));
  EXPECT_THAT(decided({10, -1}).reason(), HasSubstr("failed its check"));
}

TEST(Contest, ARisingClockFavoursNoEntrant) {
  const std::array times_us{20.0, 10.0, 11.0, 12.0};
  Contest contest({{"1"}, {"2"}, {"3"}}, 31);
  for (int call = 0; call < 400; ++call) {
    // At first there is memory for one check only.
    const auto turn = contest.next_turn(call == 0 || call > 30);
    if (turn && turn->checks) contest.checked(turn->entrant, {});
    if (turn && !turn->checks)
      contest.timed(turn->entrant, times_us.at(turn->entrant) * std::max(1.0, 5 - call / 25.0));
  }
  EXPECT_EQ(contest.winner(), 1);
  EXPECT_EQ(contest.entrants()[0].median_us(), 20);
  EXPECT_EQ(contest.entrants()[1].median_us(), 10);
}

TEST(Contest, AHeadStartCountsAtAnyClockUpToItsLimit) {
  for (const auto& [slowness, most_us, winner] : {std::tuple(1.0, 1.5, 1), {5.0, 100.0, 1}, {5.0, 1.5, 2}}) {
    const std::array times_us{9.0, 6.0, 5.3};
    Contest contest({{"fused", 1, 0.25, most_us}, {"plain"}}, 11);
    while (const auto turn = contest.next_turn(true)) {
      if (turn->checks) contest.checked(turn->entrant, {});
      if (!turn->checks) contest.timed(turn->entrant, slowness * times_us.at(turn->entrant));
    }
    EXPECT_EQ(contest.winner(), winner);
  }
}

TEST(Contest, WithoutTimingASlowSubstituteWinsButNoWrongOne) {
  EXPECT_EQ(decided({10, 20}, 0).winner(), 1);
  EXPECT_EQ(decided({10, -1}, 0).winner(), 0);
}

TEST(Contest, ACheckThatProvedNothingOrNeverRanIsRepeated) {
  Contest contest({{"substitute"}}, 0);
  contest.withdraw(contest.next_turn(true).value());
  contest.checked(contest.next_turn(true).value().entrant, {Agreement::Kind::Untelling});
  EXPECT_EQ(contest.winner(), std::nullopt);
  contest.checked(contest.next_turn(true).value().entrant, {Agreement::Kind::Agrees});
  EXPECT_EQ(contest.winner(), 1);
  contest.disqualify(1, "no memory");
  EXPECT_EQ(contest.winner(), 0);
}

}  // namespace
}  // namespace vkb::test
