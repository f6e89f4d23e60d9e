#pragma once

#include "jobs/case_options.h"
#include "jobs/options.h"

namespace vkb {

// The first argument of the runs that --device all starts, which end when it does.
inline constexpr const char* kFleetArgument = "--internal-one-device";

// Those of this command, which it repeats for each device.
std::vector<std::string>& command_arguments();

// Splitting the work: --shard, and --device all.
struct FleetOptions {
  // For --device all: runs this command once for each GPU, side by side, and prints their results. GPUs of one kind
  // share the cases. Nothing, having done nothing, for any other --device. All get the label, if there is one.
  std::optional<ExitCode> spread(const CommonOptions& common, const CaseOptions& cases,
                                 const std::string& label = "") const;
  // Every Nth case in the order of their texts, so the order of the arguments does not matter. It may be empty.
  std::vector<Case> share_of(const std::vector<Case>& cases) const;
  Workload share_of(Workload workload) const;

  std::string shard = "1/1";
};

}  // namespace vkb
