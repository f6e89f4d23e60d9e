#include "search/strategy.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <map>
#include <numeric>
#include <set>

#include "base/error.h"
#include "search/search_math.h"

namespace vkb {
namespace {

using Objective = std::function<std::optional<double>(const Proposal&)>;

SearchSpace grid(size_t dimensions, size_t values, const std::function<bool(const Point&)>& allows = nullptr) {
  std::vector<double> axis(values);
  std::iota(axis.begin(), axis.end(), 1.0);
  return {std::vector(dimensions, axis), allows ? allows : [](const Point&) { return true; }};
}

bool has_even_sum(const Point& point) { return std::accumulate(point.begin(), point.end(), 0U) % 2 == 0; }

// 1 where every index is 4, and slower with the distance from there.
double bowl(const Proposal& proposal) {
  double time = 1;
  for (const uint32_t index : proposal.point) time += 0.125 * (index - 4.0) * (index - 4.0);
  return time;
}

std::vector<Proposal> search(Strategy& strategy, size_t budget, const Objective& objective = bowl, size_t batch = 8) {
  std::vector<Proposal> tried;
  while (tried.size() < budget) {
    const size_t count = std::min(batch, budget - tried.size());
    const auto proposals = strategy.propose(count);
    EXPECT_LE(proposals.size(), count);
    if (proposals.empty()) break;
    for (const Proposal& proposal : proposals) strategy.observe(proposal, objective(proposal));
    tried.insert(tried.end(), proposals.begin(), proposals.end());
  }
  return tried;
}

size_t distinct(const std::vector<Proposal>& tried) { return std::set(tried.begin(), tried.end()).size(); }

double best_time(const std::vector<Proposal>& tried, const Objective& objective = bowl) {
  double best = HUGE_VAL;
  for (const Proposal& proposal : tried) best = std::min(best, objective(proposal).value_or(HUGE_VAL));
  return best;
}

// Zero where the system does not say.
size_t peak_memory_kb() {
  std::ifstream status("/proc/self/status");
  size_t kilobytes = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:") status >> kilobytes;
  }
  return kilobytes;
}

class EveryStrategy : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(Search, EveryStrategy, testing::ValuesIn(strategy_names()),
                         [](const auto& strategy) { return strategy.param; });

TEST_P(EveryStrategy, ProposesEachAllowedPointOnceAndEnds) {
  const auto nothing = [](const Point&) { return false; };
  const std::vector spaces{grid(3, 4, has_even_sum), grid(0, 0), grid(2, 3, nothing), grid(1, 0), grid(1, 5)};
  const auto tried = search(*make_strategy(GetParam(), spaces, 20, 1), 1000);
  EXPECT_EQ(tried.size(), 32U + 1 + 5);
  EXPECT_EQ(distinct(tried), tried.size());
  for (const auto& [space, point] : tried) EXPECT_TRUE(spaces[space].allows(point));
}

TEST_P(EveryStrategy, EndsAtOnceWithoutSpaces) {
  EXPECT_TRUE(make_strategy(GetParam(), {}, 10, 1)->propose(4).empty());
}

TEST_P(EveryStrategy, GoesOnWhenEverythingFailsOrTies) {
  for (const std::optional<double> time : {std::optional<double>(), std::optional(2.0)}) {
    const auto tried = search(*make_strategy(GetParam(), {grid(2, 6)}, 20, 1), 99, [&](const auto&) { return time; });
    EXPECT_EQ(distinct(tried), 36U);
  }
}

TEST_P(EveryStrategy, SkipsPointsObservedBeforehandEvenIfRepeatedOrNotAllowed) {
  const auto strategy = make_strategy(GetParam(), {grid(2, 6, has_even_sum)}, 10, 1);
  strategy->observe({0, {2, 2}}, 3.0);
  strategy->observe({0, {2, 2}}, std::nullopt);
  strategy->observe({0, {2, 3}}, 0.5);
  strategy->observe({0, {9, 9, 9}}, 0.5);
  const auto tried = search(*strategy, 1000);
  EXPECT_EQ(tried.size(), 17U);
  EXPECT_EQ(std::ranges::count(tried, Proposal{0, {2, 2}}), 0);
}

TEST_P(EveryStrategy, DoesNotRepeatProposalsThatWereNeverObserved) {
  const auto strategy = make_strategy(GetParam(), {grid(2, 8)}, 30, 1);
  auto tried = search(*strategy, 16);
  for (const auto& unobserved : strategy->propose(10)) tried.push_back(unobserved);
  for (const auto& later : search(*strategy, 1000)) tried.push_back(later);
  EXPECT_EQ(tried.size(), 64U);
  EXPECT_EQ(distinct(tried), 64U);
}

TEST_P(EveryStrategy, RepeatsItsSearchForTheSameSeed) {
  const auto run = [](uint64_t seed) { return search(*make_strategy(GetParam(), {grid(3, 8)}, 40, seed), 40); };
  EXPECT_EQ(run(1), run(1));
  EXPECT_EQ(run(1) == run(2), GetParam() == "exhaustive");
}

TEST_P(EveryStrategy, SearchesABillionCombinationsWithoutListingThem) {
  size_t checks = 0;
  const auto one_in_a_thousand = [&](const Point& p) {
    ++checks;
    return p[0] == p[1] && p[2] == p[3] && p[4] == p[5];
  };
  std::ofstream("/proc/self/clear_refs") << "5";  // Forgets the peak of earlier tests.
  const size_t memory_before = peak_memory_kb();
  const auto tried = search(*make_strategy(GetParam(), {grid(9, 10, one_in_a_thousand)}, 200, 1), 200);
  EXPECT_LT(peak_memory_kb() - memory_before, 150'000U);
  EXPECT_LT(checks, 2'000'000U);
  EXPECT_EQ(distinct(tried), 200U);
  for (const Proposal& proposal : tried) EXPECT_TRUE(one_in_a_thousand(proposal.point));
}

TEST(Strategy, UnknownNameIsAnInputError) { EXPECT_THROW(make_strategy("annealing", {}, 1, 1), Error); }

TEST(Strategy, AutoIsExhaustiveExactlyWhenTheAllowedPointsFit) {
  const auto run = [](const char* name, size_t budget) {
    return search(*make_strategy(name, {grid(2, 6, has_even_sum), grid(0, 0)}, budget, 7), budget);
  };
  EXPECT_EQ(run("auto", 19), run("exhaustive", 19));
  EXPECT_EQ(run("auto", 18), run("model", 18));
}

TEST(Strategy, ExhaustiveAndRandomTakeTurnsAmongSpaces) {
  for (const char* name : {"exhaustive", "random"}) {
    std::vector<size_t> turns;
    for (const auto& proposal : search(*make_strategy(name, {grid(2, 9), grid(0, 0), grid(1, 9)}, 7, 1), 7, bowl, 2)) {
      turns.push_back(proposal.space);
    }
    EXPECT_EQ(turns, (std::vector<size_t>{0, 1, 2, 0, 2, 0, 2})) << name;
  }
}

TEST(RandomStrategy, DrawsEveryPairOfPointsEquallyOften) {
  std::map<std::vector<Proposal>, int> counts;
  for (uint64_t seed = 0; seed < uint64_t{56} * 200; ++seed) {
    ++counts[make_strategy("random", {grid(2, 4, has_even_sum)}, 2, seed)->propose(2)];
  }
  EXPECT_EQ(counts.size(), 8U * 7);
  for (const auto& [pair, count] : counts) EXPECT_NEAR(count, 200, 60);
}

TEST(RandomStrategy, GivesUpOnAHugeSpaceThatAllowsNothing) {
  EXPECT_TRUE(make_strategy("random", {grid(3, 1000, [](const Point&) { return false; })}, 9, 1)->propose(1).empty());
}

TEST(ModelStrategy, FindsTheBottomOfABowlInBatchesOfAnySize) {
  for (const size_t batch : {1, 4, 16}) {
    EXPECT_EQ(best_time(search(*make_strategy("model", {grid(4, 7)}, 80, batch), 80, bowl, batch)), 1) << batch;
  }
}

TEST(ModelStrategy, ClosesInOnTheBestOfASpaceTooLargeToList) {
  const auto run = [](const char* name) { return best_time(search(*make_strategy(name, {grid(9, 10)}, 150, 1), 150)); };
  EXPECT_LT(run("model") - 1, (run("random") - 1) / 3);
}

TEST(ModelStrategy, KeepsOutOfARegionThatFails) {
  const Objective half_fails = [](const Proposal& p) { return p.point[0] < 4 ? std::nullopt : std::optional(bowl(p)); };
  const auto tried = search(*make_strategy("model", {grid(4, 8)}, 80, 1), 80, half_fails);
  EXPECT_LT(std::count_if(tried.begin() + 20, tried.end(), [&](const auto& p) { return !half_fails(p); }), 15);
  EXPECT_EQ(best_time(tried, half_fails), 1);
}

TEST(ModelStrategy, SpendsLittleOnAKernelThatIsSlowEverywhere) {
  const Objective first_is_slow = [](const Proposal& p) { return bowl(p) * (p.space == 0 ? 10 : 1); };
  const auto tried = search(*make_strategy("model", {grid(3, 8), grid(3, 8), grid(0, 0)}, 80, 1), 80, first_is_slow);
  EXPECT_LE(std::ranges::count(tried, 0U, &Proposal::space), 10);
  EXPECT_EQ(std::ranges::count(tried, 2U, &Proposal::space), 1);
}

TEST(ModelStrategy, BuildsOnManyStoredResults) {
  const auto strategy = make_strategy("model", {grid(4, 7)}, 8, 1);
  for (const Proposal& stored : make_strategy("random", {grid(4, 7)}, 600, 1)->propose(600)) {
    if (bowl(stored) > 1) strategy->observe(stored, bowl(stored));
  }
  EXPECT_EQ(best_time(search(*strategy, 8)), 1);
}

// Fails where a compiler fuses multiplies and adds, and after any deliberate change to the model.
TEST(ModelStrategy, SearchesAlikeOnEveryPlatform) {
  uint32_t digest = 0;
  for (const Proposal& proposal : search(*make_strategy("model", {grid(4, 7), grid(3, 9)}, 100, 1), 100)) {
    for (const uint32_t index : proposal.point) digest = digest * 31 + index;
  }
  EXPECT_EQ(digest, 3623807001U);
}

TEST(SearchMath, AgreesWithTheStandardLibrary) {
  for (const double x : {1e-9, 0.02, 0.5, 1.0, 1.7, 450.0}) {
    EXPECT_NEAR(search_math::log(x), std::log(x), 1e-12);
    EXPECT_NEAR(search_math::exp(-x) / std::exp(-x), 1, 1e-12);
  }
}

}  // namespace
}  // namespace vkb
