#pragma once

#include "lookup/contents.h"
#include "store/database.h"

namespace vkb {

// The shapes at which a variant passed, the tuned one first.
using VerifiedRange = std::vector<Case>;

struct FailedVariant {
  std::string source_hash;
  Config config;
  std::string case_text;
  std::string driver;
};

// The outcome of trying other constants in an engine's own shader. `config` is empty where none was worth keeping.
struct RetunedShader {
  std::string shader;
  uint64_t digest = 0;
  std::string case_text;
  Config config = {};
  double engine_us = 0;
  double median_us = 0;
};

// What a tuning table needs of a database. All but drivers() is about its selected device.
class TableRows {
 public:
  explicit TableRows(Database& database) : database_(database), connection_(database.connection_) {}

  // Each device under each driver version that has a winner, a failure or constants: by key, and then the latest first.
  std::vector<DeviceInfo> drivers();
  // Sorted. A case of a user's op may no longer parse.
  std::vector<std::string> chosen_cases(CacheMode cache);
  // Under any version of its driver.
  std::vector<FailedVariant> failures();
  // The latest for each shader and case, under the present driver.
  std::vector<lookup::EngineConstants> engine_constants();
  void add(const RetunedShader& retuned);

  // These hold for the present driver, shader compiler and check only.
  std::optional<Measured> confirmed(const Case& shape, const Measured& variant);
  // Those of the last confirmation that have never failed on this device, the fastest first.
  std::vector<Measured> finalists(const Question& question);
  std::optional<VerifiedRange> range(const Case& shape, const Measured& variant);
  // Whether a range spans all its op's sizes or, where `along` names some, at least those.
  bool has_range(const Case& shape, const Measured& variant, const std::vector<std::string>& along = {});
  // The latest of any variant at this case, however stale. Empty if there is none.
  VerifiedRange any_range(const Case& shape);
  void add_range(const Case& shape, const Measured& variant, const VerifiedRange& range,
                 const std::vector<std::string>& along);

 private:
  std::optional<VerifiedRange> latest_range(const std::string& condition, const std::vector<sql::Argument>& arguments);
  std::vector<sql::Argument> arguments_for(const Case& shape, const Measured& variant) const;

  Database& database_;
  sql::Connection& connection_;
};

}  // namespace vkb
