#pragma once

#include "jobs/tuning/settings.h"
#include "jobs/tuning/workbench.h"
#include "store/database.h"
#include "store/tuned.h"

namespace vkb {

// Searches, confirms and stores one case; one result per precision class.
std::vector<CaseResult> tune_case(Workbench& bench, Database& database, const TuneSettings& settings,
                                  const Question& question, double deadline = kNoDeadline);

std::string progress_line(const CaseResult& result);
// Advice and ranges check a winner again, on other inputs.
void withdraw_refuted(Database& database, CacheMode cache, std::vector<CaseResult>& results, const Progress& progress);

// Whether the case has a winner that is not verified on this device as it is now.
bool needs_recheck(Database& database, const Question& question, const DeviceInfo& device);
// Checks and times its stored winners again, with no search, and stores the best of them and the baseline.
void recheck_case(Workbench& bench, Database& database, const Question& question,
                  const std::vector<KernelPtr>& current);

}  // namespace vkb
