#include "jobs/case_options.h"

#include "base/add_once.h"
#include "base/file_claims.h"
#include "base/files.h"
#include "base/json.h"
#include "base/text.h"
#include "ggml/ggml_names.h"
#include "ggml/workload_files.h"
#include "jobs/tuning/console.h"
#include "ops/case.h"
#include "ops/registry.h"
#include "output/results_json.h"
#include "output/workload_text.h"

namespace vkb {
namespace {

std::optional<Gap> misfit(const Case& shape, const DeviceInfo& device) {
  try {
    require_fit(shape, device);
    return std::nullopt;
  } catch (const Error& error) {
    return Gap{shape.op(), Gap::Kind::TooLarge, error.what()};
  }
}

std::vector<const Op*> ops_of(const std::vector<std::string>& names) {
  std::vector<const Op*> found;
  for (const std::string& name : names) found.push_back(&find_op(name));
  return found;
}

// Where a user's op and a built-in one share a name, it means the user's only beside a kernel of that one.
std::vector<const Op*> ops_meant(const std::vector<std::string>& lists, const std::vector<const Op*>& implied) {
  std::vector<const Op*> meant;
  for (const Op* op : ops_named(lists))
    meant.push_back(std::ranges::count(implied, op) > 0 ? op : ops_called(spoken_name(op->name())).back());
  return meant;
}

}  // namespace

std::vector<const Op*> ops_named(const std::vector<std::string>& lists) {
  std::vector<const Op*> named;
  for (const std::string& list : lists) {
    for (const std::string& name : split_outside_brackets(list, ',')) add_once(named, &op_called(name));
  }
  return named;
}

const Workload& CaseOptions::files_content() const {
  if (content_) return *content_;
  WorkloadOptions options;
  if (!tokens.empty()) options.token_counts = parse_token_counts(tokens);
  if (!ggml_header.empty()) options.header_ops = read_ggml_ops(read_saved_text(ggml_header), ggml_header);
  Workload workload = read_workload(workload_files, options);
  if (!tokens.empty() && !workload.has_format("gguf"))
    throw input_error("--tokens needs a --workload that is a GGUF model");
  if (!ggml_header.empty() && !workload.has_format("test-file"))
    throw input_error("--ggml-header needs a --workload in the --test-file form");
  return content_.emplace(std::move(workload));
}

Workload CaseOptions::select(const std::string& default_suite, const std::vector<std::string>& implied_ops,
                             const DeviceInfo* device) const {
  Workload workload = files_content();
  for (const Case& shape : named_cases(default_suite, implied_ops, device)) workload.add_named(shape);
  const std::vector<const Op*> wanted = ops.empty() ? ops_of(implied_ops) : ops_meant(ops, ops_of(implied_ops));
  workload.leave_out([&](const Case& shape) -> std::optional<Gap> {
    if (wanted.empty() || std::ranges::count(wanted, shape.op(), &Op::name) > 0) {
      return device ? misfit(shape, *device) : std::nullopt;
    }
    return Gap{shape.op(), Gap::Kind::NotSelected, ops.empty() ? "not chosen by --kernel" : "not chosen by --op"};
  });
  if (!workload.items().empty()) return workload;
  if (workload_files.empty()) {
    throw input_error("choose the work with --op, --case, --workload or --all; `vkbench ops` lists the ops");
  }
  throw NothingLeft{
      input_error("no case of the workload is left to run.\n\n{}\n\n`vkbench tune -- COMMAND` can still try other "
                  "constants in the engine's own shaders, and `vkbench init --own-op` starts a kernel for an op that "
                  "vkbench lacks.",
                  trim(workload_text(workload))),
      json_document(with_workload({{"results", Json::array()}}, workload))};
}

std::vector<Case> CaseOptions::named_cases(const std::string& default_suite,
                                           const std::vector<std::string>& implied_ops,
                                           const DeviceInfo* device) const {
  std::vector<Case> chosen;
  for (const std::string& pattern : case_texts) {
    for (const std::string& text : expand_ranges(pattern)) add_once(chosen, parse_case(text));
  }
  // Beside a workload, --op only filters, unless a suite is asked for as well.
  if (!workload_files.empty() && suite.empty() && !all) return chosen;
  const std::vector<const Op*> implied = ops_of(implied_ops);
  std::vector<const Op*> named = ops.empty() && chosen.empty() ? implied : ops_meant(ops, implied);
  if (all || (named.empty() && chosen.empty() && !suite.empty())) named = all_ops();
  for (const Op* own : all ? implied : std::vector<const Op*>()) add_once(named, own);
  if (named.empty() && !suite.empty()) throw input_error("--suite beside --case also needs --op or --all");

  std::vector<Case> too_large;
  for (const Op* op : named) {
    // `--op X --case X(...)` means that case, unless a suite is asked for as well.
    if (suite.empty() && !all && std::ranges::count(chosen, op->name(), &Case::op) > 0) continue;
    for (const Case& shape : suite_cases(suite.empty() ? default_suite : suite, *op))
      add_once(device && misfit(shape, *device) ? too_large : chosen, shape);
  }
  // With nothing else to run, they get the error of any case that is too large.
  if (chosen.empty()) return too_large;
  for (const Case& shape : too_large) print_note("Left out: " + misfit(shape, *device).value().reason);
  return chosen;
}

std::vector<int64_t> parse_token_counts(const std::string& text) {
  constexpr int64_t most = 1 << 20;
  std::vector<int64_t> counts;
  for (const std::string& item : split_outside_brackets(text, ',')) {
    const auto count = parse_integer(item);
    if (!count || *count < 1 || *count > most) {
      throw input_error("--tokens takes whole numbers from 1 to {}, such as 1,512, not '{}'", most, item);
    }
    add_once(counts, *count);
  }
  return counts;
}

std::string timing_suite(const DeviceInfo& device) { return device.is_cpu() ? "quick" : "standard"; }

}  // namespace vkb
