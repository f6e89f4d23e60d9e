#pragma once

#include "cli/case_options.h"
#include "cli/options.h"

namespace vkb {

// The first argument of the runs that --device all starts, which end when it does.
inline constexpr const char* kFleetArgument = "--internal-one-device";

// Splitting the work: --shard, and --device all.
struct FleetOptions {
  void declare(Flags& flags);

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
