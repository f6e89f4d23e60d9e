#pragma once

#include <functional>

#include "store/history.h"

namespace vkb {

struct SurveyedDevice {
  std::string key;
  DeviceInfo info;  // As its latest run found it.
  std::string compiler;
  std::string last_run;
  Ceilings ceilings;  // The latest that were measured.
};

struct SurveyedVariant : HistoryPoint {
  Precision precision = Precision::F32;
  CacheMode cache = CacheMode::Warm;
  Stage stage = Stage::Screen;
};

struct SurveyedWinner {
  SeriesKey key;
  SurveyedVariant variant;
  std::optional<SurveyedVariant> baseline;
};

// The tuning results of a whole database, for a report.
class Survey {
 public:
  explicit Survey(Database& database) : connection_(database.connection_) {}

  // By name.
  std::vector<SurveyedDevice> devices();
  // The choices that lookup serves on this device under its latest driver.
  std::vector<SurveyedWinner> winners(const SurveyedDevice& device);

  // The latest for each program and model.
  std::vector<EngineVisit> engine_visits(const SurveyedDevice& device);

  // What is known of each variant of each case, for the `current` sources of each kernel or else its newest: a failure,
  // or a time for each cache mode. A confirmation counts before a screening.
  using CaseVisitor = std::function<void(const std::string& case_text, const std::vector<SurveyedVariant>&)>;
  void visit_cases(const SurveyedDevice& device, const std::vector<KernelPtr>& current, const CaseVisitor& visit);

 private:
  std::optional<SurveyedVariant> measurement(int64_t id);

  sql::Connection& connection_;
};

}  // namespace vkb
