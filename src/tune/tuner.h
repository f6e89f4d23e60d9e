#pragma once

#include "store/database.h"
#include "tune/settings.h"
#include "tune/workbench.h"

namespace vkb {

struct CaseResult {
  Case shape;
  Precision precision = Precision::F32;
  std::vector<Measured> variants = {};  // Those that serve the class, with their screening times.

  // With the confirmation's times.
  std::optional<Measured> best = {};
  std::optional<Measured> baseline = {};
  std::optional<Measured> stored =
      {};  // Set when the stored winner is not `best`, being outside this command's choice.
  std::vector<Statistics> statistics = {};  // Of each pass of `best`.
  bool up_to_date = false;
  bool cut_short = false;                   // By the time limit.
  std::vector<std::string> unreached = {};  // Kernels with legal variants, of which none was tried.
};

// Searches, confirms and stores one case; one result per precision class.
std::vector<CaseResult> tune_case(Workbench& bench, Database& database, const TuneSettings& settings,
                                  const Question& question, double deadline = kNoDeadline);

// Whether the case has a winner that is not verified on this device as it is now.
bool needs_recheck(Database& database, const Question& question, const DeviceInfo& device);
// Checks and times its stored winners again, with no search, and stores the best of them and the baseline.
void recheck_case(Workbench& bench, Database& database, const Question& question);

}  // namespace vkb
