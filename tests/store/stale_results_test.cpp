#include "support/faulty_sum.h"
#include "support/sandbox.h"

namespace vkb::test {
namespace {

class StaleResults : public Sandbox {
 protected:
  // A copy of the test kernel with an include of its own.
  std::string write_kernel(const std::string& name) const {
    std::string manifest = read_file(faulty_sum_manifest());
    manifest.replace(manifest.find("faulty_sum"), std::string_view("faulty_sum").size(), name);
    write(name + "/faulty_sum.comp", read_file(test_file("kernels/faulty_sum.comp")) + "#include \"notes.glsl\"\n");
    write(name + "/notes.glsl", "// first\n");
    return write(name + "/kernel.toml", manifest);
  }

  size_t screenings_of(const std::string& name) const {
    return count_rows("measurements JOIN kernels USING (source_hash) WHERE stage = 'screen' AND name = '" + name + "'");
  }
};

TEST_F(StaleResults, AChangedIncludeHasOnlyItsKernelMeasuredAgain) {
  const Arguments run{"run", "--case", kSmallSum, "--kernel", write_kernel("edited"), "--kernel", write_kernel("kept")};
  ASSERT_EQ(vkbench(run).exit_code, 0);
  EXPECT_THAT(vkbench(run).err, HasSubstr("up to date"));

  // Whichever was faster just now, the edited kernel is to be the stored winner.
  query(
      "UPDATE choices SET winner_id = (SELECT max(id) FROM measurements JOIN kernels USING (source_hash) "
      "WHERE name = 'edited')");
  write("edited/notes.glsl", "float another_global = 2.0;\n");
  EXPECT_THAT(vkbench(run).err, HasSubstr("stale: notes.glsl of edited changed"));
  EXPECT_EQ(screenings_of("edited"), 2);
  EXPECT_EQ(screenings_of("kept"), 1);

  ASSERT_EQ(vkbench(run + Arguments{"--force"}).exit_code, 0);
  EXPECT_EQ(screenings_of("kept"), 2);
}

TEST_F(StaleResults, CommentsAndPathsMakeNothingStaleAndAnotherPlanDoes) {
  const Arguments run{"run", "--case", kSmallSum, "--kernel", write_kernel("edited")};
  ASSERT_EQ(vkbench(run).exit_code, 0);
  query("UPDATE choices SET winner_id = selected_id");
  const size_t measured = count_rows("measurements");

  write("edited/moved/sum.comp", "// New.\n" + read_file(test_file("kernels/faulty_sum.comp")) + "#define UNUSED 1\n");
  std::string manifest = "# New.\n" + read_file(path("edited/kernel.toml"));
  const auto replace = [&](const std::string& before, const std::string& after) {
    for (size_t at = 0; (at = manifest.find(before, at)) != std::string::npos; at += after.size())
      manifest.replace(at, before.size(), after);
    write("edited/kernel.toml", manifest);
  };
  replace("faulty_sum.comp", "moved/sum.comp");
  EXPECT_EQ(vkbench_json(run).at("results").at(0).at("up_to_date"), true);
  EXPECT_EQ(count_rows("measurements"), measured);
  // The database learns of the edit at another case.
  ASSERT_EQ(vkbench({"run", "--case", "SUM_ROWS(ne=[32,2,1,1])", "--kernel", path("edited/kernel.toml")}).exit_code, 0);
  EXPECT_EQ(vkbench_json({"lookup", "--case", kSmallSum}).at("match"), "exact");

  replace("[params]\n", "[params]\nNEW = { values = [1, 2], default = 2 }\n");
  ASSERT_EQ(vkbench({"run", "--case", "SUM_ROWS(ne=[32,2,1,1])", "--kernel", path("edited/kernel.toml")}).exit_code, 0);
  EXPECT_EQ(vkbench_json({"lookup", "--case", kSmallSum}).at("match"), "exact");

  replace("shader = ", "optimize = true\nshader = ");
  EXPECT_THAT(vkbench(run).err, HasSubstr("winner is stale"));
}

TEST_F(StaleResults, NoCacheServesAShaderWhoseIncludeHasChanged) {
  const Arguments verify{"verify", "--case", kSmallSum, "--kernel", write_kernel("edited")};
  ASSERT_EQ(vkbench(verify).exit_code, 0);
  write("edited/notes.glsl", "#error now broken\n");
  EXPECT_THAT(by_parameter(vkbench_json(verify, ExitCode::CheckFailed), "FAULT", "reason").at(NoFault),
              AllOf(HasSubstr("edited/notes.glsl:1"), HasSubstr("now broken")));
}

}  // namespace
}  // namespace vkb::test
