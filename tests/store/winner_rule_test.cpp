// Every reader of a database names the same winner.
#include "base/random.h"
#include "store/history.h"
#include "store/survey.h"
#include "support/stored_winners.h"

namespace vkb::test {
namespace {

class WinnerRule : public StoredWinners {
 protected:
  // Runs under three drivers that come and go. Each crowns a variant, sees one fail, or does nothing.
  void add_history(Database& database, Random& random, int64_t first_id) {
    for (int step = 0; step < 5; ++step) {
      database.select(gpu(1, 32, std::to_string(random.below(3))));
      database.begin_run("run", {});
      Measured measured = variant(first_id + static_cast<int64_t>(random.below(3)));
      const size_t event = random.below(4);
      if (event == 0) measured.outcome = {Status::Wrong, "planted"};
      if (event < 3) database.record(question_, Stage::Confirm, measured);
      if (event == 1 || event == 2) database.record(question_, Precision::F32, {measured, measured, std::nullopt, ""});
    }
  }

  const Question question_{parse_case(rows(1024))};
};

TEST_F(WinnerRule, HoldsForRandomHistoriesOfDriversFailuresAndMerges) {
  Random random(11);
  size_t with_winner = 0;
  for (int trial = 0; trial < 30; ++trial) {
    const std::string file = path(fmt::format("{}.db", trial));
    const std::string other = path(fmt::format("other-{}.db", trial));
    {
      Database first(file);
      Database second(other);
      add_history(first, random, 1);
      add_history(second, random, 3);
      add_history(first, random, 1);
    }
    if (trial % 2 == 1) vkbench({"merge", "--output", file, other});

    Database database(file);
    database.select(database.devices().at(0));
    std::vector<std::string> served;
    if (const auto choice = database.best(question_, Precision::F32))
      served.push_back(to_json_text(choice->winner.config));
    with_winner += served.size();
    std::vector<std::string> viewed;
    sql::Connection(file, true).run("SELECT config FROM winners", {}, [&](auto& row) {
      viewed.push_back(row.text("config"));
    });
    std::vector<std::string> exported;
    for (const auto& [key, point] : History(database).winners()) exported.push_back(point.config);
    std::vector<std::string> shown;
    Survey survey(database);
    for (const SurveyedWinner& winner : survey.winners(survey.devices().at(0))) shown.push_back(winner.variant.config);
    std::vector<std::string> lent;
    for (const Measured& winner : database.nearest_winners(question_.shape, 9))
      lent.push_back(to_json_text(winner.config));
    EXPECT_THAT((std::array{viewed, exported, shown, lent}), testing::Each(served)) << trial;
  }
  EXPECT_GE(with_winner, 20);
}

TEST_F(WinnerRule, AfterARollbackTheEarlierDriversWinnerIsBack) {
  start_run(gpu(1, 32, "1.0"));
  crown(variant(1));
  start_run(gpu(1, 32, "2.0"));
  crown(variant(2));
  start_run(gpu(1, 32, "1.0"));
  EXPECT_THAT(query("SELECT config AS value FROM winners"), ElementsAre(R"({"ID":1})"));
  EXPECT_THAT(vkbench({"export", "--format", "csv"}).out, HasSubstr(R"(""ID"":1)"));
}

}  // namespace
}  // namespace vkb::test
