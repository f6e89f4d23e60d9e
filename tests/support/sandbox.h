#pragma once

#include <map>
#include <optional>

#include "base/json.h"
#include "checks.h"
#include "child.h"
#include "environment.h"

namespace vkb::test {

// A test with a folder and a database of its own, which runs vkbench as a user does.
class Sandbox : public testing::Test {
 protected:
  Sandbox();
  ~Sandbox() override;

  std::string path(std::string_view name) const { return folder_ / name; }
  std::string database_file() const { return path("results.db"); }
  // Returns its path.
  std::string write(std::string_view name, std::string_view content) const;

  // Until the test ends. An empty value unsets it.
  void set_variable(const std::string& name, const std::string& value);
  // lavapipe's subgroups have a lane for each 32 bits of it.
  void set_vector_width(int bits);

  static Finished vkbench(const Arguments& arguments) { return Child(arguments).wait(); }
  // Adds --json. Throws, and so fails the test, on another exit code.
  static Json vkbench_json(const Arguments& arguments, ExitCode code = ExitCode::Done);
  // The message of a command that must fail with that code and print no result.
  static std::string complaint(const Arguments& arguments, ExitCode code = ExitCode::BadInput);

  // The column named `value` of each row.
  std::vector<std::string> query(const std::string& statement) const;
  size_t count_rows(const std::string& from) const;
  void expect_sound_database() const;

 private:
  TemporaryFolder folder_;
  std::map<std::string, std::optional<std::string>> earlier_variables_;
};

// One field, as text, of each variant in the first result of `run` or `verify`, by its value of a parameter.
std::map<int64_t, std::string> by_parameter(const Json& report, const std::string& parameter, const std::string& field);

}  // namespace vkb::test
