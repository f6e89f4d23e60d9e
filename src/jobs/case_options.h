#pragma once

#include "base/device_info.h"
#include "base/error.h"
#include "ggml/workload.h"
#include "ops/op.h"

namespace vkb {

struct NothingLeft : Error {
  NothingLeft(const Error& error, std::string json) : Error(error), document(std::move(json)) {}
  std::string document;  // For --json.
};

// Which cases: --op, --all, --case, --suite, --workload.
struct CaseOptions {
  // `implied_ops` stand in when nothing else names one. Never empty.
  // With a device, a workload's cases that are too large for it are left out. The caller reports what is.
  Workload select(const std::string& default_suite, const std::vector<std::string>& implied_ops = {},
                  const DeviceInfo* device = nullptr) const;

  std::vector<std::string> ops;
  bool all = false;
  std::vector<std::string> case_texts;
  std::string suite;
  std::vector<std::string> workload_files;
  std::string tokens;
  std::string ggml_header;

 private:
  std::vector<Case> named_cases(const std::string& default_suite, const std::vector<std::string>& implied_ops,
                                const DeviceInfo* device) const;
  const Workload& files_content() const;

  // A pipe can be read only once.
  mutable std::optional<Workload> content_;
};

// The ops of several --op lists, each once.
std::vector<const Op*> ops_named(const std::vector<std::string>& lists);

// The value of --tokens.
std::vector<int64_t> parse_token_counts(const std::string& text);

// The standard suite, except on a CPU, where it would take many minutes.
std::string timing_suite(const DeviceInfo& device);

}  // namespace vkb
