#pragma once

#include "jobs/tuning/settings.h"
#include "jobs/tuning/workbench.h"
#include "search/field.h"
#include "store/database.h"

namespace vkb {

// The search for one case: a strategy proposes variants, and each is checked once and, if right, timed briefly.
class Screening {
 public:
  Screening(Workbench& bench, Database& database, const Field& field, const TuneSettings& settings, Question question);

  // False if the deadline cut it short.
  bool search(Precision precision, double deadline);

  // All that this search met, whether measured now or found in the database.
  std::vector<Measured>& results() { return results_; }
  // What the database holds against a variant, which need not be in the field.
  std::optional<Outcome> known_failure(const Measured& variant) const;

 private:
  std::vector<Proposal> starting_points(Precision precision) const;
  const Measured* find_known(const Measured& variant) const;
  Outcome screen(const Plan& plan, double fastest_us);

  Workbench& bench_;
  Database& database_;
  const Field& field_;
  const TuneSettings& settings_;
  Question question_;
  std::map<std::pair<std::string, Config>, Measured> known_;
  std::vector<Measured> results_;
};

}  // namespace vkb
