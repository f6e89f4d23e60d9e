#pragma once

#include "cli/command.h"
#include "jobs/fleet.h"
#include "jobs/kernel_options.h"
#include "jobs/series_options.h"

// The options that several commands share.
namespace vkb {

// An option that names a file to replace. It may be no input of the command, and no database.
struct OutputOption {
  std::string hint;
  std::string help;
  bool required = true;
  bool may_be_table = false;
  std::string name = "--output";
};

void declare_database(Flags& flags, std::string& path);
void declare_output(Flags& flags, const OutputOption& option, std::string& path, const std::string& database);
void declare(Flags& flags, CommonOptions& options, const std::string& precision_default);
void declare_timeout(Flags& flags, CommonOptions& options, const std::string& help);
void declare_seed(Flags& flags, CommonOptions& options);
void declare_cache(Flags& flags, CommonOptions& options);
void declare_worker(Flags& flags, CommonOptions& options);
// Without --hide, since an engine sees the whole GPU.
void declare_engine_worker(Flags& flags, CommonOptions& options);
void declare(Flags& flags, CaseOptions& options, const std::string& suite_default);
void declare(Flags& flags, KernelOptions& options);
void declare(Flags& flags, FleetOptions& options);
void declare(Flags& flags, SeriesOptions& options);
void declare_threshold(Flags& flags, std::string& threshold);
void declare(Flags& flags, TableOptions& options);

}  // namespace vkb
