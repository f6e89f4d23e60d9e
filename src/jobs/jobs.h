#pragma once

#include "jobs/case_options.h"
#include "jobs/fleet.h"
#include "jobs/kernel_options.h"
#include "jobs/options.h"
#include "jobs/series_options.h"
#include "output/comparison_text.h"
#include "plan/translation.h"

// What each command takes, and the function that does its work.
namespace vkb {

struct DevicesOptions {
  bool json = false;
};

ExitCode print_devices(const DevicesOptions& options);

struct OpsOptions {
  std::vector<std::string> ops;
  bool json = false;
};

ExitCode print_ops(const OpsOptions& options);

struct InitOptions {
  std::string folder;
  bool own_op = false;
  std::string shader;
  std::string entry;
  std::vector<std::string> defines;
  std::string compile;
  bool json = false;
};

ExitCode write_example(const InitOptions& options);

inline constexpr size_t kMaxBudget = 1'000'000;

struct RunOptions {
  CaseOptions cases;
  KernelOptions kernels;
  CommonOptions common;
  std::string strategy = "auto";
  std::optional<size_t> budget;
  std::string time_limit;
  FleetOptions fleet;
  bool ranges = false;
  bool force = false;
  bool dry_run = false;
  std::optional<size_t> top;
};

ExitCode run_tuning(const RunOptions& options);

struct ProfileOptions {
  std::vector<std::string> command;
  std::string trace;
  CommonOptions common;
};
ExitCode profile_program(const ProfileOptions& options);

struct TuneOptions {
  std::vector<std::string> command;
  CommonOptions common;
  std::string time_limit = "5m";
  std::optional<size_t> budget;
  std::string tokens;
  bool force = false;
};
ExitCode tune_program(const TuneOptions& options);

struct ExecOptions {
  std::vector<std::string> command;
  CommonOptions common;
  std::vector<std::string> tables;
  std::string summary;
  bool force = false;
};
// Returns only by throwing.
ExitCode run_with_winners(const ExecOptions& options);

struct CaptureOptions {
  std::vector<std::string> command;
  std::string match;
  std::optional<size_t> skip;
  std::string output;
  std::string database;
  bool json = false;
};
ExitCode capture_dispatch(const CaptureOptions& options);

struct VerifyOptions {
  CaseOptions cases;
  KernelOptions kernels;
  CommonOptions common;
  FleetOptions fleet;
  std::optional<size_t> budget;
};

ExitCode verify_kernels(const VerifyOptions& options);

struct CompileOptions {
  CaseOptions cases;
  KernelOptions kernels;
  CommonOptions common;
  std::optional<size_t> budget;
};

ExitCode compile_kernels(const CompileOptions& options);

struct EvalOptions {
  std::string case_text;
  std::string inputs;
  std::string output;
  bool cpu = false;
  KernelOptions kernels;
  CommonOptions common;
};

ExitCode evaluate_case(const EvalOptions& options);

struct LookupOptions {
  uint32_t flags() const {
    return VKBENCH_ALLOW_OVERWRITE | VKBENCH_ALLOW_FORMS | class_flag(common.precision().value_or(Precision::F32)) |
           (unverified ? VKBENCH_ALLOW_UNVERIFIED : 0) | (zeroed_scratch ? VKBENCH_ALLOW_ZEROED_SCRATCH : 0);
  }

  std::string case_text;
  std::vector<std::string> tables;
  CommonOptions common;
  bool unverified = false;
  bool zeroed_scratch = false;
};

ExitCode look_up(const LookupOptions& options);

struct PeerOptions {
  std::string ggml;
  CaseOptions cases;
  CommonOptions common;
};

ExitCode time_beside_peer(const PeerOptions& options);

struct ReplayRequest {
  std::string file;
  std::string strategy = "auto";
  std::optional<size_t> budget;
  std::optional<size_t> seeds;
  std::optional<size_t> first_seed;
  std::optional<size_t> batch;
  std::vector<std::string> case_texts;
  std::string device;
  bool json = false;
};

ExitCode replay_file(const ReplayRequest& options);

struct ExportOptions {
  std::string format;
  std::string output = "-";
  std::string label;
  bool whole_history = false;
  std::vector<std::string> kernels;
  SeriesOptions series;
  TableOptions table;
};

std::vector<std::string> format_names();
ExitCode export_results(const ExportOptions& options);

struct MergeOptions {
  std::string output;
  std::vector<std::string> inputs;
  bool json = false;
};

ExitCode merge_files(const MergeOptions& options);

struct BenchOptions {
  // Whether the cases are listed, and not left to what the database has.
  bool lists_cases() const {
    return !cases.case_texts.empty() || !cases.suite.empty() || !cases.workload_files.empty();
  }

  std::string label;
  std::string commit;
  CaseOptions cases;
  KernelOptions kernels;
  bool tuned = false;
  CommonOptions common;
  FleetOptions fleet;
  std::optional<size_t> restarts;
  std::string time_limit;
  std::string threshold;
  std::string imported;
};

ExitCode bench_winners(const BenchOptions& options);

struct CompareOptions {
  bool json() const { return series.common.json || format == "json"; }
  TextForm form() const { return format == "markdown" ? TextForm::Markdown : TextForm::Terminal; }

  std::string first;
  std::string second;
  std::string threshold;
  std::string format = "text";
  bool mix_devices = false;
  bool mix_cache = false;
  bool steps = false;
  bool fail_inconclusive = false;
  SeriesOptions series;
};

ExitCode compare_results(const CompareOptions& options);

struct AcceptOptions {
  std::string name;
  std::string reason;
  std::string threshold;
  SeriesOptions series;
};

ExitCode accept_slowdowns(const AcceptOptions& options);

struct ReportOptions {
  std::string output;
  std::string database;
  std::string title = "vkbench";
  std::string threshold;
  bool json = false;
};

ExitCode write_report(const ReportOptions& options);

}  // namespace vkb
