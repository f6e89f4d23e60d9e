#include "cli/options.h"

#include <algorithm>
#include <set>

#include "cli/console.h"
#include "core/case_ranges.h"
#include "core/text.h"
#include "ops/registry.h"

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

}  // namespace

void CaseOptions::declare(Flags& flags, const std::string& suite_default) {
  flags.texts("--op", "NAME[,NAME]", ops, "The suite's cases of these ops");
  flags.toggle("--all", all, "The suite's cases of every op");
  flags.texts("--case", "STRING", case_texts,
              "A case as test-backend-ops writes it; {1,2} or {64..4096*2} makes a series");
  flags.text("--suite", "NAME", suite, fmt::format("{} (default: {})", join(suite_names(), ", "), suite_default));
}

std::vector<Case> CaseOptions::cases(const std::string& default_suite,
                                     const std::vector<std::string>& implied_ops) const {
  std::vector<Case> chosen;
  for (const std::string& pattern : case_texts) {
    for (const std::string& text : expand_ranges(pattern)) add_once(chosen, parse_case(text));
  }
  std::vector<const Op*> named;
  for (const std::string& list : ops.empty() && chosen.empty() ? implied_ops : ops) {
    for (const std::string& name : split_outside_brackets(list, ',')) add_once(named, &find_op(name));
  }
  if (all || (named.empty() && chosen.empty() && !suite.empty())) named = all_ops();
  if (named.empty() && !suite.empty()) throw input_error("--suite beside --case also needs --op or --all");

  for (const Op* op : named) {
    // `--op X --case X(...)` means that case, unless a suite is asked for as well.
    if (suite.empty() && !all && std::ranges::count(chosen, op->name(), &Case::op) > 0) continue;
    for (const Case& shape : suite_cases(suite.empty() ? default_suite : suite, *op)) add_once(chosen, shape);
  }
  if (chosen.empty()) throw input_error("choose the work with --op, --case or --all; `vkbench ops` lists the ops");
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

std::optional<DeviceInfo> stored_device(Database& database, const std::string& wish) {
  std::vector<DeviceInfo> matching;
  std::vector<std::string> keys;
  for (const DeviceInfo& device : database.devices()) {
    // A short number is an index, which means nothing on another machine.
    if ((wish.size() < 3 && !wish.empty()) || lower(device.key()).find(lower(wish)) == std::string::npos) continue;
    matching.push_back(device);
    keys.push_back(device.key());
  }
  if (matching.size() > 1)
    throw input_error("the database holds several devices; give --device a part of one of: {}", join(keys, "; "));
  return matching.empty() ? std::nullopt : std::optional(matching.front());
}

std::string timing_suite(const DeviceInfo& device) { return device.is_cpu() ? "quick" : "standard"; }

Progress console_progress(const std::shared_ptr<std::string>& prefix) {
  return {[prefix](const std::string& text) { print_status(*prefix + text); },
          [prefix](const std::string& text) { print_note(*prefix + text); }};
}

}  // namespace vkb
