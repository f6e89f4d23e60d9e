#include "sandbox.h"

#include <cstdlib>

#include "base/os.h"
#include "store/sqlite.h"

namespace vkb::test {

Sandbox::Sandbox() {
  set_variable("VKBENCH_DB", database_file());
  set_variable("XDG_DATA_HOME", path("data"));
}

Sandbox::~Sandbox() {
  for (const auto& [name, value] : earlier_variables_) {
    value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str());
  }
}

std::string Sandbox::write(std::string_view name, std::string_view content) const {
  std::filesystem::create_directories((folder_ / name).parent_path());
  write_file(path(name), content);
  return path(name);
}

void Sandbox::set_variable(const std::string& name, const std::string& value) {
  earlier_variables_.try_emplace(name, environment_variable(name.c_str()));
  value.empty() ? unsetenv(name.c_str()) : setenv(name.c_str(), value.c_str(), 1);
}

void Sandbox::set_vector_width(int bits) {
  set_variable("LP_NATIVE_VECTOR_WIDTH", std::to_string(bits));
  // So that no shader that was compiled for another width can be served.
  set_variable("MESA_SHADER_CACHE_DIR", shared_caches() / fmt::format("mesa-{}", bits));
}

Json Sandbox::vkbench_json(const Arguments& arguments, ExitCode code) {
  Arguments with_json = arguments;
  with_json.insert(std::ranges::find(with_json, "--"), "--json");
  const Finished finished = vkbench(with_json);
  if (finished.exit_code != static_cast<int>(code)) throw std::runtime_error(testing::PrintToString(finished));
  return Json::parse(finished.out);
}

std::string Sandbox::complaint(const Arguments& arguments, ExitCode code) {
  const Finished finished = vkbench(arguments);
  EXPECT_EQ(finished.exit_code, static_cast<int>(code)) << testing::PrintToString(arguments) << '\n' << finished;
  EXPECT_EQ(finished.out, "");
  return finished.err;
}

std::vector<std::string> Sandbox::query(const std::string& statement) const {
  std::vector<std::string> values;
  sql::Connection(database_file(), false).run(statement, {}, [&](const sql::Row& row) {
    values.push_back(row.text("value"));
  });
  return values;
}

size_t Sandbox::count_rows(const std::string& from) const {
  const bool has_schema = std::filesystem::exists(database_file()) &&
                          !query("SELECT name AS value FROM sqlite_master WHERE name = 'measurements'").empty();
  return has_schema ? query("SELECT 1 AS value FROM " + from).size() : 0;
}

void Sandbox::expect_sound_database() const {
  EXPECT_THAT(query("SELECT integrity_check AS value FROM pragma_integrity_check"), ElementsAre("ok"));
  EXPECT_THAT(query("SELECT parent AS value FROM pragma_foreign_key_check"), IsEmpty());
  EXPECT_EQ(count_rows("kernels WHERE source_hash NOT IN (SELECT source_hash FROM kernel_files)"), 0);
}

std::map<int64_t, std::string> by_parameter(const Json& report, const std::string& parameter,
                                            const std::string& field) {
  std::map<int64_t, std::string> fields;
  for (const Json& variant : report.at("results").at(0).at("variants")) {
    const Json& value = variant.at(field);
    fields[variant.at("config").at(parameter)] = value.is_string() ? value.get<std::string>() : value.dump();
  }
  return fields;
}

}  // namespace vkb::test
