#include "cli/options.h"

#include <algorithm>
#include <set>

#include "cli/console.h"
#include "core/case_ranges.h"
#include "core/saved_text.h"
#include "core/text.h"
#include "ops/registry.h"
#include "report/workload_text.h"
#include "worker/workspace.h"
#include "workload/ggml_names.h"
#include "workload/workload_files.h"

namespace vkb {
namespace {

constexpr std::string_view kAllBuiltins = "builtin";

template <class T>
void add_once(std::vector<T>& items, const T& item) {
  if (std::ranges::find(items, item) == items.end()) items.push_back(item);
}

PathVariables parse_path_variables(const std::vector<std::string>& settings) {
  PathVariables variables;
  for (const std::string& setting : settings) {
    const size_t equals = setting.find('=');
    if (equals == std::string::npos) throw input_error("--path takes NAME=FOLDER, not '{}'", setting);
    variables[setting.substr(0, equals)] = setting.substr(equals + 1);
  }
  return variables;
}

std::vector<KernelPtr> kernels_named(const std::string& name, const PathVariables& variables) {
  if (lower(name).ends_with(".toml")) return {load_kernel(std::filesystem::path(name), variables)};
  if (name == kAllBuiltins) return builtin_kernels();
  if (auto kernels = engine_kernels(lower(name), variables); !kernels.empty()) return kernels;
  std::vector<std::string> known = engine_kernel_names();
  known.emplace_back(kAllBuiltins);
  for (const KernelPtr& kernel : builtin_kernels()) {
    if (kernel->name == lower(name)) return {kernel};
    known.push_back(kernel->name);
  }
  throw input_error("{}", unknown_name("kernel", name, known));
}

// A path may hold a comma.
std::vector<std::string> split_kernel_names(const std::vector<std::string>& arguments) {
  std::vector<std::string> names;
  for (const std::string& argument : arguments) {
    std::error_code ignored;
    const auto pieces =
        std::filesystem::exists(argument, ignored) ? std::vector{argument} : split_outside_brackets(argument, ',');
    names.insert(names.end(), pieces.begin(), pieces.end());
  }
  return names;
}

std::vector<const Op*> ops_named(const std::vector<std::string>& lists) {
  std::vector<const Op*> named;
  for (const std::string& list : lists) {
    for (const std::string& name : split_outside_brackets(list, ',')) add_once(named, &find_op(name));
  }
  return named;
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

std::optional<Gap> misfit(const Case& shape, const DeviceInfo& device) {
  try {
    Workspace::require_fit(shape, find_op(shape.op()).signature(shape), device);
    return std::nullopt;
  } catch (const Error& error) {
    return Gap{shape.op(), Gap::Kind::TooLarge, error.what()};
  }
}

}  // namespace

void CaseOptions::declare(Flags& flags, const std::string& suite_default) {
  flags.texts("--op", "NAME[,NAME]", ops, "The suite's cases of these ops, or a workload's");
  flags.toggle("--all", all, "The suite's cases of every op");
  flags.texts("--case", "STRING", case_texts,
              "A case as test-backend-ops writes it; {1,2} or {64..4096*2} makes a series");
  flags.text("--suite", "NAME", suite, fmt::format("{} (default: {})", join(suite_names(), ", "), suite_default));
  flags.texts("--workload", "FILE", workload_files,
              "A list of cases, test-backend-ops's output or --test-file, a GGML_VK_PERF_LOGGER log, or a GGUF model");
  flags.text("--tokens", "N[,N]", tokens, "The token counts at which a GGUF model runs (default: 1,512)");
  flags.text("--ggml-header", "FILE", ggml_header, "The ggml.h whose op numbers a --test-file uses");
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
  for (const Case& shape : named_cases(default_suite, implied_ops)) workload.add_named(shape);
  const std::vector<const Op*> wanted = ops_named(ops.empty() ? implied_ops : ops);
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
  throw input_error("no case of the workload is left to run.\n\n{}", trim(workload_text(workload)));
}

std::vector<Case> CaseOptions::cases(const std::string& default_suite,
                                     const std::vector<std::string>& implied_ops) const {
  const Workload workload = select(default_suite, implied_ops);
  if (!workload_files.empty() && !std::exchange(reported_, true)) print_note(trim(workload_text(workload)));
  return workload.cases();
}

std::vector<Case> CaseOptions::named_cases(const std::string& default_suite,
                                           const std::vector<std::string>& implied_ops) const {
  std::vector<Case> chosen;
  for (const std::string& pattern : case_texts) {
    for (const std::string& text : expand_ranges(pattern)) add_once(chosen, parse_case(text));
  }
  // Beside a workload, --op only filters, unless a suite is asked for as well.
  if (!workload_files.empty() && suite.empty() && !all) return chosen;
  std::vector<const Op*> named = ops_named(ops.empty() && chosen.empty() ? implied_ops : ops);
  if (all || (named.empty() && chosen.empty() && !suite.empty())) named = all_ops();
  for (const Op* own : all ? ops_named(implied_ops) : std::vector<const Op*>()) add_once(named, own);
  if (named.empty() && !suite.empty()) throw input_error("--suite beside --case also needs --op or --all");

  for (const Op* op : named) {
    // `--op X --case X(...)` means that case, unless a suite is asked for as well.
    if (suite.empty() && !all && std::ranges::count(chosen, op->name(), &Case::op) > 0) continue;
    for (const Case& shape : suite_cases(suite.empty() ? default_suite : suite, *op)) add_once(chosen, shape);
  }
  return chosen;
}

void KernelOptions::declare(Flags& flags) {
  flags.texts("--kernel", "NAME|FILE.toml", names, "Only these kernels; 'builtin' stands for all built-in ones");
  flags.texts("--set", "PARAM=V1,V2", settings, "Try these values of a parameter instead of the manifest's");
  flags.texts("--path", "NAME=FOLDER", paths, "What ${NAME} stands for in a manifest, such as GGML_BUILD");
}

std::vector<KernelPtr> KernelOptions::kernels() const {
  if (names.empty()) return builtin_kernels();
  if (!loaded_.empty()) return loaded_;
  std::vector<KernelPtr> chosen;
  for (const std::string& name : split_kernel_names(names)) {
    for (const KernelPtr& kernel : kernels_named(name, parse_path_variables(paths))) {
      if (name != kAllBuiltins && kernel->engine != lower(name)) add_once(single_ops_, kernel->op);
      if (name != kAllBuiltins) add_once(ops_, kernel->op);
      const auto clashes = [&](const KernelPtr& other) {
        return other->name == kernel->name && other->source_hash != kernel->source_hash;
      };
      if (std::ranges::any_of(chosen, clashes) || std::ranges::any_of(builtin_kernels(), clashes)) {
        throw input_error("{}: another kernel is already named {}", name, kernel->name);
      }
      if (std::ranges::count(chosen, kernel->name, &Kernel::name) == 0) chosen.push_back(kernel);
    }
  }
  return loaded_ = chosen;
}

std::vector<std::string> KernelOptions::ops() const {
  kernels();
  return ops_;
}

Overrides KernelOptions::overrides(const std::vector<KernelPtr>& chosen, const std::vector<Case>& cases) const {
  for (const Case& shape : cases) {
    if (std::ranges::count(chosen, shape.op(), &Kernel::op) == 0)
      throw input_error("no chosen kernel is for {}", shape.op());
  }
  for (const std::string& op : single_ops_) {
    if (std::ranges::count(cases, op, &Case::op) == 0)
      throw input_error("--kernel names a kernel for {}, and no case is of that op", op);
  }
  std::vector<std::string> parameters;
  for (const KernelPtr& kernel : chosen) {
    if (std::ranges::count(cases, kernel->op, &Case::op) == 0) continue;
    for (const Parameter& parameter : kernel->parameters) add_once(parameters, parameter.name);
  }
  Overrides result;
  for (const std::string& setting : settings) {
    const auto sides = split_outside_brackets(setting, '=');
    if (sides.size() != 2) throw input_error("--set takes PARAM=V1,V2, not '{}'", setting);
    if (std::ranges::count(parameters, sides[0]) == 0)
      throw input_error("{}", unknown_name("parameter", sides[0], parameters));
    for (const std::string& text : split_outside_brackets(sides[1], ',')) {
      const auto value = parse_integer(text);
      if (!value || *value < INT32_MIN || *value > UINT32_MAX)
        throw input_error("--set {}: '{}' is not a 32-bit integer", sides[0], text);
      add_once(result[sides[0]], *value);
      if (result[sides[0]].size() > kMaxParameterValues)
        throw input_error("--set {}: a parameter has at most {} values", sides[0], kMaxParameterValues);
    }
  }
  return result;
}

void CommonOptions::declare(Flags& flags, const std::string& precision_default) {
  flags.text("--device", "INDEX|NAME", device, "By index or part of its name (default: the best GPU, else the CPU)");
  flags.text("--db", "FILE", database, "The results database (default: VKBENCH_DB, else in the user's data folder)");
  flags.text("--precision", "f32|f16", precision_name,
             fmt::format("The precision class (default: {})", precision_default));
  flags.toggle("--json", json, "Print JSON");
}

void CommonOptions::declare_worker(Flags& flags) {
  flags.text("--timeout", "DURATION", timeout, "When a variant counts as hung (default: 10s; 60s on a CPU)");
  flags.number("--jobs", jobs, 1, 1024, "Threads that compile (default: all cores)");
}

void CommonOptions::declare_seed(Flags& flags) {
  flags.number("--seed", seed, 0, INT64_MAX, "Of the inputs and the search (default: 1)");
}

void CommonOptions::declare_cache(Flags& flags) {
  flags.text("--cache", "warm|cold", cache,
             "Whether the tensors are in the GPU's cache when a run starts (default: warm)");
}

std::optional<Precision> CommonOptions::precision() const {
  return precision_name.empty() ? std::nullopt : std::optional(parse_precision(precision_name));
}

Question CommonOptions::question(const Case& shape) const { return {shape, parse_cache_mode(cache), seed.value_or(1)}; }

std::unique_ptr<Worker> CommonOptions::open_worker(bool timing) const {
  auto worker = std::make_unique<Worker>(WorkerOptions{
      .jobs = jobs.value_or(0), .timeout_seconds = timeout.empty() ? 0 : parse_seconds(timeout), .timing = timing});
  worker->open(choose_device(worker->list_devices(), device));
  return worker;
}

std::unique_ptr<Database> CommonOptions::existing_database() const {
  std::error_code ignored;
  const std::filesystem::path path = database_path(database);
  return std::filesystem::exists(path, ignored) ? std::make_unique<Database>(path) : nullptr;
}

Case CommonOptions::stored_case(const std::string& text) const {
  try {
    return parse_case(text);
  } catch (const Error&) {
    existing_database();
    return parse_case(text);
  }
}

std::optional<DeviceInfo> recorded_device(const std::vector<DeviceInfo>& devices, const std::string& wish) {
  std::vector<DeviceInfo> matching;
  std::vector<std::string> keys;
  for (const DeviceInfo& device : devices) {
    // A short number is an index, which means nothing on another machine.
    if ((wish.size() < 3 && !wish.empty()) || lower(device.key()).find(lower(wish)) == std::string::npos) continue;
    matching.push_back(device);
    keys.push_back(device.key());
  }
  if (matching.size() > 1)
    throw input_error("the file holds several devices; give --device a part of one of: {}", join(keys, "; "));
  return matching.empty() ? std::nullopt : std::optional(matching.front());
}

std::string timing_suite(const DeviceInfo& device) { return device.is_cpu() ? "quick" : "standard"; }

Progress console_progress(const std::shared_ptr<std::string>& prefix) {
  return {[prefix](const std::string& text) { print_status(*prefix + text); },
          [prefix](const std::string& text) { print_note(*prefix + text); }};
}

}  // namespace vkb
