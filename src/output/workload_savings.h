#pragma once

#include "ggml/workload.h"
#include "store/tuned.h"

namespace vkb {

// The time of some of a workload's calls, before and with the winners.
struct Saving {
  double saved_us() const { return before_us - after_us; }

  int64_t count = 0;
  double before_us = 0;
  double after_us = 0;
};

struct Savings {
  Saving against_files;      // The calls that have a time in their file, and a winner.
  Saving against_baseline;   // The calls that have a winner and a measured baseline.
  bool assumed_f32 = false;  // A call of no stated class had a winner in each.
};

// A call takes the winner of its class; where its file names none, the f32 winner if there is one.
Savings workload_savings(const Workload& workload, const std::vector<CaseResult>& results);

}  // namespace vkb
