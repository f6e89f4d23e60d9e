#include "store/database.h"
#include "support/faulty_sum.h"
#include "support/sandbox.h"

namespace vkb::test {
namespace {

class BadDatabase : public Sandbox {
 protected:
  void create() const { const Database database(database_file()); }

  void expect_refused_and_untouched(const std::string& cause) const {
    const std::string before = read_file(database_file());
    for (const Arguments& command : {Arguments{"run"} + faulty_sum(), Arguments{"lookup", "--case", kSmallSum}}) {
      EXPECT_THAT(complaint(command), AllOf(HasSubstr(database_file()), HasSubstr(cause)));
    }
    EXPECT_TRUE(read_file(database_file()) == before);
  }
};

TEST_F(BadDatabase, AFileOfAnotherKind) {
  write("results.db", std::string(500, 'x'));
  expect_refused_and_untouched("is not a database");
}

TEST_F(BadDatabase, AnotherProgramsDatabase) {
  sql::Connection(database_file(), true).run("CREATE TABLE bookmarks (url)");
  expect_refused_and_untouched("no vkbench results database");
}

TEST_F(BadDatabase, OneFromANewerVersion) {
  create();
  query("PRAGMA user_version = 999");
  expect_refused_and_untouched("newer vkbench (schema 999");
}

TEST_F(BadDatabase, OneThatWasCutOff) {
  create();
  std::filesystem::resize_file(database_file(), std::filesystem::file_size(database_file()) / 2);
  expect_refused_and_untouched("is damaged");
}

TEST_F(BadDatabase, OneThatStaysLocked) {
  create();
  sql::Connection holder(database_file(), false);
  holder.run("BEGIN EXCLUSIVE");
  EXPECT_THAT(complaint(Arguments{"run"} + faulty_sum(), ExitCode::Environment),
              HasSubstr("locked by another program"));
}

TEST_F(BadDatabase, APathThatCannotBeOne) {
  const Arguments run = Arguments{"run"} + faulty_sum();
  EXPECT_THAT(complaint(run + Arguments{"--db", path("")}), HasSubstr("is a folder"));
  EXPECT_THAT(complaint(run + Arguments{"--db", write("file", "") + "/results.db"}, ExitCode::Environment),
              HasSubstr("cannot use the database"));
}

TEST_F(BadDatabase, AMissingOneIsBadInputOnlyIfItWasNamed) {
  for (const Arguments& command :
       {Arguments{"bench"}, {"compare"}, {"report", "--output", "-"}, {"export", "--format", "csv"}}) {
    EXPECT_THAT(complaint(command, ExitCode::CheckFailed), HasSubstr("there is no database"));
    EXPECT_THAT(complaint(command + Arguments{"--db", database_file()}), HasSubstr("there is no database"));
  }
}

TEST_F(BadDatabase, ALookupCreatesNone) {
  EXPECT_THAT(complaint({"lookup", "--case", kSmallSum}, ExitCode::CheckFailed), HasSubstr("there is no database"));
  EXPECT_THAT(complaint({"lookup", "--case", kSmallSum, "--db", database_file()}), HasSubstr("there is no database"));
  EXPECT_FALSE(std::filesystem::exists(database_file()));
}

}  // namespace
}  // namespace vkb::test
