#include "cli/options.h"

#include "core/file_claims.h"
#include "core/text.h"
#include "kernel/compiler.h"
#include "ops/registry.h"
#include "store/schema.h"

namespace vkb {

void declare_database(Flags& flags, std::string& path) {
  flags.text("--db", "FILE", path, "The results database (default: VKBENCH_DB, else in the user's data folder)");
}

std::filesystem::path claim_database(const std::string& named) {
  std::filesystem::path path = database_path(named);
  claim_file(path, FileUse::Database);
  return path;
}

void declare_output(Flags& flags, const OutputOption& option, std::string& path, const std::string& database) {
  flags.text("--output", option.hint, path, option.help, option.required);
  flags.when_parsed([&path, &database, may_be_table = option.may_be_table] {
    claim_file(path, FileUse::Output);
    if (!is_sqlite_file(path) || (may_be_table && is_table_file(path))) return;
    // It has the better message, if this is the command's own.
    claim_database(database);
    throw input_error("--output {} is a database, and was left as it is; name another file", path);
  });
}

void CommonOptions::declare(Flags& flags, const std::string& precision_default) {
  flags.text("--device", "INDEX|NAME", device,
             "By index or part of its name; run and verify also take 'all' (default: the best GPU, else the CPU)");
  declare_database(flags, database);
  flags.text("--precision", "f32|f16|i8", precision_name,
             fmt::format("The precision class (default: {})", precision_default));
  flags.toggle("--json", json, "Print JSON");
}

void CommonOptions::declare_worker(Flags& flags) {
  declare_timeout(flags, "When a variant or its compiler counts as hung (default: 10s; 60s to run on a CPU)");
  flags.number("--jobs", jobs, 1, 1024, "Threads that compile (default: all cores)");
}

void CommonOptions::declare_timeout(Flags& flags, const std::string& help) {
  flags.text("--timeout", "DURATION", timeout, help);
  flags.when_parsed([this] {
    if (!timeout.empty()) compiler_settings().timeout_seconds = timeout_seconds();
  });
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

double CommonOptions::timeout_seconds() const { return timeout.empty() ? 0 : parse_seconds(timeout); }

std::unique_ptr<Worker> CommonOptions::open_worker(bool timing) const {
  auto worker = std::make_unique<Worker>(
      WorkerOptions{.jobs = jobs.value_or(0), .timeout_seconds = timeout_seconds(), .timing = timing});
  worker->open(choose_device(worker->list_devices(), device));
  return worker;
}

std::unique_ptr<Database> CommonOptions::existing_database() const {
  std::error_code ignored;
  const std::filesystem::path path = claim_database(database);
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

Error no_database(const std::string& named) {
  return {named.empty() ? ExitCode::CheckFailed : ExitCode::BadInput,
          fmt::format("there is no database at {}; `vkbench run` makes one", database_path(named).string())};
}

std::vector<DeviceInfo> local_devices() {
  try {
    return Worker().list_devices();
  } catch (const Error&) {
    return {};
  }
}

bool is_device_index(const std::string& wish) { return wish.size() < 3 && parse_integer(wish); }

std::optional<DeviceInfo> recorded_device(const std::vector<DeviceInfo>& devices, const std::string& wish) {
  std::vector<DeviceInfo> matching;
  std::vector<std::string> keys;
  for (const DeviceInfo& device : devices) {
    // An index means nothing on another machine.
    if (is_device_index(wish) || lower(device.key()).find(lower(wish)) == std::string::npos) continue;
    matching.push_back(device);
    keys.push_back(device.key());
  }
  if (matching.size() > 1)
    throw input_error("the file holds several devices; give --device a part of one of: {}", join(keys, "; "));
  return matching.empty() ? std::nullopt : std::optional(matching.front());
}

}  // namespace vkb
