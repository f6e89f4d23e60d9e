// What a killed command leaves goes at the next one, and nothing else does.
#include <unistd.h>

#include <filesystem>
#include <set>

#include "store/sqlite.h"
#include "support/faulty_sum.h"
#include "support/sandbox.h"

namespace vkb::test {
namespace {

class TemporaryFiles : public Sandbox {
 protected:
  TemporaryFiles() { std::filesystem::create_directory(path("tmp")); }

  std::set<std::string> names_in(std::string_view folder) const {
    std::set<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(path(folder))) names.insert(entry.path().filename());
    return names;
  }

  // As a killed process leaves it. Returns the path that is in use.
  std::string abandon(const std::string& folder) const {
    const std::string name = folder + "/vkbench-" + unique_token();
    write(name + ".lock", "");
    return write(name, "half of a file");
  }

  Arguments in_tmp(const Arguments& arguments) const {
    return Arguments{"TMPDIR=" + path("tmp"), vkbench_executable()} + arguments;
  }
  void run_next_command() const { EXPECT_EQ(Child("/usr/bin/env", in_tmp({"ops"})).wait().exit_code, 0); }
};

TEST_F(TemporaryFiles, ThoseOfAMergeStayWhileItLivesAndGoAfterItIsKilled) {
  vkbench_json(Arguments{"run"} + faulty_sum());
  std::filesystem::copy_file(database_file(), path("input.db"));
  // The merge waits for this writer, with its folder made.
  sql::Connection writer(database_file(), false);
  writer.run("BEGIN IMMEDIATE");
  Child merge("/usr/bin/env", in_tmp({"merge", "--output", database_file(), path("input.db")}));
  ASSERT_TRUE(eventually([&] { return names_in("tmp").size() == 2; }));
  const auto made = names_in("tmp");
  run_next_command();
  EXPECT_EQ(names_in("tmp"), made);

  merge.kill_at_once();
  merge.wait();
  EXPECT_EQ(names_in("tmp"), made);
  run_next_command();
  EXPECT_THAT(names_in("tmp"), IsEmpty());
}

TEST_F(TemporaryFiles, WhatVkbenchDidNotMakeStays) {
  const std::string token = unique_token();
  write("tmp/vkbench-" + unique_token() + "/file", "has no lock");
  write("tmp/vkbench-notes.lock", "");
  write("tmp/vkbench-notes", "has no token");
  write("tmp/vkbench-" + unique_token() + ".lock", "is not empty");
  std::filesystem::create_symlink(write("empty", ""), path("tmp/vkbench-" + token + ".lock"));
  write("tmp/vkbench-" + token, "has a link for a lock");
  const auto before = names_in("tmp");

  const std::string link = abandon("tmp");
  std::filesystem::remove(link);
  write("precious/file", "behind a link");
  std::filesystem::create_directory_symlink(path("precious"), link);
  run_next_command();
  EXPECT_EQ(names_in("tmp"), before);
  EXPECT_THAT(names_in("precious"), ElementsAre("file"));
}

TEST_F(TemporaryFiles, ThoseOfAnotherUserStay) {
  if (geteuid() != 0) GTEST_SKIP() << "only root can give a file away";
  const std::string theirs = abandon("tmp");
  for (const std::string& file : {theirs, theirs + ".lock"}) ASSERT_EQ(chown(file.c_str(), 1, 1), 0);
  run_next_command();
  EXPECT_THAT(names_in("tmp"), SizeIs(2));
}

TEST_F(TemporaryFiles, APartialFileGoesAtTheNextWriteUnlessItIsInUse) {
  abandon("out");
  std::error_code error;
  const TemporaryPath live(path("out"), error);
  ASSERT_FALSE(error);
  vkbench_json({"init", path("out")});
  EXPECT_THAT(names_in("out"),
              AllOf(Contains(StartsWith("vkbench-")).Times(1), Contains(live.path().filename().string() + ".lock")));
}

}  // namespace
}  // namespace vkb::test
