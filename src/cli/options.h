#pragma once

#include <memory>

#include "cli/command.h"
#include "kernel/variants.h"
#include "store/database.h"
#include "tune/workbench.h"
#include "worker/worker.h"
#include "workload/workload.h"

// The options that several commands share.
namespace vkb {

// Which cases: --op, --all, --case, --suite, --workload.
struct CaseOptions {
  void declare(Flags& flags, const std::string& suite_default);
  // `implied_ops` stand in when nothing else names one. Never empty.
  // With a device, a workload's cases that are too large for it are left out. The caller reports what is.
  Workload select(const std::string& default_suite, const std::vector<std::string>& implied_ops = {},
                  const DeviceInfo* device = nullptr) const;
  // For a command that needs only the cases. What a workload leaves out goes to standard error, once.
  std::vector<Case> cases(const std::string& default_suite, const std::vector<std::string>& implied_ops = {}) const;

  std::vector<std::string> ops;
  bool all = false;
  std::vector<std::string> case_texts;
  std::string suite;
  std::vector<std::string> workload_files;
  std::string tokens;
  std::string ggml_header;

 private:
  std::vector<Case> named_cases(const std::string& default_suite, const std::vector<std::string>& implied_ops) const;
  const Workload& files_content() const;

  // A pipe can be read only once.
  mutable std::optional<Workload> content_;
  mutable bool reported_ = false;
};

// Which variants: --kernel, --set, --path.
struct KernelOptions {
  void declare(Flags& flags);
  // Every built-in kernel when none is named.
  std::vector<KernelPtr> kernels() const;
  // The ops of the kernels that were named.
  std::vector<std::string> ops() const;
  // Also checks that each case has a kernel, that each named kernel has a case, and that each parameter exists.
  Overrides overrides(const std::vector<KernelPtr>& chosen, const std::vector<Case>& cases) const;

  std::vector<std::string> names;
  std::vector<std::string> settings;
  std::vector<std::string> paths;

 private:
  // Files are read once, so that an edit during a run cannot mix two versions.
  mutable std::vector<KernelPtr> loaded_;
  mutable std::vector<std::string> ops_;
  mutable std::vector<std::string> single_ops_;  // Of the kernels that were named one by one, not as an engine's.
};

// Where and how: --device, --db, --precision, --json, and for commands that run kernels, the worker's limits.
struct CommonOptions {
  void declare(Flags& flags, const std::string& precision_default);
  void declare_worker(Flags& flags);
  void declare_seed(Flags& flags);
  void declare_cache(Flags& flags);

  std::optional<Precision> precision() const;
  Question question(const Case& shape) const;
  std::unique_ptr<Worker> open_worker(bool timing) const;
  // Parses a case, whose op may be one that only the database knows.
  Case stored_case(const std::string& text) const;
  // Null if there is no such file: a command that only reads creates none.
  std::unique_ptr<Database> existing_database() const;

  std::string device;
  std::string database;
  std::string precision_name;
  std::string cache = "warm";
  std::string timeout;
  std::optional<size_t> jobs;
  std::optional<size_t> seed;
  bool json = false;
};

// The one of these whose key, which ends in its name, holds `wish`. Several are an input error.
std::optional<DeviceInfo> recorded_device(const std::vector<DeviceInfo>& devices, const std::string& wish);

// The standard suite, except on a CPU, where it would take many minutes.
std::string timing_suite(const DeviceInfo& device);

// Progress on standard error, each line after `prefix`.
Progress console_progress(const std::shared_ptr<std::string>& prefix);

}  // namespace vkb
