// Folders and locales that are unlike the developer's.
#include <linux/capability.h>
#include <sys/prctl.h>

#include <clocale>
#include <filesystem>
#include <future>

#include "support/faulty_sum.h"
#include "support/sandbox.h"

namespace vkb::test {
namespace {

class Surroundings : public Sandbox {
 protected:
  static std::string succeed(const Arguments& arguments) {
    const Finished finished = vkbench(arguments);
    EXPECT_EQ(finished.exit_code, 0) << finished;
    return finished.out;
  }

  // Even as root, the programs that it starts then obey permissions. The loss ends with the thread.
  static void without_privilege(const std::function<void()>& action) {
    std::async(std::launch::async, [&] {
      prctl(PR_CAPBSET_DROP, CAP_DAC_OVERRIDE);
      action();
    }).get();
  }
};

TEST_F(Surroundings, EveryPathMayHaveSpacesAccentsAndPunctuation) {
  const std::string folder = path("Mes données, l'été (日本) 100%?");
  std::filesystem::create_directory(folder);
  for (const char* variable : {"VKBENCH_CACHE", "TMPDIR"}) set_variable(variable, folder);
  set_variable("VKBENCH_DB", folder + "/ré sultats.db");
  succeed({"init", folder, "--own-op"});
  succeed({"init", folder + "/à part"});
  succeed({"run", "--kernel", folder + "/à part/my_sum_rows.toml", "--case", kSmallSum, "--budget", "2"});
  succeed({"merge", "--output", folder + "/tout é.db", folder + "/ré sultats.db"});
  succeed({"export", "--db", folder + "/tout é.db", "--stored-only", "--format", "table", "--output", folder + "/t é"});
  succeed({"report", "--output", folder + "/r é.html"});
  EXPECT_THAT(succeed({"lookup", "--table", folder + "/t é", "--case", kSmallSum}), HasSubstr("match exact"));
}

TEST_F(Surroundings, AReadOnlyFolderCanBeReadAndSaysWhyItCannotBeWritten) {
  const std::string database = path("frozen/results.db");
  succeed(Arguments{"run", "--db", database} + faulty_sum());
  const std::string before = read_file(database);
  using std::filesystem::perms;
  std::filesystem::permissions(path("frozen"), perms::owner_read | perms::owner_exec);
  set_variable("VKBENCH_CACHE", path("frozen"));
  without_privilege([&] {
    succeed({"lookup", "--db", database, "--case", kSmallSum});
    succeed({"export", "--db", database, "--stored-only", "--format", "table", "--output", path("table")});
    succeed({"report", "--db", database, "--output", path("report.html")});
    succeed({"merge", "--output", path("copy.db"), database});
    for (const std::string& target : {database, path("frozen/new.db")}) {
      EXPECT_THAT(complaint(Arguments{"run", "--force", "--db", target} + faulty_sum(), ExitCode::Environment),
                  HasSubstr("Name a writable file"));
    }
    EXPECT_THAT(complaint({"report", "--db", database, "--output", path("frozen/a.html")}, ExitCode::Environment),
                HasSubstr("frozen/a.html: Permission denied"));
    EXPECT_THAT(complaint({"init", path("frozen/kernel")}, ExitCode::Environment), HasSubstr("Permission denied"));
    const Arguments lookup{vkbench_executable(), "lookup", "--db", database, "--case", kSmallSum};
    EXPECT_THAT(Child("/usr/bin/env", Arguments{"TMPDIR=" + path("frozen")} + lookup).wait().err,
                HasSubstr("set TMPDIR"));
  });
  std::filesystem::permissions(path("frozen"), perms::owner_all);
  EXPECT_TRUE(read_file(database) == before);
}

TEST_F(Surroundings, AFullDiskIsNamedWhenAResultIsWritten) {
  succeed(Arguments{"run"} + faulty_sum());
  for (const Arguments& command : {Arguments{"report"}, {"export", "--format", "csv"}}) {
    EXPECT_THAT(complaint(command + Arguments{"--output", "/dev/full"}, ExitCode::Environment),
                HasSubstr("No space left"));
  }
}

TEST_F(Surroundings, DecimalCommasChangeNothing) {
  Child("/usr/bin/env", {"localedef", "-i", "de_DE", "-f", "UTF-8", path("de_DE.UTF-8")}).wait();
  set_variable("LOCPATH", path(""));
  const locale_t german = newlocale(LC_ALL_MASK, "de_DE.UTF-8", nullptr);
  if (!german) GTEST_SKIP() << "localedef cannot make de_DE; install the package locales";
  freelocale(german);

  const std::string shape = "SOFT_MAX(ne=[64,2,1,1],scale=0.125)";
  set_variable("LC_ALL", "de_DE.UTF-8");
  succeed({"run", "--case", shape, "--kernel", "soft_max_baseline", "--budget", "1", "--time-limit", "1.5m"});
  const auto outputs = [&] {
    return succeed({"export", "--format", "csv"}) + succeed({"export", "--format", "gbench"}) +
           succeed({"export", "--stored-only", "--format", "header"}) + succeed({"lookup", "--case", shape});
  };
  const std::string with_commas = outputs();
  EXPECT_THAT(with_commas, HasSubstr("scale=0.125000"));
  set_variable("LC_ALL", "C");
  EXPECT_EQ(outputs(), with_commas);
}

}  // namespace
}  // namespace vkb::test
