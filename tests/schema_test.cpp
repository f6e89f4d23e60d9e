#include "store/schema.h"

#include <array>

#include "support/faulty_sum.h"
#include "support/sandbox.h"

namespace vkb::test {
namespace {

constexpr std::array kSteps{"CREATE TABLE t (value); INSERT INTO t VALUES (1);", "UPDATE t SET value = value + 1;",
                            "UPDATE t SET value = value * 10;", "UPDATE missing SET value = 0;"};

class Schema : public Sandbox {
 protected:
  void migrate_to(size_t version) { migrate(connection_, std::span(kSteps).first(version)); }
  void load_schema(int version) {
    std::filesystem::remove(database_file());
    connection_ = sql::Connection(database_file(), true);
    connection_.run_script(read_file(test_file(fmt::format("data/schema-{}.sql", version))));
  }
  std::vector<std::string> definitions() { return query("SELECT sql AS value FROM sqlite_master ORDER BY name"); }

  sql::Connection connection_{database_file(), true};
};

TEST_F(Schema, RunsEachMissingStepOnceAndInOrder) {
  migrate_to(1);
  migrate_to(3);
  migrate_to(3);
  EXPECT_THAT(query("SELECT value FROM t"), ElementsAre("20"));
  EXPECT_THAT(query("SELECT user_version AS value FROM pragma_user_version"), ElementsAre("3"));
}

TEST_F(Schema, AStepThatFailsUndoesTheWholeMigration) {
  migrate_to(1);
  EXPECT_THAT(refusal([&] { migrate_to(4); }), HasSubstr("no such table: missing"));
  EXPECT_THAT(query("SELECT value FROM t"), ElementsAre("1"));
  EXPECT_THAT(query("SELECT user_version AS value FROM pragma_user_version"), ElementsAre("1"));
}

TEST_F(Schema, AnOlderDatabaseKeepsItsWinnersButServesThemOnlyAfterANewCheck) {
  for (const int version : {1, 3}) {
    load_schema(version);
    const Finished lookup = vkbench({"lookup", "--case", kSmallSum, "--device", "Minimal GPU"});
    EXPECT_EQ(lookup.exit_code, 1);
    EXPECT_THAT(lookup.err, AllOf(HasSubstr("fixture_sum WG=64"), HasSubstr("only the weaker check")));
    expect_sound_database();
  }
}

TEST_F(Schema, ADatabaseOfSchema2Or3StillHasItsHistory) {
  for (const int version : {2, 3}) {
    load_schema(version);
    const Json result = vkbench_json({"compare", "v1", "v2"}, ExitCode::CheckFailed).at("results").at(0);
    EXPECT_EQ(result.at("verdict"), "slower");
    EXPECT_EQ(result.at("ratio").get<float>(), 1.2F);
    EXPECT_THAT(query("SELECT label || ' ' || time_us AS value FROM history_latest"), ElementsAre("v2 3.0"));
    EXPECT_THAT(vkbench({"export", "--format", "gbench"}).out, HasSubstr("fixture_sum WG=64"));
    expect_sound_database();
  }
}

// Fails when a released step is edited instead of followed by a new one.
TEST_F(Schema, AMigratedDatabaseHasTheTablesOfANewOne) {
  migrate(connection_);
  const std::vector<std::string> fresh = definitions();
  for (const int version : {1, 2, 3}) {
    load_schema(version);
    migrate(connection_);
    EXPECT_EQ(definitions(), fresh) << version;
  }
}

}  // namespace
}  // namespace vkb::test
