#pragma once

#include "jobs/tables/assembly.h"
#include "measure/worker.h"

// Brings what a database would serve up to date on a device that this machine has, with no search.
namespace vkb {

struct Renewal {
  std::string command;  // For the database's record of the run.
  WorkerOptions worker;
  Progress progress;
  bool with_ranges = true;
};

// Checks again the wanted cases' winners that are not verified on the device as it is now, and verifies the ranges that
// are missing. It starts no worker if there is nothing to do.
void renew_winners(Database& database, const TableRequest& request, const DeviceInfo& device, const Renewal& how);

// The nearest case of the database's selected device whose range held this one, whenever that was verified.
std::optional<Case> former_lender(Database& database, const Question& question);

}  // namespace vkb
