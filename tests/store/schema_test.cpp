#include "store/schema.h"

#include "support/faulty_sum.h"
#include "support/sandbox.h"

namespace vkb::test {
namespace {

class Schema : public Sandbox {
 protected:
  void load_old_schema() {
    std::filesystem::remove(database_file());
    connection_ = sql::Connection(database_file(), true);
    connection_.run_script(read_file(test_file("data/schema-3.sql")));
  }
  std::vector<std::string> definitions() { return query("SELECT sql AS value FROM sqlite_master ORDER BY name"); }

  sql::Connection connection_{database_file(), true};
};

TEST_F(Schema, AStepThatFailsUndoesTheWholeMigration) {
  load_old_schema();
  connection_.run_script("ALTER TABLE choices ADD COLUMN plain_id");
  const std::vector<std::string> before = definitions();
  EXPECT_THAT(refusal([&] { migrate(connection_); }), HasSubstr("plain_id"));
  EXPECT_EQ(definitions(), before);
  EXPECT_EQ(stored_version(connection_), 3);
}

TEST_F(Schema, AnOlderDatabaseKeepsItsWinnersButServesThemOnlyAfterANewCheck) {
  load_old_schema();
  const Finished lookup = vkbench({"lookup", "--case", kSmallSum, "--device", "Minimal GPU"});
  EXPECT_EQ(lookup.exit_code, 1);
  EXPECT_THAT(lookup.err, AllOf(HasSubstr("fixture_sum WG=64"), HasSubstr("only the weaker check")));
  expect_sound_database();
}

TEST_F(Schema, AnOlderDatabaseStillHasItsHistory) {
  load_old_schema();
  const Json result = vkbench_json({"compare", "v1", "v2"}, ExitCode::CheckFailed).at("results").at(0);
  EXPECT_EQ(result.at("verdict"), "slower");
  EXPECT_EQ(result.at("ratio").get<float>(), 1.2F);
  EXPECT_THAT(query("SELECT label || ' ' || time_us AS value FROM history_latest"), ElementsAre("v2 3.0"));
  EXPECT_THAT(vkbench({"export", "--format", "gbench"}).out, HasSubstr("fixture_sum WG=64"));
  expect_sound_database();
}

// Fails when a released step is edited instead of followed by a new one.
TEST_F(Schema, AMigratedDatabaseHasTheTablesOfANewOne) {
  migrate(connection_);
  const std::vector<std::string> fresh = definitions();
  load_old_schema();
  migrate(connection_);
  EXPECT_EQ(definitions(), fresh);
}

}  // namespace
}  // namespace vkb::test
