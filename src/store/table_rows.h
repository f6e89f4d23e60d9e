#pragma once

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

// What a tuning table needs of a database. All but drivers() is about its selected device.
class TableRows {
 public:
  explicit TableRows(Database& database) : database_(database), connection_(database.connection_) {}

  // Each device under each driver version that has a winner or a failure: by key, and then the latest first.
  std::vector<DeviceInfo> drivers();
  // Sorted. A case of a user's op may no longer parse.
  std::vector<std::string> chosen_cases(CacheMode cache);
  // Under any version of its driver.
  std::vector<FailedVariant> failures();

  // These hold for the present driver, shader compiler and check only.
  std::optional<Measured> confirmed(const Case& shape, const Measured& variant);
  std::optional<VerifiedRange> range(const Case& shape, const Measured& variant);
  // The latest of any variant at this case, however stale. Empty if there is none.
  VerifiedRange any_range(const Case& shape);
  void add_range(const Case& shape, const Measured& variant, const VerifiedRange& range);

 private:
  std::optional<VerifiedRange> latest_range(const std::string& condition, const std::vector<sql::Argument>& arguments);
  std::vector<sql::Argument> arguments_for(const Case& shape, const Measured& variant) const;

  Database& database_;
  sql::Connection& connection_;
};

}  // namespace vkb
